"""Code that misbehaves gets a clear verdict, and the next check works."""

import dataclasses

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arrayscope import runner
from arrayscope.exercises.observations import Loaded
from arrayscope.exercises.reference import known
from arrayscope.runner.job import Outcome, Status
from tests.arrayscope.exercises.answers import CATALOG, CHAIN, judge
from tests.tiers import sampled


def impatient(job):
    return runner.run(dataclasses.replace(job, time_limit=0.7))


@pytest.mark.parametrize(
    ("body", "status", "words"),
    sampled(
        [
            ("while True: pass", "timeout", "in the case “the example”"),
            ("return jax.lax.while_loop(lambda v: v[0] < 9, abs, x)", "timeout", "the example"),
            ("return np.ones(2**32, np.uint8)", "limit", "memory"),
            ("return jnp.ones(2**30)", "limit", "memory"),
            ("while True: print('flood' * 100)", "limit", "KB"),
            ("print('x' * 10_000); return (x * 2 + 1) ** 2", "limit", "KB"),
            ("import sys; sys.exit(0)", "error", "Line 2: SystemExit"),
            ("import os; os._exit(0)", "error", "It stopped in the case"),
            ("import ctypes; ctypes.string_at(0)", "error", "crashed"),
            ("return fused_chain(x)", "error", "RecursionError"),
            ("return jnp.zeros((1000, 1000))", "failed", "it has (1000, 1000)"),
            ("x = []; x.append(x); return x", "failed", "a list of 1 item"),
            ("return jax.random.key(0)", "failed", "should be a JAX array"),
            ("#" * 70_000, "limit", "64 KB"),
        ],
        every=2,
    ),
    ids=lambda value: value[:30],
)
def test_misbehaviour(body, status, words):
    run = impatient if status == "timeout" else runner.run
    verdict = judge("fused_chain", f"def fused_chain(x):\n    {body}", run=run, diagnose=False)
    assert (verdict.status, verdict.checker_failed) == (status, False)
    assert words in verdict.message
    # Each check has a process of its own, so only one that is killed or dies could harm the next.
    if status == "timeout" or "It stopped" in verdict.message:
        assert judge("fused_chain", CHAIN).passed


def test_cases_before_an_endless_loop_are_kept():
    source = CHAIN.replace(":\n", ":\n    while not x.size: pass\n")
    verdict = judge("fused_chain", source, run=impatient)
    assert verdict.status == "timeout"
    assert "“empty”" in verdict.message
    assert [case.passed for case in verdict.cases] == [True] * 4


def test_a_learner_cannot_read_the_solution():
    if not runner.confinement_state().active:
        pytest.skip("this machine cannot confine code")
    solution = CATALOG["fused_chain"].folder / "solution.py"
    verdict = judge("fused_chain", f"exec(open({str(solution)!r}).read())")
    assert "PermissionError" in verdict.message


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=5)
    | st.sampled_from(["bool", "complex64", "int4", "float8_e5m2", "object", "Loaded", "Tree", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def slots(value):
    """Every (container, key) within a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


@settings(max_examples=60)
@given(st.sampled_from(["shard_batch", "wait_for_all"]), st.data())
def test_a_damaged_report_gets_a_verdict_and_never_an_exception(id, data):
    honest = [Loaded(), *(case.expected for case in known(CATALOG[id]).reference().cases)]
    events = msgspec.json.decode(msgspec.json.encode(honest))
    container, key = data.draw(st.sampled_from(list(slots(events))))
    container[key] = data.draw(JSON)
    verdict = judge(id, "pass", run=lambda job: Outcome(Status.OK, events=tuple(events)))
    assert verdict.message
    assert not verdict.checker_failed


@pytest.mark.parametrize("events", [(), ({"is": "Loaded", "printed": "\ud800"},)])
def test_an_empty_or_unprintable_report_does_not_pass(events):
    verdict = judge("fused_chain", CHAIN, run=lambda job: Outcome(Status.OK, events=events))
    assert (verdict.status, verdict.printed) == ("error", "")
