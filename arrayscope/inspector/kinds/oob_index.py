"""An index lay outside its array, and JAX clamped it, filled in, or dropped the write."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes, indexing
from arrayscope.inspector.numeric.values import Step, Suspect, Value
from arrayscope.inspector.watch.expressions import Expression

_MASKS = ("select_n", "mul", "and")
_LINKED_ELEMENTS = 8


@dataclass(eq=False)
class _Stray(Suspect):
    """Counts wherever the result goes, unless the script masks out the elements concerned."""

    def reaches(self, step: Step) -> bool:
        selects = step.name in _MASKS or step.name in arithmetic.EXACT
        visible = any(self in value.suspects and value.harmed for value in step.inputs)
        return step.out.harmed or not (selects and visible)

    def shows(self, value: Value) -> bool:
        return True


class OobIndex(Check):
    kind = "oob-index"
    primitives = (*indexing.READS, *indexing.WRITES)

    def step(self, step: Step) -> Suspect | None:
        access, site, out = step.access, step.site, step.out
        if access is None or access.stray is None or not site.indexes or site.names_mode:
            return None
        stray, operand = access.stray, step.inputs[0].real
        if any(value.blamed for value in step.inputs[1:] if dtypes.is_int(value.real.dtype)):
            return None
        if stray.index < 0 and "segment_" in site.text:
            # A negative segment is the documented way to leave an element out.
            return None
        # JAX has already added the length to a negative index.
        index = stray.index - stray.axis_size if stray.index < 0 else stray.index
        reads = step.name in indexing.READS
        what = f"Index {index} is outside an axis of length {stray.axis_size}"
        if stray.window > 1:
            what = f"A slice of {stray.window} from {index} runs past an axis of {stray.axis_size}"
        if not reads:
            effect = "the write was moved to fit" if access.clamps else "the write was dropped"
        else:
            got = evidence.number(out.real[access.outside].flat[0])
            effect = (
                f"it was clamped and read {got}" if access.clamps else f"it was filled with {got}"
            )
        count = evidence.share(access.outside) if not access.outside.all() else ""
        small = operand.ndim == 1 and operand.size <= _LINKED_ELEMENTS
        link = evidence.update_link(
            operand if small else np.arange(min(stray.axis_size, _LINKED_ELEMENTS)),
            str(index if stray.axis_size <= _LINKED_ELEMENTS else _scaled(index, stray)),
            "get" if reads else "set",
        )
        self._mark(out, access.outside if reads else np.True_)
        return _Stray(
            self.finding(
                site.line,
                f"{what}{count}. JAX raised nothing: {effect}.",
                "Correct the index, or choose with `mode='clip'`, `'fill'` or `'drop'`.",
                link,
            )
        )

    def evaluated(self, expression: Expression) -> None:
        if expression.name != "one_hot" or not expression.args:
            return
        classes, line = (
            expression.result.shape[expression.kwargs.get("axis", -1)],
            expression.site.line,
        )

        def examine(labels: Any) -> None:
            # A negative label is the usual way to ask for a row of zeros.
            if labels.size and (label := int(labels.max())) >= classes:
                message = f"Label {label} is outside {classes} classes, so its row is all zeros."
                fix = "Count labels from 0, or give `one_hot` more classes."
                self.report(line, message, fix, evidence.update_link(np.zeros(3), "3", "set", "1"))

        self.session.when_known(expression.args[0], examine)

    def _mark(self, out: Value, where: np.ndarray | np.bool_) -> None:
        """There is no right value, so any other will do to see whether this one is used."""
        if out.real.dtype == np.bool_:
            out.wide = np.asarray(out.real ^ where)
        elif dtypes.family(out.real.dtype) != "complex":
            wide = out.widened(dtypes.wide_dtype(out.real.size))
            out.wide = np.where(where, 2 * abs(np.where(np.isfinite(wide), wide, 0)) + 1, wide)
        out.forget()


def _scaled(index: int, stray: indexing.Stray) -> int:
    """An index as far outside the explorer's short array as this one is outside its axis."""
    if index < 0:
        return index + stray.axis_size - _LINKED_ELEMENTS
    return max(index - stray.axis_size, 0) + _LINKED_ELEMENTS
