"""Where an error comes from, against the same roundings made by hand."""

import json

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

import arrayscope
from arrayscope.auditing.results import Summary
from tests.arrayscope.auditing import by_hand
from tests.arrayscope.auditing.by_hand import X, line_of


def decayed(start, rate):
    keeps = jnp.exp(-rate)

    def step(state, _):
        return 0.997 * state * keeps, None

    return jax.lax.scan(step, start, length=200)[0]


def in_numpy(start, rate, rounded=None):
    def maybe(part, value):
        return np.asarray(value).astype(ml_dtypes.bfloat16 if part == rounded else float)

    keeps = maybe("exp", np.exp(-maybe("exp", maybe("rate", rate)).astype(float))).astype(float)
    return maybe("start", start).astype(float) * (float(maybe("0.997", 0.997)) * keeps) ** 200


def test_each_source_has_the_error_of_rounding_only_it():
    args = X[0], abs(X[1]) / 100
    report = arrayscope.audit(decayed, *args, formats="bfloat16")
    sources = {source.name: source for source in report.error_sources("bfloat16")}
    names = {"start": "start", "rate": "rate", "0.997": "0.997", "exp": "keeps = jnp.exp(-rate)"}
    for part, name in names.items():
        expected = by_hand.distance([in_numpy(*args, part)], [in_numpy(*args)])
        assert sources[name].error == pytest.approx(expected, rel=0.02), part
    step = sources["return 0.997 * state * keeps, None"]
    assert (step.kind, step.line, step.repeats) == ("line", line_of(decayed, "0.997"), 200)
    assert (sources["0.997"].line, sources["0.997"].stored) == (step.line, 0.99609375)
    errors = [source.error for source in sources.values()]
    assert errors == sorted(errors, reverse=True)
    assert "the number 0.997 (stored as 0.99609375)" in repr(report)
    assert "Where the error comes from" in report._repr_html_()
    assert Summary.from_json(json.loads(json.dumps(report.to_json()))) == report.summary()


def test_small_roundings_are_said_to_add_up_and_exact_parts_are_left_out():
    def stacked(a, b, c, exact):
        return jnp.stack([a, b, c, exact])

    # The cast moves three of four ones by 0.002 each: 0.1% in norm alone, and 0.17% together.
    args = np.float32([[1.002], [1.002], [1.002], [1]])
    report = arrayscope.audit(stacked, *args, formats="bfloat16", tolerance=0.0015)
    assert [source.name for source in report.error_sources("bfloat16")] == ["a", "b", "c"]
    assert "add up, and none misses 0.15% alone. The largest is the argument `a`" in repr(report)


def test_choices_that_differ_are_counted():
    near_ties = np.array([[1, 1.001], [1, 2], [2, 1], [1, 3]], np.float32)
    report = arrayscope.audit(lambda x: x.argmax(1), near_ties, formats=["float32", "bfloat16"])
    assert [one.worst.unequal for one in report.values()] == [0, 0.25]
    assert "Elements differ from float64's for 25% of `result` in bfloat16." in repr(report)
    with pytest.raises(ValueError, match="float32 is no narrower"):
        report.error_sources("float32")
