"""An integer left the range of its dtype."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.numeric import arithmetic, dtypes
from arrayscope.inspector.numeric.operations import CONVERT
from arrayscope.inspector.numeric.values import Step, Suspect, Trait, Value, first
from arrayscope.links import Link

_HASHING = r"hash|lcg|prng|checksum|crc|fnv|murmur|scrambl|splitmix"
_FIX = "Cast to a wider signed integer, or to a float, before the arithmetic."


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

    @cached_property
    def _totals(self) -> dict[Any, int]:
        """For each running total in a loop, the last value that was seen."""
        return {}

    def step(self, step: Step) -> Suspect | None:
        out, dtype = step.out, step.out.real.dtype
        if dtypes.is_int(dtype) and out.real.size == 1 and step.name == "add":
            self._between_samples(step)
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
            fix = _FIX
        return _Wrapped(self.finding(step.site.line, message, fix, _link(step, outside)))

    def _between_samples(self, step: Step) -> None:
        dtype, now, last = (
            step.out.real.dtype,
            int(step.out.real.flat[0]),
            self._totals.get(step.key),
        )
        if not step.site.updates_itself or Trait.HASHED in step.out.traits or _scrambles(step):
            self._totals.pop(step.key, None)
            return
        self._totals[step.key] = now
        total, addend = step.inputs
        highest = dtypes.int_limits(dtype)[1]
        if total.unseen and last is not None and now < last > highest / 4 and addend.real.min() > 0:
            message = (
                f"This total reached {last} and later was {now}: it passed {highest}, the largest "
                f"{dtype}, during steps of the loop that were not sampled."
            )
            link = evidence.promotion_link(dtype.type(highest), "add", addend.real.flat[0])
            self.report(step.site.line, message, _FIX, link)


def _scrambles(step: Step) -> bool:
    """Whether this is a step of a hash or a random generator, which rely on wrapping."""
    dtype = step.out.real.dtype
    if step.name == CONVERT:
        return False
    if step.site.says(_HASHING):
        return True
    if dtype.kind != "u" or dtype.itemsize < 4:
        return False
    constants = [int(v.real.flat[0]) for v in step.inputs if Trait.CONSTANT in v.traits]
    return step.name == "shift_left" or (step.name == "mul" and any(map(_mixes, constants[-1:])))


def _mixes(factor: int) -> bool:
    """Hashes multiply by a large odd number, by a prime, or by 33."""
    if factor >= 2**16 or factor == 33:
        return factor % 2 == 1
    return factor >= 31 and all(factor % divisor for divisor in range(2, math.isqrt(factor) + 1))


def _link(step: Step, where: Any) -> Link:
    if step.name in ("add", "sub", "mul"):
        left, right = step.operands(where)
        return evidence.promotion_link(left, step.name, right)
    zero = step.out.real.dtype.type(0)
    if step.name == CONVERT and step.inputs[0].real.dtype.kind == "u":
        return evidence.promotion_link(step.operands(where)[0], "add", zero)
    # The same number, arriving by an addition.
    highest = zero + dtypes.int_limits(zero.dtype)[1]
    wanted = first(step.out.wide, where)
    if abs(wanted) < 2**31:
        return evidence.promotion_link(zero, "add", int(wanted))
    return evidence.promotion_link(highest, "add", 1)
