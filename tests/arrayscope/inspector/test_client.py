import pytest
from hypothesis import given
from hypothesis import strategies as st

from arrayscope.inspector import client
from arrayscope.inspector.comparison import compare
from arrayscope.inspector.report import KINDS, Annotation, Finding, Report, Stop
from arrayscope.links import Link
from arrayscope.runner.job import Outcome, Status
from tests.arrayscope.inspector.inspecting import places

JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=5) | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=5,
)
REPORT = Report(
    (Finding("overflow", 1, "m", "f", Link("precision", {"value": "1"})),),
    (Annotation(1, "x", "float32", (2,)),),
)


def test_a_report_survives_the_journey():
    assert client.report_of(Outcome(Status.OK, value=REPORT.to_json()), "x") == REPORT


@given(JSON, st.data())
def test_a_forged_report_is_never_a_crash_and_never_clean(forged, data):
    value = REPORT.to_json()
    part = data.draw(st.sampled_from([value["findings"][0], value["annotations"][0]]))
    part[data.draw(st.sampled_from(sorted(part)))] = forged
    outcomes = [Outcome(Status.OK, value=value), Outcome(Status.OK, value=forged)]
    for outcome in (*outcomes, Outcome(Status.EXITED, events=(forged,))):
        (finding,) = client.report_of(outcome, "x").findings
        assert (finding.kind in KINDS, finding.line) == (True, 1)


@pytest.mark.parametrize(
    "forged", [{"kind": "new"}, {"line": -1}, {"message": 3}, {"link": {"page": "//elsewhere"}}]
)
def test_a_malformed_finding_is_blamed_on_the_script(forged):
    value = REPORT.to_json()
    value["findings"][0].update(forged)
    report = client.report_of(Outcome(Status.OK, value=value), "x")
    assert "interfered" in report.findings[0].message
    assert not report.complete


def test_text_that_cannot_be_encoded_is_replaced():
    assert Report.from_json(REPORT.to_json() | {"output": "a\ud800"}).output == "a?"


@pytest.mark.parametrize(
    ("report", "verdict", "clean"),
    [
        (Report(()), "Nothing found", True),
        (REPORT, "1 finding", False),
        (
            Report((), checked=("overflow",), stopped=Stop(3, "r", "src/a.py")),
            "Watching stopped at a.py:3",
            False,
        ),
        (Report((), checked=("overflow",), stopped=Stop(0, "r")), "Watching stopped early", False),
        (Report((), stopped=Stop(1, "r")), "Nothing was checked", False),
        (
            Report(REPORT.findings * 2, checked=("overflow",), stopped=Stop(3, "r")),
            "2 findings, and watching stopped at line 3",
            False,
        ),
    ],
)
def test_the_verdict_says_where_watching_stopped(report, verdict, clean):
    assert (report.verdict, report.clean) == (verdict, clean)
    assert report.to_json()["complete"] is (report.stopped is None)


def test_a_pasted_error_is_explained_and_nothing_is_run():
    pasted = (
        "Traceback (most recent call last):\n"
        '  File "fit.py", line 4, in inside\n'
        "    return 0 <= i < n\n"
        "jax.errors.TracerBoolConversionError: Attempted boolean conversion of traced array\n"
    )
    report = client.inspect(pasted, run=pytest.fail)
    assert places(report) == [("error", 4)]
    assert "hidden `and`" in report.findings[0].message


def test_a_failure_of_the_runner_is_not_a_finding():
    with pytest.raises(client.NotInspectedError, match="full"):
        client.report_of(Outcome(Status.BUSY, "The queue is full."), "x")


@pytest.mark.long
def test_an_endless_compiled_loop_is_located_and_the_rest_is_kept():
    report = client.inspect(
        "x = jnp.float16(300) ** 2\nprint(x)\njax.lax.while_loop(lambda c: c >= 0, abs, 1)\n"
    )
    assert places(report) == [("overflow", 1), ("error", 3)]
    assert "time limit" in report.findings[1].message
    assert (report.output, report.complete) == ("inf\n", False)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import os\nos._exit(0)", "ended its process"),
        ("import sys\nsys.exit(3)", "SystemExit: 3"),
        ("x = np.ones(2**31)", "memory"),
        ("x = (\n", "Line 1"),
        ("x = 1\nbreak", "outside loop"),
        ("def f():\n    f()\nf()", "keeps calling itself"),
    ],
)
def test_a_script_that_cannot_finish_gets_one_error(source, words):
    (finding,) = client.inspect(source).findings
    assert finding.kind == "error"
    assert words in finding.message


def test_a_flood_of_output_is_cut():
    report = client.inspect("print('x' * 10**6)")
    assert report.findings == ()
    assert report.output.endswith("was left out.]\n")
    assert len(report.output) < 70_000


def test_an_overflow_among_ten_million_elements_is_found():
    report = client.inspect("x = jnp.linspace(0, 100, 10_000_000)\nprint(jnp.exp(x).sum())")
    assert places(report) == [("overflow", 2)]
    assert "of 10,000,000 elements" in report.findings[0].message


def test_a_timer_reads_what_it_would_in_a_plain_run():
    source = (
        "import time\nx = jnp.ones((1500, 1500))\n(x @ x).block_until_ready()\n"
        "y = x @ x\nprint(y.is_ready())"
    )
    assert client.inspect(source).output == "False\n"


def test_what_x64_changes():
    source = "n = jnp.array([2**24 + 1])\nx = n * 1.0\nh = jnp.ones(1, 'float16')\nprint(x)"
    changes = compare(client.inspect(source), client.inspect(source, x64=True))
    assert [found.kind for found in changes.only_off] == ["cast-loses-integer"]
    assert changes.only_on == ()
    assert [(on.name, on.dtype) for _, on in changes.arrays] == [("n", "int64"), ("x", "float64")]
    assert [float(output.strip("[]\n")) for output in changes.outputs] == [2**24, 2**24 + 1]
