"""What was sampled or left out, so that a clean report claims no more than was seen."""

from collections import defaultdict

from arrayscope.inspector import budget

_MOST_LINES = 8


class Coverage:
    def __init__(self) -> None:
        self._lines: dict[str, set[int]] = defaultdict(set)
        self._ran_out = False

    def sampled_loop(self, line: int) -> None:
        self._lines[
            f"a long loop was sampled: every step for its first {budget.LOOP_OPERATIONS:,} "
            "operations, then two steps at each doubling, and the last two where that is known"
        ].add(line)

    def sampled_array(self, line: int) -> None:
        self._lines[
            f"arrays of more than {budget.WHOLE_ELEMENTS:,} elements were sampled at about "
            f"{budget.SAMPLE_ELEMENTS:,} places, including the first that is not finite"
        ].add(line)

    def skipped(self, line: int, what: str) -> None:
        self._lines[f"not checked: {what}"].add(line)

    def ran_out(self, line: int) -> None:
        if not self._ran_out:
            self._ran_out = True
            limits = f"{budget.TOTAL_OPERATIONS:,} operations or {budget.LOOKING_SECONDS:g} s"
            self.skipped(line, f"the numbers from here on, as the budget of {limits} ran out")

    def sentences(self) -> tuple[str, ...]:
        return tuple(f"{_where(lines)}: {text}." for text, lines in list(self._lines.items()))


def _where(lines: set[int]) -> str:
    shown = [str(line) for line in sorted(lines - {0})]
    if not shown:
        return "Somewhere"
    more = " and more" if len(shown) > _MOST_LINES else ""
    return f"Line{'s' * (len(shown) > 1)} {', '.join(shown[:_MOST_LINES])}{more}"
