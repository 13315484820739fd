"""A whole number went into a float format that cannot hold it."""

from dataclasses import dataclass

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes
from arrayscope.inspector.numeric.operations import CONVERT
from arrayscope.inspector.numeric.values import Step, Suspect, Trait, Value, first, merged


@dataclass(eq=False)
class _Inexact(Suspect):
    """It matters where an exact answer was due; in a mean or a ratio it is ordinary rounding."""

    def reaches(self, step: Step) -> bool:
        out = step.out
        if step.name in arithmetic.EXACT and out.wide is not None:
            return bool((out.stored != out.wide).any())
        return out.wide is not None and (out.harmed or self.shows(out) or step.name == "mul")

    def shows(self, value: Value) -> bool:
        if value.wide is None or value.ruined:
            return value.ruined
        whole = (value.wide == np.floor(value.wide)) & (abs(value.wide) < 2**63)
        return bool((whole & (value.stored != value.wide)).any()) or merged(value)


class CastLosesInteger(Check):
    kind = "cast-loses-integer"
    primitives = (CONVERT, "iota")

    def step(self, step: Step) -> Suspect | None:
        out, dtype = step.out, step.out.real.dtype
        if out.wide is None or not dtypes.is_float(dtype) or Trait.HASHED in out.traits:
            return None
        if (step.inputs and not _holds_integers(step)) or step.blamed:
            return None
        given = step.inputs[0].stored if step.inputs else out.wide
        changed = (out.stored != given) & np.isfinite(out.stored)
        if not changed.any():
            return None
        before, after = (evidence.exact(first(array, changed)) for array in (given, out.stored))
        bits = round(-np.log2(dtypes.float_limits(dtype)[0])) + 1
        return _Inexact(
            self.finding(
                step.site.line,
                f"{before} became {after}{evidence.share(changed)}: {dtype} holds every integer "
                f"only up to 2**{bits} = {2**bits}.",
                "Keep the arithmetic in integers, subtract an offset before casting, or use a "
                "wider float.",
                evidence.precision_link(before, dtype),
            ),
            faint=Trait.CONSTANT in out.traits,
        )


def _holds_integers(step: Step) -> bool:
    """Integers, or floats that count something: a round 1e9 is a magnitude, and 1e30 a mask."""
    source = step.inputs[0]
    if not dtypes.is_float(source.real.dtype):
        return dtypes.is_int(source.real.dtype)
    if step.host is None and source.real.size < 16:
        return False
    stored = source.stored
    counts = (stored == np.floor(stored)) & (
        abs(stored) * dtypes.float_limits(source.real.dtype)[0] < 1
    )
    return bool(counts.all() and (stored % 1000 != 0).any() and (stored >= 0).all())
