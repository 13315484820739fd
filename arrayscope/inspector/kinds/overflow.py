"""A finite result was too large for its float format."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.operations import CONVERT, ELEMENTWISE, SHRINKING, SUMS
from arrayscope.inspector.numeric.values import Step, Suspect, Value, first

_GROWING = ("exp", "exp2", "expm1", "sinh", "cosh")
_FIXES = {
    "exp": "Subtract the maximum first, or use `jax.nn.softmax`, `logsumexp` or `softplus`.",
    CONVERT: "Use a format with more range, or scale or clip the values before the cast.",
}
_FIX = "Scale the values down first, work with logarithms, or compute in a wider format."


@dataclass(eq=False)
class _Infinite(Suspect):
    def reaches(self, step: Step) -> bool:
        return step.out.harmed or not _finite(step.out).all()

    def shows(self, value: Value) -> bool:
        return value.ruined or not _finite(value).all()


class Overflow(Check):
    kind = "overflow"
    primitives = (*SHRINKING, *SUMS, *_GROWING, "add", "add_any", "sub", "iota")

    @cached_property
    def _once_finite(self) -> set[Any]:
        return set()

    def step(self, step: Step) -> Suspect | None:
        out, dtype = step.out, step.out.real.dtype
        if out.wide is None or not dtypes.is_float(dtype):
            return None
        # The smallest formats have no inf, and stop at their largest number.
        if (finite := _finite(out)).all() and not (out.harmed and dtype.itemsize == 1):
            self._once_finite.add(step.key)
            return None
        if step.key in self._once_finite and not out.suspects and _overflowed_unseen(step):
            return self._between_samples(step)
        largest = dtypes.float_limits(dtype)[2]
        where = (~finite | out.wrong) & (abs(out.wide) > largest)
        if step.name in SUMS:
            # Its terms may overflow though they cancel.
            where |= ~finite & ~np.isnan(out.wide)
        for value in step.inputs:
            usable = _finite(value)
            if step.name in ("div", "pow", "integer_pow"):
                usable = usable & (value.stored != 0)
            where = where & (usable if step.name in ELEMENTWISE else usable.all())
        if not where.any() or step.blamed:
            return None
        wanted = evidence.exact(first(out.wide, where))
        what = step.describe(where)
        if step.name != CONVERT:
            what += f" is {wanted}, which" if "inf" not in wanted else ""
        return _Infinite(
            self.finding(
                step.site.line,
                f"{what} became {evidence.number(first(out.real, where))}{evidence.share(where)}: "
                f"the largest {dtype} is {largest:.6g}.",
                _FIXES.get(step.name, _FIX),
                evidence.precision_link(wanted, dtype, view="overflow"),
            ),
        )

    def _between_samples(self, step: Step) -> Suspect:
        dtype = step.out.real.dtype
        largest = f"{dtypes.float_limits(dtype)[2]:.6g}"
        message = (
            f"This value grew past {largest}, the largest {dtype}, and became inf during steps "
            "of the loop that were not sampled."
        )
        link = evidence.precision_link(f"2 * {largest}", dtype, view="overflow")
        return _Infinite(self.finding(step.site.line, message, _FIX, link))


def _overflowed_unseen(step: Step) -> bool:
    return any(value.unseen and np.isinf(value.stored).any() for value in step.inputs)


def _finite(value: Value) -> Any:
    return np.isfinite(value.stored)
