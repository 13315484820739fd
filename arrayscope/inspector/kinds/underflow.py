"""A number that is not zero became zero, or was computed with as if it were."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.operations import COMPARISONS, CONVERT, ELEMENTWISE, SHRINKING
from arrayscope.inspector.numeric.values import Step, Suspect, Trait, Value, first

_NOTABLE_SHARE = 0.25
_FIXES = {
    "exp": "Stay in log space, with `jax.nn.log_softmax` or `logsumexp`.",
    CONVERT: "Use a format with more range, or scale the value up before the cast.",
}
_FIX = "Work with logarithms, scale the values up, or compute in a format with more range."


@dataclass(eq=False)
class _Vanished(Suspect):
    def reaches(self, step: Step) -> bool:
        out = step.out
        if step.name not in ("add", "sub", "add_any", "dot_general") or not out.harmed:
            return out.harmed
        # Only a loss that is about as large as the result's error can be the cause of it.
        carriers = [value for value in step.inputs if self in value.suspects and value.harmed]
        loss = max((_errors(value).max() for value in carriers), default=0)
        return not 100 * loss < _errors(out).min() and bool(carriers)

    def shows(self, value: Value) -> bool:
        if value.broken:
            return True
        if not dtypes.is_float(value.real.dtype):
            return value.ruined and not self.faint
        lost = value.wrong & (value.stored == 0)
        if self.faint:
            return value.ruined and bool(lost.any())
        return value.ruined or lost.mean() >= _NOTABLE_SHARE


def _errors(value: Value) -> Any:
    return abs(value.stored - value.wide)[value.wrong]


class Underflow(Check):
    kind = "underflow"
    primitives = (
        *SHRINKING,
        *COMPARISONS,
        "log",
        "sqrt",
        "rsqrt",
        "add",
        "sub",
        "sign",
        "reduce_sum",
    )

    @cached_property
    def _converging(self) -> set[Any]:
        return set()

    @cached_property
    def _shrinking(self) -> dict[Any, Any]:
        """For each multiplication in a loop, its last result while that was not zero."""
        return {}

    @cached_property
    def _decaying(self) -> set[Any]:
        return set()

    def step(self, step: Step) -> Suspect | None:
        out = step.out
        if Trait.CONVERGING in out.traits:
            self._converging.add(step.key)
        if step.name == "exp" and step.repeats > 1 and out.real.all():
            self._decaying.add(step.key)
        if step.name in COMPARISONS:
            return self._compared_as_zero(step)
        if step.name == "mul" and out.real.size == 1:
            self._between_samples(step)
        if not out.harmed or not dtypes.is_float(out.real.dtype) or step.blamed:
            return None
        return self._subnormal(step, out.wrong) or self._vanished(step)

    def _between_samples(self, step: Step) -> None:
        out, last = step.out, self._shrinking.get(step.key)
        if not dtypes.is_float(out.real.dtype) or step.key in self._converging:
            return
        if out.real.any():
            self._shrinking[step.key] = out.real
            return
        if last is None or abs(last) > dtypes.float_limits(out.real.dtype)[1] ** 0.4:
            return
        if not out.suspects and any(value.unseen and not value.real.any() for value in step.inputs):
            message = (
                f"This product fell to {evidence.number(last)}, and then to 0 during steps of the "
                f"loop that were not sampled: it became too small for {out.real.dtype}."
            )
            smaller = evidence.exact(dtypes.cast(last, np.longdouble).flat[0] ** 3)
            link = evidence.precision_link(smaller, out.real.dtype, view="overflow")
            self.report(step.site.line, message, _FIX, link)

    def _vanished(self, step: Step) -> Suspect | None:
        out, dtype = step.out, step.out.real.dtype
        smallest = dtypes.float_limits(dtype)[1]
        where = out.wrong & (out.stored == 0) & (abs(out.wide) < smallest)
        for value in step.inputs:
            sound = ~value.wrong & np.isfinite(value.stored)
            where = where & (sound if step.name in ELEMENTWISE else sound.all())
        if step.name not in SHRINKING or not where.any():
            return None
        wanted = evidence.exact(first(out.wide, where))
        what = wanted if step.name == CONVERT else f"{step.describe(where)} is {wanted}, which"
        finding = self.finding(
            step.site.line,
            f"{what} became 0{evidence.share(where)}: it is too small for {dtype}, whose "
            f"smallest normal number is {smallest:.3g}.",
            _FIXES.get(step.name, _FIX),
            evidence.precision_link(wanted, dtype, view="overflow"),
        )
        few = where.sum() < _NOTABLE_SHARE * np.count_nonzero(out.wide)
        trails_off = Trait.TAIL in out.traits
        fading = Trait.ITERATED in out.traits and step.name != CONVERT
        converged = step.key in self._converging and dtype.itemsize > 2
        # The end of a decaying curve, whether that runs along an array or through a loop.
        decayed = trails_off and (out.real.any() or step.key in self._decaying)
        faint = few or trails_off or fading
        return _Vanished(finding, faint=faint, benign=converged or decayed)

    def _subnormal(self, step: Step, wrong: Any) -> Suspect | None:
        for value in step.inputs:
            dtype = value.real.dtype
            if not dtypes.flushes(dtype) or step.name == CONVERT:
                continue
            smallest = dtypes.float_limits(dtype)[1]
            where = (value.stored != 0) & (abs(value.stored) < smallest)
            where = where & wrong if step.name in ELEMENTWISE else where
            if where.any():
                stored = evidence.number(first(value.real, where))
                message = (
                    f"{stored} can be stored in {dtype} but is subnormal, below {smallest:.3g}, "
                    f"so it was computed with as 0{evidence.share(where)}."
                )
                link = evidence.precision_link(stored, dtype, view="overflow")
                return _Vanished(self.finding(step.site.line, message, _FIX, link))
        return None

    def _compared_as_zero(self, step: Step) -> Suspect | None:
        stored = [value.stored for value in step.inputs]
        if step.out.wide is not None or not dtypes.flushes(step.inputs[0].real.dtype):
            return None
        truth = np.asarray(COMPARISONS[step.name](*stored))
        if (wrong := truth != step.out.real).any() and (suspect := self._subnormal(step, wrong)):
            step.out.wide = truth
            step.out.forget()
            return suspect
        return None
