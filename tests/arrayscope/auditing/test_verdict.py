"""A format passes only for what ran in it, and is judged by what the user cares about."""

import json
import math

import flax.linen
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import arrayscope
from arrayscope.auditing.display import words
from arrayscope.auditing.results import Summary
from arrayscope.engine import precision
from tests.arrayscope.auditing.by_hand import X
from tests.tiers import sampled

BEYOND_FLOAT16 = jnp.full((8, 8), 1e5, jnp.float32)
ONES = jnp.ones(8)


def headline(report):
    return words.verdict(report.summary(search=False)) + "."


def dense(x):
    params = {"params": {"kernel": BEYOND_FLOAT16, "bias": ONES}}
    return flax.linen.Dense(8).apply(params, x).astype(x.dtype)


def in_a_loop(x):
    return lax.scan(lambda x, row: ((x + row / 1e5).astype(x.dtype), None), x, BEYOND_FLOAT16)[0]


def untraceable(x):
    return x @ BEYOND_FLOAT16 if x[0] > 0 else x


@pytest.mark.parametrize(
    ("function", "gap"),
    sampled(
        [
            (lambda x: x @ BEYOND_FLOAT16, "captured arrays were never cast"),
            (jax.jit(lambda x: x * BEYOND_FLOAT16.T[0]), "captured arrays were never cast"),
            (lambda x: x @ np.full((8, 8), 1e5), "captured arrays were never cast"),
            (dense, "captured arrays were never cast"),
            (in_a_loop, "captured arrays were never cast"),
            (untraceable, "captured arrays were never cast"),
            (lambda x: (x * jnp.full(8, 1e5, "f")) / 1e5, "the values became float32"),
            (lambda x: x * np.float32(1e5), "the values became float32"),
            (lambda x: x.astype(jnp.float32) * 1e5, "only the arguments were cast"),
            (lambda x: x.astype(jnp.bfloat16) * 2.0**20, "the arithmetic is in bfloat16"),
            (lambda x: jnp.linalg.inv(jnp.diag(x)), "JAX has no float16 kernel"),
        ],
        every=3,
    ),
)
def test_what_did_not_run_in_the_format_is_no_pass(function, gap):
    report = arrayscope.audit(function, ONES, formats=["float32", "float16"])
    assert report["float16"].unchecked[0].startswith(gap)
    assert not report.passes("float16")
    assert "Within" not in headline(report)
    assert report._repr_html_().count("✓") == report.passes("float32")


def test_captured_weights_decide_the_headline_until_they_are_cast():
    def layer(x):
        return x @ BEYOND_FLOAT16

    line = layer.__code__.co_firstlineno + 1
    report = arrayscope.audit(layer, ONES, formats="float16")
    gap = f"captured arrays were never cast, on line {line}"
    assert headline(report) == f"Partly checked in float16: {gap}."
    assert 'cast="everything"' in repr(report)
    cast = arrayscope.audit(layer, ONES, formats="float16", cast="everything")
    assert (cast["float16"].error, cast["float16"].unchecked) == (math.inf, [])


def normalised_in_float32(x):
    wide = x.astype(jnp.float32)
    return (wide * lax.rsqrt((wide * wide).mean() + 1e-6)).astype(x.dtype) * x


@pytest.mark.parametrize(
    "function",
    sampled(
        [
            normalised_in_float32,
            jax.grad(lambda x: (jnp.sin(x).astype(jnp.float32) * x).sum() / abs(x).sum()),
            lambda x: (normalised_in_float32(x).astype(jnp.float32) * x).sum(0) / abs(x).sum(0),
            jax.grad(lambda x: jnp.var(normalised_in_float32(x))),
            lambda x: x.mean() + jax.nn.softmax(x),
            lambda x: x @ jnp.asarray(X)[:, :2].astype(x.dtype),
            lambda x: jnp.where(X > 0, x, -jnp.inf),
            lambda x: x * 2 if x[0, 0] > 0 else x,
        ],
        every=3,
    ),
)
def test_mixed_precision_on_purpose_passes(function):
    assert arrayscope.audit(function, X, formats="float16").passes("float16")


