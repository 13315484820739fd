import pytest

from arrayscope import runner
from arrayscope.runner import Status
from arrayscope.runner.job import EXPLORER, OUTPUT_LIMIT_BYTES
from tests.arrayscope.runner.jobs import job
from tests.tiers import sampled

ENDLESS_XLA_LOOP = "import jax; jax.lax.while_loop(lambda x: x < 2, lambda x: x * x, 1.0).item()"
EVERY_DESCRIPTOR = """
import os, time
for fd in range(3, 20):
    try: os.write(fd, {!r})
    except OSError: pass
time.sleep(60)
"""


def test_a_job_gives_its_result_events_and_output_apart():
    outcome = runner.run(job("print('{\"result\": 1}'); emit('a'); emit([2]); result = 'é'"))
    assert (outcome.status, outcome.value) == (Status.OK, "é")
    assert outcome.events == ("a", [2])
    assert outcome.output == '{"result": 1}\n'


@pytest.mark.parametrize(
    ("code", "status", "words"),
    sampled(
        [
            ("while True: pass", Status.TIMEOUT, "time limit"),
            (ENDLESS_XLA_LOOP, Status.TIMEOUT, "time limit"),
            ("import time\nwhile True: emit(1); time.sleep(0.01)", Status.TIMEOUT, "time limit"),
            ("import time; time.sleep(600)", Status.TIMEOUT, "slept or waited"),
            ("bytearray(b'x') * 2**33", Status.MEMORY, "2 GiB"),
            (
                "import jax.numpy as jnp; jnp.ones(2**31).block_until_ready()",
                Status.MEMORY,
                "2 GiB",
            ),
            ("kept = []\nwhile True: kept.append(b'x' * 2**26)", Status.MEMORY, "2 GiB"),
            ("while True: print('x' * 100)", Status.OUTPUT, "64 KB"),
            ("print('x' * 70_000)", Status.OUTPUT, "64 KB"),
            ("result = 'x' * 2**25", Status.OUTPUT, "16 MiB"),
            ("for i in range(10**7): open(str(i), 'w').close()", Status.OUTPUT, "disk"),
            ("import sys; sys.exit(3)", Status.EXITED, "sys.exit(3)"),
            ("import os; os._exit(0)", Status.EXITED, "exit status 0"),
            ("import ctypes; ctypes.string_at(0)", Status.CRASHED, "Segmentation"),
            ("import os; os.abort()", Status.CRASHED, "Abort"),
            (EVERY_DESCRIPTOR.format(b"nonsense\n"), Status.CRASHED, "interfered"),
            (EVERY_DESCRIPTOR.format(b"[" * 50_000 + b"\n"), Status.CRASHED, "interfered"),
        ],
        every=2,
    ),
    ids=lambda value: str(value)[:30],
)
def test_each_limit_has_a_verdict_and_the_next_job_works(code, status, words):
    outcome = runner.run(job(code, time_limit=0.3 if status is Status.TIMEOUT else 60))
    assert outcome.status is status
    assert words in outcome.message
    assert len(outcome.output) <= OUTPUT_LIMIT_BYTES
    assert runner.run(job("result = 1")).value == 1


def test_reading_input_finds_none_instead_of_the_next_request():
    assert runner.run(job("import sys; result = sys.stdin.read()")).value == ""


def test_a_fault_of_the_target_is_not_blamed_on_the_user():
    outcome = runner.run(job("raise KeyError('bug')", EXPLORER))
    assert outcome.status is Status.BROKEN
    assert "KeyError" in outcome.value


def test_workers_draw_different_random_numbers():
    draw = job("import numpy, random; result = [numpy.random.rand(), random.random()]")
    first, second = runner.run(draw).value, runner.run(draw).value
    assert first[0] != second[0]
    assert first[1] != second[1]
