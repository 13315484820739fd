"""Memory, processes and descriptors after long use, against those after its first tenth."""

import random
import time
from collections.abc import Iterator

import psutil

from arrayscope.links import Link
from arrayscope.promotion.lattice import STANDARD
from arrayscope.promotion.operators import OPERATORS
from arrayscope.runner import pool
from benchmarks import checks
from benchmarks.effort import sized
from benchmarks.figure import Figure
from benchmarks.visitor import Visitor
from pages.common import shared_controls
from pages.common.control import Choice, Flag
from tests import live

_INTERACTIONS_A_CHECK = 4
_UNTIMED_VIEWS = {
    "precision": ("number", "formats", "order", "overflow", "late-x64", "sum", "jit"),
    "immutability": ("update", "purity"),
    "fusion": ("kernels", "spellings"),
    "devices": ("placement", "sharding"),
}


def measure() -> Iterator[Figure]:
    count = sized(500, 10)
    chance, assigned, readings = random.Random(0), checks.exercises(count), []
    with live.serving() as server, Visitor(server) as visitor:
        for number, exercise in enumerate(assigned, 1):
            for _ in range(_INTERACTIONS_A_CHECK):
                visitor.open(_varied_link(chance))
            checks.open_exercise(visitor, exercise)
            right = chance.random() < 0.5
            checks.submit(visitor, checks.answer_to(exercise, right), right)
            if number in (count // 10, count):
                readings.append(_reading(server))
    names = [("Memory", 1.2, "MiB"), ("Processes", 1, ""), ("Open descriptors", 1, "")]
    for (name, target, unit), early, late in zip(names, *readings, strict=True):
        what = f"{name} after {_INTERACTIONS_A_CHECK * count:,} interactions and {count} checks"
        yield Figure(what, late, early, target, unit)


def _varied_link(chance: random.Random) -> Link:
    if chance.random() < 0.4:
        left, right = chance.choices(STANDARD, k=2)
        op, x64 = chance.choice(list(OPERATORS)), str(chance.random() < 0.5)
        return Link("promotion", {"left": left, "right": right, "op": op, "x64": x64})
    page = chance.choice(list(_UNTIMED_VIEWS))
    params = {"value": f"{chance.uniform(-9, 9):.4f}e{chance.randint(-9, 9)}"}
    for control in shared_controls.of_page(page):
        if isinstance(control, Choice):
            params[control.name] = chance.choice(list(control.options))
        elif isinstance(control, Flag):
            params[control.name] = str(chance.random() < 0.5)
    return Link(page, params | {"view": chance.choice(_UNTIMED_VIEWS[page])})


def _reading(server: live.Server) -> tuple[float, int, int]:
    """Over the server and all its workers; pages that they share count once."""
    time.sleep(sized(3, 1))
    root = psutil.Process(server.process.pid)
    processes = [root, *root.children(recursive=True)]
    mebibytes = sum(process.memory_full_info().pss for process in processes) / 2**20
    # Until then, which workers are alive depends on the pages that happened to come last.
    time.sleep(sized(pool.IDLE_SECONDS, 0))
    processes = [root, *root.children(recursive=True)]
    return mebibytes, len(processes), sum(process.num_fds() for process in processes)
