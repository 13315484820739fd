"""A number was added to one so much larger that the sum did not change."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes
from arrayscope.inspector.numeric.operations import CHOICES, COMPARISONS, CONVERT, SUMS
from arrayscope.inspector.numeric.values import Step, Suspect, Trait, Value, first
from arrayscope.inspector.report import Finding

_GUARDED = (*COMPARISONS, "sqrt", "rsqrt", "div", "pow", "log", "floor", "ceil", "round")
"""Operations that a tiny constant is added before, to keep them away from zero or from a tie."""
_GUARD_NAMES = r"denom|safe|stable"
_MASK, _SURE_MASK = -1e4, -9e8
_FIX = "Keep the total in a wider format, or add the small terms to each other first."


@dataclass(eq=False)
class _Absorbed(Suspect):
    """Unless faint, the whole addition was void, which is a fault even if little comes of it."""

    guard: bool = False
    """The addend is a small constant, which may be there only in case the other term is zero."""
    huge: bool = False

    def reaches(self, step: Step) -> bool:
        # In a search for the cheapest, a huge cost only stands for "impossible".
        self.faint |= step.name in ("min", "reduce_min", "argmin") and self.huge
        if step.name in (*arithmetic.EXACT, *CHOICES, CONVERT):
            return step.out.wide is not None
        if self.guard and step.name in _GUARDED:
            # The wide result keeps a trace of the constant that nobody wants back.
            self.faint, step.out.traits = True, step.out.traits | Trait.ITERATED
            return step.name in COMPARISONS and step.out.harmed
        self.guard = False
        if step.name == "sqrt":
            self.faint = True
        return not self.faint or step.out.harmed

    def shows(self, value: Value) -> bool:
        return value.ruined or not self.faint


class AbsorbedAddend(Check):
    kind = "absorbed-addend"
    primitives = ("add", "sub", *SUMS)

    @cached_property
    def _first_addends(self) -> dict[Any, float]:
        """For each addition, how large its addend was while it still counted."""
        return {}

    def step(self, step: Step) -> Suspect | None:
        out = step.out
        if out.wide is None or not dtypes.is_float(out.real.dtype) or not out.real.size:
            return None
        if step.name not in SUMS:
            return self._in_addition(step)
        if step.access is not None and (void := _void_update(step)):
            return self._in_addition(void)
        if step.access is not None and step.inputs[-1].real.any():
            self._first_addends.setdefault(step.key, float(abs(step.inputs[-1].stored).max()))
        return self._in_sum(step)

    def _in_addition(self, step: Step) -> Suspect | None:
        out, (large, small) = step.out, step.inputs
        if abs(large.stored).max() < abs(small.stored).max():
            large, small = small, large
        addend = abs(small.stored)
        counts = np.broadcast_to(addend != 0, out.real.shape)
        lost = counts & (abs(out.stored) == abs(large.stored)) & (addend < abs(large.stored))
        lost &= np.isfinite(out.stored)
        if not lost.any() or 2 * lost.sum() < counts.sum():
            if addend.any():
                self._first_addends.setdefault(step.key, float(addend.max()))
            if not lost.any():
                return None
        if step.blamed or (out.real.size > 1 and (out.stored[lost] <= _MASK).all()):
            return None
        size, total = float(first(addend, lost)), abs(float(first(out.stored, lost)))
        void = 2 * lost.sum() >= counts.sum() and out.stored.min() > _SURE_MASK
        earlier = self._first_addends.get(step.key)
        if earlier is not None or Trait.ITERATED in small.traits:
            # Steps that shrink to nothing are convergence; steps that still add up are a stall.
            steady = earlier is not None and size >= earlier / 4
            void &= steady or size * step.repeats > dtypes.tolerance(out.real.dtype) * total
            if not void:
                return None
        else:
            void &= _is_meant_to_count(step, small, lost)
        tiny = size < 1e-3 and earlier is None
        one = Trait.CONSTANT in large.traits and total == 1
        named = "eps" in " ".join(step.site.operands).lower()
        guard = tiny and (named or Trait.CONSTANT in small.traits) and not one
        void &= not (tiny and _is_safeguard(step, addend))
        return _Absorbed(
            self._finding(step, lost, large, small), not void, guard=guard, huge=total >= 1e6
        )

    def _finding(self, step: Step, lost: Any, large: Value, small: Value) -> Finding:
        out, dtype = step.out, step.out.real.dtype
        left, right = step.operands(lost)
        total = abs(first(out.stored, lost))
        gap = evidence.exact(2.0 ** np.floor(np.log2(total)) * dtypes.float_limits(dtype)[0])
        link = evidence.promotion_link(left, step.name, right)
        if step.repeats > 1 and step.name == "add":
            term, start = (evidence.number(first(value.real, lost)) for value in (small, large))
            link = evidence.precision_link(term, dtype, view="sum", other=start)
        return self.finding(
            step.site.line,
            f"{step.describe(lost)} gave {evidence.number(first(out.real, lost))}"
            f"{evidence.share(lost)}: {dtype} numbers of that size are {gap} apart.",
            _FIX,
            link,
        )

    def _in_sum(self, step: Step) -> Suspect | None:
        """A sum that is well short, though its terms are sound and do not cancel."""
        out = step.out
        if not out.ruined or any(value.ruined for value in step.inputs) or out.broken:
            return None
        terms, dtype = step.inputs[-1].stored, out.real.dtype
        if terms.size * dtypes.float_limits(dtype)[0] < dtypes.tolerance(dtype):
            return None
        if any((value.stored < 0).any() and (value.stored > 0).any() for value in step.inputs):
            return None
        where = abs(out.stored - out.wide) == abs(out.stored - out.wide).max()
        term = evidence.number(first(step.inputs[-1].real, terms != 0))
        message = (
            f"{step.describe(where)} is {evidence.exact(first(out.wide, where))}, but it stalled "
            f"at {evidence.number(first(out.real, where))}: in {out.real.dtype}, a term such as "
            f"{term} no longer changes a total of that size."
        )
        link = evidence.precision_link(term, out.real.dtype, view="sum")
        return Suspect(self.finding(step.site.line, message, _FIX, link))


def _is_meant_to_count(step: Step, addend: Value, lost: Any) -> bool:
    """Whether an addend is an amount or a step, and not a correction that may well vanish."""
    if Trait.TAIL in addend.traits or step.site.calls not in ("", "add", "subtract", "sub"):
        return False
    if (addend.wrong & lost).any():
        return False
    if step.out.real.dtype.itemsize < 4:
        return True
    plain = addend.lineage.bit_count() <= 2
    steps = step.site.updates_itself or step.repeats > 1
    return Trait.POWER not in addend.traits and (plain or steps)


def _void_update(step: Step) -> Step | None:
    """An `.at[].add` that changed nothing, as the plain addition that it stands for."""
    access, (operand, _, update) = step.access, step.inputs
    if access is None or access.stray or not np.array_equal(operand.real, step.out.real):
        return None
    touched = operand.rearranged(lambda array: np.asarray(array[access.where]))
    return replace(step, name=step.name[-3:], inputs=[touched, update], out=touched)


def _is_safeguard(step: Step, addend: Any) -> bool:
    """Whether it is named as one, or is a constant on a diagonal, which keeps a matrix regular."""
    if step.site.says(_GUARD_NAMES):
        return True
    return addend.ndim == 2 and np.array_equal(addend, addend.max() * np.eye(*addend.shape))
