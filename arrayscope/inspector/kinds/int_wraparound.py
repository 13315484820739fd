"""An integer left the range of its dtype."""

from dataclasses import dataclass

import numpy as np

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes
from arrayscope.inspector.numeric.operations import CONVERT
from arrayscope.inspector.numeric.values import Step, Suspect, Trait, Value, first
from arrayscope.links import Link

_HASHING = r"hash|lcg|rng|prng|rand|seed|mix|checksum|crc|fnv|murmur|scrambl|wrap_?add"
_SMALLEST_MULTIPLIER = 31


@dataclass(eq=False)
class _Wrapped(Suspect):
    excused: bool = False

    def reaches(self, step: Step) -> bool:
        # Bits that are mixed or masked were meant to wrap.
        self.excused |= step.name == "xor"
        return step.out.harmed

    def shows(self, value: Value) -> bool:
        return value.ruined and not self.excused


class IntWraparound(Check):
    kind = "int-wraparound"
    primitives = arithmetic.GROWS_INTEGERS

    def step(self, step: Step) -> Suspect | None:
        out, dtype = step.out, step.out.real.dtype
        if not dtypes.is_int(dtype) or not out.harmed or step.blamed:
            return None
        lowest, highest = dtypes.int_limits(dtype)
        outside = (out.wide < lowest) | (out.wide > highest)
        if not outside.any():
            return None
        if Trait.HASHED in out.traits or _scrambles(step):
            out.traits |= Trait.HASHED
            return None
        wanted, stored = evidence.exact(first(out.wide, outside)), first(out.real, outside)
        limits = f"{dtype} holds only {lowest} to {highest}"
        if step.name == CONVERT:
            message = f"{wanted} became {stored}{evidence.share(outside)}: {limits}."
            fix = "Cast the operands to one dtype that holds them all, or clip them first."
        else:
            message = (
                f"{step.describe(outside)} is {wanted}, but gave {stored}"
                f"{evidence.share(outside)}: {limits}."
            )
            fix = "Cast to a wider signed integer, or to a float, before the arithmetic."
        return _Wrapped(self.finding(step.site.line, message, fix, _link(step, outside, wanted)))


def _scrambles(step: Step) -> bool:
    """Whether this is a step of a hash or a random generator, which rely on wrapping."""
    dtype = step.out.real.dtype
    if step.name == CONVERT:
        return False
    if step.site.says(_HASHING):
        return True
    if step.name != "mul" or dtype.kind != "u" or dtype.itemsize < 4:
        return False
    constants = [int(v.real.flat[0]) for v in step.inputs if Trait.CONSTANT in v.traits]
    return any(factor % 2 and factor >= _SMALLEST_MULTIPLIER for factor in constants[-1:])


def _link(step: Step, where: np.ndarray, wanted: str) -> Link:
    if step.name in ("add", "sub", "mul"):
        left, right = step.operands(where)
        return evidence.promotion_link(left, step.name, right)
    number = float(wanted)
    small = abs(number) < 2**31
    zero = step.out.real.dtype.type(0)
    if small or not step.inputs[0].real.dtype.kind == "u":
        return evidence.promotion_link(zero, "add", int(number) if np.isfinite(number) else 0)
    return evidence.promotion_link(
        step.operands(where)[0] if step.name == CONVERT else zero, "add", zero
    )
