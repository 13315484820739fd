"""How much of a script is followed. The budgets count work, so that a report is repeatable."""

from dataclasses import dataclass

SCRIPT_SECONDS = 10.0
"""For the script itself, not counting the time spent looking at it."""
LOOKING_SECONDS = 8.0
LOOP_OPERATIONS = 2_000
"""A loop is followed step by step until it has done this many operations, then sampled."""
SAMPLED_OPERATIONS = 25_000
"""From here on, only the first and last steps of a loop are followed."""
TOTAL_OPERATIONS = 50_000
ELEMENTS_PER_OPERATION = 50_000
"""An operation on a large array counts once more for each this many elements."""
WHOLE_ELEMENTS = 2**17
"""Larger arrays are sampled."""
SAMPLE_ELEMENTS = 2**13
MOST_ELEMENTS = 2**25
"""Operations on larger arrays are not followed."""
MOST_MULTIPLICATIONS = 2**30
"""Larger matrix products are not followed."""


@dataclass
class Budget:
    operations: float = 0
    looking_seconds: float = 0.0

    @property
    def spent(self) -> bool:
        return self.operations > TOTAL_OPERATIONS or self.looking_seconds > LOOKING_SECONDS


class Sampler:
    """Picks the steps of one loop to follow: all at first, then two at each doubling."""

    def __init__(self, budget: Budget, length: int | None, outer: "Sampler | None") -> None:
        self.budget, self.length = budget, length
        # Nested loops share one allowance, or the cost would multiply.
        self.allowance: float = outer.allowance if outer else budget.operations + LOOP_OPERATIONS
        self.skipped: bool = False
        self.sparse = outer is not None and outer.skipped
        self.step = -1

    def next_followed(self, step: int) -> int | None:
        """The first step from `step` on that is followed; None if there is none."""
        if self.budget.spent:
            return None
        thrifty = self.sparse or self.budget.operations > SAMPLED_OPERATIONS
        if step < (2 if thrifty else 4) or self.budget.operations < self.allowance:
            return step
        choices = []
        if not thrifty:
            doubling = 1 << (step - 2).bit_length()
            choices.append(max(step, doubling))
        if self.length is not None and step < self.length:
            choices.append(max(step, self.length - 2))
        return min(choices, default=None)
