"""Prints how many times slower a program is eagerly than under jit, as a user would find out.

    python eager_to_jit.py FILE ELEMENTS

FILE defines `arguments(n)` and a function that is named as it is.
"""

import runpy
import statistics
import sys
import timeit
from collections.abc import Callable
from pathlib import Path

import jax

REPEATS, SECONDS_A_REPEAT = 15, 0.03


def stopwatch(function: Callable[..., jax.Array]) -> Callable[[], float]:
    """Gives a function that takes one more reading, in seconds a call."""

    def call() -> None:
        function(*arguments).block_until_ready()

    # Each reading starts with a call that is not timed, to warm up.
    timer = timeit.Timer(call, setup=call)
    number = max(round(SECONDS_A_REPEAT / timer.timeit(1)), 1)
    return lambda: timer.timeit(number) / number


file, elements = sys.argv[1:]
names = runpy.run_path(file)
program, arguments = names[Path(file).stem], names["arguments"](int(elements))
eager, jitted = stopwatch(program), stopwatch(jax.jit(program))
# They take turns. One after the other, a change in the machine's speed would pass for jit's gain.
print(statistics.median(eager() / jitted() for _ in range(REPEATS)))
