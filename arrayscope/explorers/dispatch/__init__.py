"""Async dispatch: a call returns before its result exists, and what that does to a stopwatch."""

from arrayscope.explorers.dispatch.work import is_ready, matrix


def teaser() -> tuple[str, str]:
    """A line of code for the Start page, and what it has just done."""
    x = matrix(1000)
    return "(x @ x).is_ready()  # 1000 × 1000", str(is_ready(x @ x))
