"""A whole number went into a float format that cannot hold it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arrayscope.inspector import budget, evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes
from arrayscope.inspector.numeric.operations import CONVERT
from arrayscope.inspector.numeric.values import Step, Suspect, Trait, Value, first, merged
from arrayscope.inspector.report import Finding
from arrayscope.inspector.watch.expressions import Expression, is_concrete

_SCALINGS = ("mul", "div")


@dataclass(eq=False)
class _Inexact(Suspect):
    """It matters where an exact answer was due; in a mean or a ratio it is ordinary rounding."""

    def reaches(self, step: Step) -> bool:
        out = step.out
        if step.name in arithmetic.EXACT and out.wide is not None:
            return bool((out.stored != out.wide).any())
        return out.wide is not None and (out.harmed or self.shows(out) or step.name in _SCALINGS)

    def shows(self, value: Value) -> bool:
        if value.wide is None or value.wide.dtype == np.bool_ or value.ruined:
            return value.ruined
        whole = (value.wide == np.floor(value.wide)) & (abs(value.wide) < 2.0**63)
        return bool((whole & (value.stored != value.wide)).any()) or merged(value)


class CastLosesInteger(Check):
    kind = "cast-loses-integer"
    primitives = (CONVERT, "iota")

    def step(self, step: Step) -> Suspect | None:
        out, dtype = step.out, step.out.real.dtype
        if out.wide is None or not dtypes.is_float(dtype) or Trait.HASHED in out.traits:
            return None
        given = step.inputs[0].stored if step.inputs else out.wide
        changed = (out.stored != given) & np.isfinite(out.stored)
        if changed.any() and step.inputs:
            changed &= _counts(step) & (not step.blamed)
        if not changed.any():
            return None
        finding = self._finding(step.site.line, given, out.stored, changed, dtype)
        return _Inexact(finding, faint=Trait.CONSTANT in out.traits)

    def evaluated(self, expression: Expression) -> None:
        """An `arange` with a start counts in floats, so there is no cast to see."""
        bounds, result = expression.args, expression.result
        if expression.name != "arange" or not is_concrete(result) or len(bounds) < 2:
            return
        if dtypes.is_float(result.dtype) and all(type(bound) is int for bound in bounds):
            wanted = np.array(range(*bounds)[-budget.SAMPLE_ELEMENTS :], np.longdouble)
            stored = Value(np.asarray(result)[result.size - wanted.size :].copy()).stored
            if (changed := (stored != wanted) & np.isfinite(stored)).any():
                line = expression.site.line
                self.session.report(self._finding(line, wanted, stored, changed, result.dtype))
                self.session.explained.add(("absorbed-addend", line))

    def _finding(self, line: int, given: Any, stored: Any, changed: Any, dtype: Any) -> Finding:
        before, after = (evidence.exact(first(array, changed)) for array in (given, stored))
        bits = round(-np.log2(dtypes.float_limits(dtype)[0])) + 1
        return self.finding(
            line,
            f"{before} became {after}{evidence.share(changed)}: {dtype} holds every integer only "
            f"up to 2**{bits} = {2**bits}.",
            "Keep the arithmetic in integers, subtract an offset before casting, or use a wider "
            "float.",
            evidence.precision_link(before, dtype),
        )


def _counts(step: Step) -> Any:
    """Where the source is an integer, or a float that counts something.

    A round 1e9 is a magnitude, a factor is a measurement, and large floats are all whole.
    """
    source, dtype = step.inputs[0], step.inputs[0].real.dtype
    if not dtypes.is_float(dtype):
        return np.bool_(dtypes.is_int(dtype))
    stored = source.stored
    whole = (stored == np.floor(stored)) & (abs(stored) * dtypes.float_limits(dtype)[0] < 1)
    if step.host is None:
        return whole & (whole.all() and whole.size >= 16 and (stored >= 0).all())
    return whole & (stored % 1000 != 0) & (step.site.function is None)
