"""How soon a verdict comes, alone and in a burst, against a cold process."""

import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice

from arrayscope.exercises.exercise import Exercise
from arrayscope.exercises.loading import load_catalog
from arrayscope.links import Link
from benchmarks import baseline, screen
from benchmarks.figure import Figure
from benchmarks.visitor import Visitor
from tests import live

CLASS_SIZE = 100
# A learner reads and types for longer than the server needs to prepare an exercise.
_READING_SECONDS = 3


def exercises(count: int | None = None) -> list[Exercise]:
    catalog = list(load_catalog().exercises.values())
    return list(islice(cycle(catalog), count or len(catalog)))


def open_exercise(visitor: Visitor, exercise: Exercise) -> None:
    visitor.open(Link("exercises", {"exercise": exercise.id}))


def submit(visitor: Visitor, exercise: Exercise, right: bool, name: str = "learner") -> float:
    """Sends an answer that is not the solution, and checks whose verdict comes back."""
    answer = exercise.alternatives[0] if right else exercise.mistakes[0]
    started = time.perf_counter()
    shown = visitor.submit(f"{answer.source}\nprint('from', '{name}', 'alone')")
    seconds = time.perf_counter() - started
    assert shown.count(" alone") == shown.count(f"from {name} alone") > 0, f"{name}: {shown[-900:]}"
    assert ("cases pass," in shown) == right, f"{exercise.id}: {shown[-900:]}"
    return seconds


def measure() -> Iterator[Figure]:
    cold, passing, failing = baseline.cold_process_seconds(), [], []
    with live.serving() as server, Visitor(server) as visitor:
        for exercise in exercises():
            open_exercise(visitor, exercise)
            time.sleep(_READING_SECONDS)
            passing.append(submit(visitor, exercise, right=True))
            time.sleep(1)
            failing.append(submit(visitor, exercise, right=False))
    yield Figure("A right answer's verdict, catalog median", statistics.median(passing), cold, 0.15)
    yield Figure("A wrong answer's verdict, catalog median", statistics.median(failing), cold, 0.15)


def measure_burst() -> Iterator[Figure]:
    cold, assigned = baseline.cold_process_seconds(), exercises(CLASS_SIZE)
    with live.serving() as server, live.chromium() as browser, ExitStack() as connections:
        visitors = [connections.enter_context(Visitor(server)) for _ in assigned]
        for number, (visitor, exercise) in enumerate(zip(visitors, assigned, strict=True)):
            open_exercise(visitor, exercise)
            time.sleep(_READING_SECONDS if number < len(exercises()) else 0)
        page = screen.open_page(browser, f"{server.url}/promotion")
        toggle = page.locator(".st-key-promotion-x64 label").click
        idle = [screen.seconds_to_redraw(page, toggle) for _ in range(20)][2:]

        def answer(number: int) -> float:
            submit(visitors[number], assigned[number], number % 2 == 0, f"learner-{number}")
            return time.perf_counter()

        with ThreadPoolExecutor(CLASS_SIZE) as pool:
            started, busy = time.perf_counter(), []
            answers = [pool.submit(answer, number) for number in range(CLASS_SIZE)]
            while not all(one.done() for one in answers):
                busy.append(screen.seconds_to_redraw(page, toggle))
        last = max(one.result() for one in answers) - started
    yield Figure("100 submissions at once, half wrong: the last verdict", last, cold, 15)
    median = statistics.median
    yield Figure("A control meanwhile, median against idle", median(busy), median(idle), 2)