def test_a_result_that_is_nan_in_float64_too_decides_the_headline():
    report = arrayscope.audit(lambda x: jnp.log(x - 5), ONES)
    assert "Not checked in every format: the result is nan in float64 too." in repr(report)
    assert all(math.isnan(one.error) for one in report.values())
    assert "✓" not in report._repr_html_()
    some = arrayscope.audit(jnp.log, X, formats="float32")
    assert headline(some) == "Partly checked in float32: the result has a nan in float64 too."
    infinite = arrayscope.audit(lambda x: (x, x / 0), ONES, formats="float32")
    assert headline(infinite) == "Partly checked in float32: result[1] is inf in float64 too."


def test_a_device_without_float64_cannot_pass_float32(monkeypatch):
    monkeypatch.setattr(precision, "widest", lambda: np.dtype(np.float32))
    report = arrayscope.audit(jnp.sin, X, formats=["float32", "float16"])
    assert (report.passes("float32"), report.passes("float16")) == (False, True)
    assert "against float32 from" in repr(report)


def logits(x):
    return x - 100


@pytest.mark.parametrize("rows", [20, 200], ids=["on the host", "on the device"])
def test_moved_maxima_are_told_unasked(rows):
    x = jax.random.normal(jax.random.key(0), (rows, 1000))
    moved = int((logits(x.astype("bfloat16")).argmax(1) != logits(x).argmax(1)).sum())
    report = arrayscope.audit(logits, x, formats=["float32", "bfloat16"])
    assert headline(report) == "Within 1% in every format, but the largest entry moves in bfloat16."
    assert f"moves for {moved} of {rows} rows of `result` in bfloat16." in repr(report)


def test_a_tie_in_float64_has_no_wrong_answer():
    report = arrayscope.audit(lambda x: x / 3 * 3, np.ones((2, 4)), formats="bfloat16")
    assert (report["bfloat16"].worst.moved, report["bfloat16"].worst.rows) == (0, 2)


def test_a_metric_is_the_error_and_steers_the_search():
    def model(x):
        doubled = 2 * x
        shifted = doubled - 100
        return {"logits": shifted - shifted.max(), "steps": 3}

    def changed(got, true):
        assert (got["logits"].dtype, got["steps"]) == (np.float64, 3)
        return np.mean(got["logits"].argmax(1) != true["logits"].argmax(1))

    x = np.random.default_rng(0).normal(size=(16, 500)).astype(jnp.bfloat16).astype(np.float32)
    x[:, 0] = x.max(1) - 1 / 32
    report = arrayscope.audit(model, x, formats="bfloat16", metric=changed)
    by_hand = model(jnp.asarray(x, "bfloat16"))["logits"].argmax(1) != x.argmax(1)
    assert report["bfloat16"].error == by_hand.mean() > 0.5
    assert headline(report) == "Off by more than 0.01 by your metric in bfloat16."
    keep = report.keep_in_float32("bfloat16")
    assert keep.error == 0
    assert [line.code[:6] for line in keep.lines] == ["shifte", "return"]
    assert Summary.from_json(json.loads(json.dumps(report.to_json()))) == report.summary()


@pytest.mark.parametrize(
    ("metric", "kind", "message"),
    [
        ("l2", TypeError, "functools.partial"),
        (lambda got, true: got - true, ValueError, r"one number.*\(8, 8\)"),
        (lambda got, true: None, ValueError, "returned None"),
    ],
)
def test_a_metric_that_gives_no_number_is_refused(metric, kind, message):
    with pytest.raises(kind, match=message):
        arrayscope.audit(jnp.sin, X, formats="float32", metric=metric)


def test_a_metric_of_nan_is_no_pass():
    report = arrayscope.audit(jnp.sin, X, formats="float32", metric=lambda got, true: np.nan)
    assert report["float32"].error == math.inf
