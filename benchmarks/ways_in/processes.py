"""The ways in that are a process of the user's: Python, Jupyter's shell, a command and pytest."""

import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import checks
from benchmarks.effort import sized
from benchmarks.figure import Figure
from benchmarks.ways_in.subject import IN_NUMPY, TRAINING, Subject

_ARGUMENTS = "blocks, x, target"
_CALLS = {
    "inspect": f"arrayscope.inspect(step, {_ARGUMENTS})",
    "audit": f"arrayscope.audit(step, {_ARGUMENTS})",
    "explain": f"arrayscope.explain(step, {_ARGUMENTS})",
    "profile": f"arrayscope.profile(step, {_ARGUMENTS})",
    "compare": f"arrayscope.compare(loss, g, {_ARGUMENTS})",
}
_TIMED = """\
import time
jax.block_until_ready(jax.jit(lambda x: x + 1)(1.0))
{preparation}
started = time.perf_counter()
{timed}
print(time.perf_counter() - started)
"""
_SHELL = """\
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
shell.display_formatter.active_types = shell.display_formatter.format_types
shell.run_cell({source!r}, store_history=True).raise_error()
"""


def first_call_seconds(subject: Subject) -> float:
    call = f"jax.block_until_ready(step({_ARGUMENTS}))"
    return statistics.median(_inside(subject.setup, "", call) for _ in range(sized(3, 1)))


def in_python(subject: Subject, first_call: float) -> Iterator[Figure]:
    """Each is the first use in a new process, up to the report's text or its HTML."""
    source = f"{subject.setup}{IN_NUMPY}import arrayscope\n"
    cells = _CALLS | {"inspect": f"%%arrayscope\nstep({_ARGUMENTS});"}
    for feature, call in _CALLS.items():
        yield subject.figure(feature, "Python", _inside(source, "", f"str({call})"), first_call)
        cell = f"shell.run_cell({cells[feature]!r}, store_history=True).raise_error()"
        seconds = _inside("import jax\n", _SHELL.format(source=source), cell)
        yield subject.figure(feature, "Jupyter", seconds, first_call)


def commands(subject: Subject) -> Iterator[Figure]:
    script = subject.setup + TRAINING
    plain, _ = _whole(script, "test_it.py")
    for command in ("run", "run --record run.jsonl", "inspect", "profile"):
        seconds, _ = _whole(script, "-m", "arrayscope", *command.split(), "test_it.py")
        yield subject.figure(command.removesuffix(" run.jsonl"), "command", seconds, plain)
    cold, _ = _whole("import jax.numpy as jnp; jnp.add(1.0, 1.0).block_until_ready()", "test_it.py")
    seconds, _ = _whole("", "-m", "arrayscope", "why", subject.symptom)
    yield subject.figure("why", "command", seconds, cold)
    exercise = checks.exercises()[0]
    answer = subject.setup + checks.answer_to(exercise, right=True)
    seconds, _ = _whole(answer, "-m", "arrayscope", "check", exercise.id, "test_it.py")
    yield subject.figure("check", "command", seconds, cold)


def in_pytest(subject: Subject) -> Iterator[Figure]:
    def seconds(body: str, *options: str) -> float:
        source = f"{subject.setup}{IN_NUMPY}import arrayscope\ndef test_it(blocks=blocks):\n"
        return _whole(source + textwrap.indent(body, "    "), "-m", "pytest", *options)[0]

    plain = seconds(TRAINING)
    yield subject.figure("inspect", "pytest", seconds(TRAINING, "--arrayscope"), plain)
    yield subject.figure("compare", "pytest", seconds(f"{_CALLS['compare']}.assert_same()"), plain)


def _inside(source: str, preparation: str, timed: str) -> float:
    """The seconds of one statement, in a new process that has started JAX's compiler."""
    _, printed = _whole(source + _TIMED.format(preparation=preparation, timed=timed), "test_it.py")
    return float(printed.split()[-1])


def _whole(source: str, *arguments: str) -> tuple[float, str]:
    """The seconds and the output of Python, run in a folder that has `source` as test_it.py."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "test_it.py").write_text(source)
        started = time.perf_counter()
        done = subprocess.run(
            [sys.executable, *arguments], cwd=folder, capture_output=True, text=True
        )
        seconds = time.perf_counter() - started
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed:\n{done.stdout}{done.stderr}")
    return seconds, done.stdout
