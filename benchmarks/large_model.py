"""What `arrayscope run` costs on a GPT with its full vocabulary, beside `checkify`.

On the CPU the model has 23 million parameters, and on an accelerator 124 million.
"""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from benchmarks.effort import sized
from benchmarks.figure import Figure

_GPT = Path(__file__).parents[1] / "tests" / "data" / "projects" / "gpt.py"
_ON_CPU = ("--layers", "2", "--width", "384", "--length", "64", "--batch", "2")
_WAYS = {
    "plain": (),
    "arrayscope run": ("-m", "arrayscope", "run"),
    "checkify": (str(Path(__file__).with_name("baselines") / "checkified.py"),),
}
_BAD_STEP = 12


class _Run(NamedTuple):
    seconds: float
    printed: str

    def figure(self, name: str) -> float:
        return float(re.findall(rf"{name} (\S+)", self.printed)[0])


def measure() -> Iterator[Figure]:
    steps = sized(81, 61)
    first_call = _run("plain", 1).seconds - _run("plain", 0).seconds
    plain, watched, checked = (_run(way, steps) for way in _WAYS)
    step, watched_step = (run.figure("median step") / 1000 for run in (plain, watched))
    yield Figure("A healthy step of a GPT: arrayscope run", watched_step, step, 1.1)
    yield Figure("The same: checkify", checked.figure("median step") / 1000, step, 1.1)
    extra = watched.seconds - plain.seconds - steps * max(watched_step - step, 0)
    allowed = 3 * first_call + 0.05 * plain.seconds
    yield Figure("Other extra time, against 3 first calls and 5% of the run", extra, allowed, 1)
    for place in ("host", "device"):
        if peak := plain.figure(f"{place} peak"):
            yield Figure(
                f"Peak memory on the {place}", watched.figure(f"{place} peak"), peak, 2, "GiB"
            )
    healthy, faulty = (_run("arrayscope run", _BAD_STEP + 2, fault) for fault in (-1, _BAD_STEP))
    is_found = f"found at step {_BAD_STEP}" in faulty.printed and "gpt.py:37: inv" in faulty.printed
    took = faulty.seconds - healthy.seconds
    is_met = is_found and took <= 3 * first_call
    yield Figure("From a nan to its line, against a first call", took, first_call, 3, met=is_met)
    for way in sized(["checkify"], []):
        if "division by zero" not in _run(way, _BAD_STEP + 1, _BAD_STEP).printed:
            raise RuntimeError(f"{way} does not find the fault, so its time means nothing.")


@cache
def _backend() -> str:
    """Asked in another process, since JAX would take most of an accelerator's memory in this."""
    program = "import jax; print(jax.default_backend())"
    return subprocess.check_output([sys.executable, "-c", program], text=True).strip()


def _run(way: str, steps: int, fault: int = -1) -> _Run:
    size: tuple[str, ...] = _ON_CPU if _backend() == "cpu" else ()
    size += sized((), ("--vocabulary=4096", "--layers=1", "--width=128"))
    command = [
        sys.executable,
        *_WAYS[way],
        str(_GPT),
        *size,
        f"--steps={steps}",
        f"--fault={fault}",
    ]
    started = time.perf_counter()
    finished = subprocess.run(command, capture_output=True, text=True)
    if finished.returncode and fault < 0:
        raise RuntimeError(f"The run is healthy, but {way} says:\n{finished.stderr}")
    return _Run(time.perf_counter() - started, finished.stdout + finished.stderr)
