"""A number that is not zero became zero, or was computed with as if it were."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from arrayscope.engine import dtypes, host
from arrayscope.engine.dtypes import Array
from arrayscope.engine.operations import (
    COMPARISONS,
    CONVERT,
    ELEMENTWISE,
    SHRINKING,
)
from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic
from arrayscope.inspector.numeric.values import (
    NOTABLE_SHARE,
    Step,
    Suspect,
    Trait,
    Value,
    first,
)
from arrayscope.inspector.session import Session

_SEE_SUBNORMALS = ("log", "sqrt", "rsqrt", "add", "sub", "sign", "reduce_sum")
_FIXES = {
    "exp": "Stay in log space, with `jax.nn.log_softmax` or `logsumexp`.",
    CONVERT: "Use a format with more range, or scale the value up before the cast.",
}
_FIX = "Work with logarithms, scale the values up, or compute in a format with more range."


@dataclass(eq=False)
class _Vanished(Suspect):
    def passes(self, step: Step) -> bool:
        out = step.out
        if step.name not in ("add", "sub", "add_any", "dot_general") or not out.any_wrong:
            return out.any_wrong
        # Only a loss that is about as large as the result's error can be the cause of it.
        carriers = [value for value in step.inputs if self in value.suspects and value.any_wrong]
        loss = max((value.wrong_by[1] for value in carriers), default=0)
        return not 100 * loss < out.wrong_by[0] and bool(carriers)

    def matters(self, value: Value) -> bool:
        if value.wrongly_nonfinite:
            return True
        if not dtypes.is_float(value.real.dtype):
            return value.far_off and not self.common
        lost = value.wrong & (value.stored == 0)
        if self.common:
            return value.far_off and bool(lost.any())
        return value.far_off or lost.mean() >= NOTABLE_SHARE


def _is_already_lost(value: Value) -> Array:
    return np.asarray((value.wrong & (value.stored == 0)) | ~np.isfinite(value.stored))


class Underflow(Check):
    kind = "underflow"
    primitives = (*SHRINKING, *COMPARISONS, *_SEE_SUBNORMALS)
    order = 45

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._converging: set[Hashable] = set()
        self._decaying: set[Hashable] = set()

    def step(self, step: Step) -> Suspect | None:
        out = step.out
        if Trait.CONVERGING in out.traits:
            self._converging.add(step.key)
        if step.name == "exp" and step.repeats > 1 and out.real.all():
            self._decaying.add(step.key)
        if step.name in COMPARISONS:
            return self._subnormal(step, out.wrong) if out.any_wrong else None
        if not out.any_wrong or not dtypes.is_float(out.real.dtype) or step.explained:
            return None
        return self._subnormal(step, out.wrong) or self._vanished(step)

    def _vanished(self, step: Step) -> Suspect | None:
        out, dtype = step.out, step.out.real.dtype
        smallest = dtypes.limits(dtype).smallest_normal
        where = out.wrong & (out.stored == 0) & (abs(out.best) < smallest)
        where &= ~step.in_any_input(_is_already_lost)
        if step.name not in SHRINKING or not where.any():
            return None
        wanted = evidence.exact(first(out.best, where))
        what = wanted if step.name == CONVERT else f"{step.describe(where)} is {wanted}, which"
        if first(out.best, where) == arithmetic.TINY:
            what = f"{step.describe(where)} is too small even for float64, and"
        finding = self.finding(
            step.site,
            f"{what} became 0{step.share(where)}: it is too small for {dtype}, whose "
            f"smallest normal number is {smallest:.3g}.",
            _FIXES.get(step.name, _FIX),
            evidence.precision_link(wanted, dtype, view="overflow"),
        )
        few = where.sum() < NOTABLE_SHARE * np.count_nonzero(out.best)
        trails_off = Trait.TAIL in out.traits
        fading = Trait.FED_BACK in out.traits and step.name != CONVERT
        converged = step.key in self._converging and dtype.itemsize > 2
        # The end of a decaying curve, whether that runs along an array or through a loop.
        decayed = trails_off and (bool(out.real.any()) or step.key in self._decaying)
        # A library's own exponential, such as the chance that a sampler accepts a bad proposal.
        decayed |= trails_off and step.site.calls_library
        common = few or trails_off or fading
        # Of several underflows on the way to one inf, the broadest is the likeliest cause.
        rank = -float(where.mean()) / 2
        return _Vanished(finding, common=common, expected=converged or decayed, rank=rank)

    def _subnormal(self, step: Step, wrong: Array) -> Suspect | None:
        for value in step.inputs:
            dtype = value.real.dtype
            if not dtypes.is_float(dtype) or step.name == CONVERT:
                continue
            smallest = dtypes.limits(dtype).smallest_normal
            where = (value.stored != 0) & (abs(value.stored) < smallest)
            where = where & wrong if step.name in ELEMENTWISE else where
            if where.any() and host.flushes(dtype):
                stored = evidence.number(first(value.real, where))
                message = (
                    f"{stored} can be stored in {dtype} but is subnormal, below {smallest:.3g}, "
                    f"so it was computed with as 0{step.share(where)}."
                )
                link = evidence.precision_link(stored, dtype, view="overflow")
                return _Vanished(self.finding(step.site, message, _FIX, link))
        return None
