"""Model-written, model-labelled programs. Each starts at a `=== ` line.

In `programs.txt`, `#! kind` marks the line of a program's one finding. In `twins.txt`, a program
has the fault that its heading names if `FAULT` is true, and is healthy otherwise.
"""

import re
from pathlib import Path

import pytest

from arrayscope.inspector.report import AREAS
from tests.arrayscope.inspector.inspecting import inspect, places

QUICK = {
    *("descent-on-unscaled-inputs", "masked-passes-raw-gradient", "nan-to-num"),
    *("optimizer-state-not-fed-back", "schedule-in-epochs", "shuffled-epochs-are-dropped"),
    *("healthy-loss-scaling", "healthy-derivative-along-a-grid"),
}
SOME_TWINS = (
    *("divergence equinox-subtracts-updates", "stale-state batch-statistics"),
    *("stuck-parameter bfloat16-gain", "failed-solve inside-jit-and-vmap"),
    "healthy policy-gradient",
)
"""`python -m benchmarks.training findings` runs them all."""


def programs(name):
    parts = re.split(r"^=== ", Path(__file__).with_name(name).read_text(), flags=re.MULTILINE)
    return dict(part.split("\n", 1) for part in parts[1:])


PROGRAMS, TWINS = programs("programs.txt"), programs("twins.txt")
PRELUDE = TWINS.pop("prelude")


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in QUICK else pytest.mark.long) for n in PROGRAMS]
)
def test_program(name):
    lines = enumerate(PROGRAMS[name].split("\n"), 1)
    marks = [(line.partition("#! ")[2], number) for number, line in lines if "#! " in line]
    assert places(inspect(PROGRAMS[name])) == marks


def training_kinds(heading, fault):
    report = inspect(f"FAULT = {fault}\n{PRELUDE}{TWINS[heading]}")
    return {finding.kind for finding in report.findings} & AREAS["Training"].keys()


@pytest.mark.long
@pytest.mark.parametrize("heading", SOME_TWINS)
def test_twins(heading):
    assert training_kinds(heading, False) == set()
    if (kind := heading.split()[0]) != "healthy":
        assert training_kinds(heading, True) == {kind}
