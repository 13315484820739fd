import json
import linecache

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import arrayscope
from arrayscope.engine import fetch, variables
from tests.tiers import sampled


def normal(*shape, seed=0):
    return jnp.asarray(np.random.default_rng([seed, *shape]).normal(size=shape), jnp.float32)


X = normal(6, 8)


def lines(report):
    places = (report.file, report.line), (report.other_file, report.other_line)
    return [linecache.getline(*place).strip() if place[0] else None for place in places]


def layer_norm(x, epsilon=1e-5):
    mean = x.mean(-1, keepdims=True)
    variance = ((x - mean) ** 2).mean(-1, keepdims=True)
    scale = lax.rsqrt(variance + epsilon)
    return (x - mean) * scale


def layer_norm_by_rows(x):
    x = np.asarray(x, dtype=np.float32)
    out = np.empty(x.shape, np.float32)
    for at, row in enumerate(x):
        spread = np.sqrt(row.var() + 1e-5)
        out[at] = (row - row.mean()) / spread
    return out


def test_a_slip_is_found_on_its_line_in_both_across_a_loop_and_other_spellings():
    report = arrayscope.compare(lambda x: layer_norm(x, 1e-6), layer_norm_by_rows, X)
    assert report.verdict == "different"
    assert lines(report) == [
        "scale = lax.rsqrt(variance + epsilon)",
        "spread = np.sqrt(row.var() + 1e-5)",
    ]
    assert report.agreed.line == report.line - 1
    assert "`f` uses 1e-06" in report.how
    with pytest.raises(AssertionError, match=f"test_compare.py:{report.line}  scale = "):
        report.assert_same()


def test_rounding_comes_with_a_tolerance_that_holds_on_other_inputs_and_is_tight():
    report = arrayscope.compare(layer_norm, layer_norm_by_rows, X)
    assert report.verdict == "rounding"
    report.assert_same()
    assert report.wide_difference < 1e-4 * report.difference
    tolerance = {"rtol": report.rounding.rtol, "atol": report.rounding.atol}
    for x in (normal(6, 8, seed=seed) for seed in range(5)):
        np.testing.assert_allclose(layer_norm(x), layer_norm_by_rows(x), **tolerance)
    assert not np.allclose(layer_norm(X, 1e-6), layer_norm_by_rows(X), **tolerance)


def test_rounding_names_the_better_one_and_the_line_that_loses_most():
    def one_pass(x):
        doubled = 2 * x
        variance = (doubled**2).mean(-1) - doubled.mean(-1) ** 2
        return jnp.sqrt(variance)

    report = arrayscope.compare(one_pass, lambda x: 2 * np.std(x, axis=-1), X + 300)
    assert (report.verdict, report.rounding.nearer) == ("rounding", "g")
    assert report.rounding.errors[0] > 100 * report.rounding.errors[1]
    assert lines(report)[0].startswith("variance =")


def test_a_cast_in_numpy_can_be_the_line_that_loses_most():
    def g(x):
        y = np.tanh(x)
        y = y.astype(np.float16)
        return y.astype(np.float32) * 3

    report = arrayscope.compare(lambda x: 3 * jnp.tanh(x), g, X)
    assert (report.rounding.nearer, lines(report)) == ("f", [None, "y = y.astype(np.float16)"])


def decay(x):
    return lax.fori_loop(0, 5000, lambda _, y: y * 0.9999, x)


def exact_gelu(x):
    return jax.nn.gelu(x, approximate=False)


def grow(x):
    return lax.while_loop(lambda y: abs(y).max() < 99, lambda y: y * 1.5, x)


def by_value(x):
    return x[x > 0].sum() * float(x.max()) if x.sum() < 99 else x.sum()


VERDICTS = {
    "itself": (layer_norm, layer_norm, X, "same"),
    "no library named": (lambda x: x * 3, lambda x: 3 * x, X, "same"),
    "nan in both": (jnp.log, lambda x: jnp.log(x * 1), X, "same"),
    "no elements": (jnp.sin, np.sin, jnp.zeros((0, 3)), "same"),
    "a rounded constant": (lambda x: x * 0.1 * 0.7, lambda x: np.divide(x, 100 / 7), X, "rounding"),
    "a constant whose rounding grows": (
        decay,
        lambda x: np.multiply(x, 0.9999**5000),
        X,
        "rounding",
    ),
    "float64 from NumPy": (jnp.exp, np.exp, np.linspace(0.1, 9, 7), "rounding"),
    "complex": (jnp.fft.fft, lambda x: np.fft.fft(x.astype(float)), X, "rounding"),
    "control flow on values": (
        by_value,
        lambda x: np.sum(x * (x > 0) * x.max(), dtype=float),
        X,
        "rounding",
    ),
    "below bfloat16's rounding": (jax.nn.gelu, exact_gelu, X.astype("bfloat16"), "different"),
    "only in small elements": (
        lambda x: x + 1e-4,
        np.positive,
        jnp.array([1e9, 1e-3]),
        "different",
    ),
    "integers that wrap": (
        lambda x: x * x,
        lambda x: np.int64(1) * x * x,
        jnp.array([70_000]),
        "different",
    ),
    "nan in one": (jnp.sqrt, lambda x: np.sqrt(abs(x)), X, "different"),
    "halves": (jnp.round, lambda x: np.floor(x + 0.5), jnp.array([0.5, 1.5, 2.5]), "different"),
    "a while loop": (grow, lambda x: grow(x) * 1.5, X, "different"),
}


@pytest.mark.parametrize(
    ("f", "g", "x", "verdict"), sampled(VERDICTS.values(), every=3), ids=VERDICTS
)
def test_verdicts(f, g, x, verdict):
    assert arrayscope.compare(f, g, x).verdict == verdict


def test_float64_has_nothing_wider_and_is_judged_by_its_last_digits():
    with jax.enable_x64(True):
        x = jnp.asarray(X, float) / 3 + 1000
        one_pass = lambda x: (x * x).mean(1) - x.mean(1) ** 2  # noqa: E731
        assert arrayscope.compare(one_pass, lambda x: np.var(x, 1), x).verdict == "rounding"
        assert arrayscope.compare(jnp.log, lambda x: np.log(x + 1e-6), x).verdict == "different"


def test_an_overflow_is_not_accepted_as_rounding():
    def f(x):
        scores = 100 * x
        powers = jnp.exp(scores)
        return powers / powers.sum(-1, keepdims=True)

    report = arrayscope.compare(f, lambda x: jax.nn.softmax(100 * x), X)
    assert (report.verdict, lines(report)[0]) == ("different", "powers = jnp.exp(scores)")
    assert "They agree in float64" in report.reason


def test_chaos_gets_no_verdict():
    def iterated(step):
        return lambda x: lax.fori_loop(0, 2000, lambda _, y: step(y), x)

    f, g = iterated(lambda y: 3.9 * y * (1 - y)), iterated(lambda y: 3.9 * (y - y * y))
    report = arrayscope.compare(f, g, jnp.array([0.3, 0.41, 0.77]))
    assert (report.verdict, "sensitive" in report.reason) == ("unknown", True)


def smoothed(x, mode):
    padded = np.pad(x, 1, mode) if isinstance(x, np.ndarray) else jnp.pad(x, 1, mode)
    return padded[2:, 1:-1] + padded[:-2, 1:-1] + padded[1:-1, 2:] + padded[1:-1, :-2]


HOW = {
    "factor": (lambda x: x.sum(1), lambda x: np.sum(x, 1) / 4, "the other's times 4"),
    "offset": (lambda x: x + 1.25, lambda x: np.add(x, 1), "too large by 0.25"),
    "transpose": (lambda x: jnp.sin(x).T, np.sin, "the other's transposed"),
    "axis": (lambda x: x / x.max(0), lambda x: x / np.max(x, 1)[:, None], "along axis 0"),
    "edges": (lambda x: smoothed(x, "constant"), lambda x: smoothed(x, "edge"), "near the edges"),
    "row": (lambda x: jnp.sin(x).at[4].multiply(2), np.sin, "only in row 4"),
}


@pytest.mark.parametrize(
    "x", [X, pytest.param(normal(80, 70), marks=pytest.mark.long)], ids=["small", "large"]
)
@pytest.mark.parametrize(("f", "g", "words"), sampled(HOW.values(), every=2), ids=HOW)
def test_how_they_differ(f, g, words, x):
    assert words in arrayscope.compare(f, g, x).how


def test_a_reshape_that_should_have_been_a_transpose_is_the_cause():
    def f(x):
        heads = x.reshape(2, 6, 4)
        heads = jnp.tanh(heads)
        return heads @ heads.mT

    def g(x):
        heads = np.tanh(x).reshape(6, 2, 4)
        return np.einsum("qhd,khd->hqk", heads, heads)

    assert lines(arrayscope.compare(f, g, X))[0] == "heads = x.reshape(2, 6, 4)"


def test_a_mirrored_mask_is_the_cause():
    def f(x):
        allowed = jnp.triu(jnp.ones((6, 6), bool))
        scores = x @ x.T + x[:, 0]
        return jax.nn.softmax(jnp.where(allowed, scores, -1e9))

    def g(x):
        scores = np.where(np.tril(np.ones((6, 6), bool)), x @ x.T + x[:, 0], -np.inf)
        return np.exp(scores) / np.exp(scores).sum(1, keepdims=True)

    assert lines(arrayscope.compare(f, g, X))[0].startswith("allowed =")


def test_a_wrong_mask_is_the_cause_where_the_other_adds_its_mask():
    def f(x):
        scores = x @ x.T
        allowed = jnp.tril(jnp.ones((6, 6), bool), 1)
        return jnp.exp(jnp.where(allowed, scores, -1e9))

    def g(x):
        return np.exp(x @ x.T + np.triu(np.full((6, 6), -np.inf), 1))

    report = arrayscope.compare(f, g, X)
    assert lines(report)[0].startswith("allowed =")
    assert report.agreed.code == "x @ x.T"


def test_gradients_are_compared_only_when_asked_and_part_at_their_own_line():
    @jax.custom_jvp
    def squash(x):
        return jnp.tanh(x)

    @squash.defjvp
    def _(primals, tangents):
        return jnp.tanh(primals[0]), (1 - primals[0] ** 2) * tangents[0]

    def f(x):
        return jax.nn.softmax(squash(2 * x))

    def g(x):
        return jax.nn.softmax(jnp.tanh(2 * x))

    assert arrayscope.compare(f, g, X).verdict == "same"
    report = arrayscope.compare(f, g, X, gradients=True)
    assert (report.verdict, report.output) == ("different", "the gradient for x")
    assert "tangents[0]" in lines(report)[0]
    report = arrayscope.compare(layer_norm, layer_norm_by_rows, X, gradients=True)
    assert (report.verdict, "no gradients" in report.reason) == ("unknown", True)


def test_shapes_and_trees_that_differ_are_named():
    report = arrayscope.compare(lambda x: [x, x.sum(0)], lambda x: (x, np.sum(x, 1)), X)
    assert report.reason == "`result[1]` has the shape (8,) in `f` and (6,) in `g`."
    report = arrayscope.compare(lambda x: {"a": x, "b": x}, lambda x: {"a": x}, X)
    assert (report.verdict, "only `f` has `result['b']`" in report.reason) == ("different", True)
    assert "no array" in arrayscope.compare(jnp.sin, lambda x: None, X).reason


def test_an_error_gets_no_verdict_but_its_place():
    def g(x):
        return np.reshape(x, (5, 5))

    report = arrayscope.compare(jnp.sin, g, X)
    assert (report.verdict, lines(report)) == ("unknown", [None, "return np.reshape(x, (5, 5))"])
    assert report.reason.startswith("`g` raised ValueError: cannot reshape")
    with pytest.raises(AssertionError, match="cannot reshape"):
        report.assert_same()
    with pytest.raises(TypeError, match=r"g must be a function.*compare\(f, g, x\)"):
        arrayscope.compare(jnp.sin, X)


def test_random_draws():
    def noisy(key, x):
        return x + jax.random.normal(key, x.shape)

    def verdict(g):
        report = arrayscope.compare(noisy, g, jax.random.key(0), X)
        return report.verdict, "random numbers" in report.reason + report.how

    assert verdict(lambda key, x: jax.random.normal(key, x.shape) + x) == ("same", False)
    assert verdict(lambda key, x: noisy(jax.random.fold_in(key, 1), x)) == ("different", True)
    for seed in (None, 0):
        drawn = lambda _, x, seed=seed: x + np.random.default_rng(seed).normal(size=x.shape)  # noqa: E731
        assert verdict(drawn) == ("unknown", True)


def test_arguments_and_numpy_are_left_as_they_were():
    def g(x):
        x *= np.array(3)
        return x

    x, on_device, array = np.array(X), X + 0, np.array
    for given in (x, on_device):
        arrayscope.compare(jax.jit(lambda x: x * 2, donate_argnums=0), g, given)
        np.testing.assert_array_equal(given, X)
    assert np.array is array


def test_a_captured_array_that_a_function_updates_is_left_as_it_was():
    running = np.zeros((2, 8), np.float32)
    mean = running[1]

    def g(x):
        mean[:] = 0.9 * mean + 0.1 * x.mean(0)
        return np.asarray(x) - mean

    report = arrayscope.compare(lambda x: x - 0.1 * x.mean(0) + 1, g, X)
    assert "keeps a state" in report.reason
    assert not running.any()


def test_a_table_that_is_filled_on_first_use_still_works_afterwards():
    table, is_filled = np.zeros(8, np.float32), False

    def g(x):
        nonlocal is_filled
        if not is_filled:
            table[:], is_filled = np.arange(8), True
        return np.asarray(x) * table

    assert arrayscope.compare(lambda x: x * jnp.arange(8), g, X).verdict == "same"
    np.testing.assert_array_equal(g(X), X * np.arange(8))


@pytest.mark.parametrize("kind", ["array", "file"])
def test_a_captured_array_that_is_too_large_to_copy_refuses_writes(kind, monkeypatch, tmp_path):
    monkeypatch.setattr(variables, "_MOST_COPIED_BYTES", 16)
    data = np.zeros(99) if kind == "array" else np.memmap(tmp_path / "data", float, "w+", shape=99)
    part = data[:8]

    def g(x):
        part[:] += 1
        return np.asarray(x) + data[:8]

    assert "read-only" in arrayscope.compare(lambda x: x, g, X).reason
    assert not data.any()
    assert (data.flags.writeable, part.flags.writeable) == (True, True)


def test_a_model_is_left_as_it_was(nnx):
    model = nnx.BatchNorm(8, rngs=nnx.Rngs(0))
    report = arrayscope.compare(model, lambda x: (x - x.mean(0)) / np.sqrt(x.var(0) + 1e-5), X)
    report.assert_same()
    assert not model.mean[...].any()


def test_only_a_few_numbers_of_a_large_array_leave_the_device():
    x, before = normal(2000, 100), fetch.bytes_fetched()
    report = arrayscope.compare(layer_norm, lambda x: layer_norm(x, 1e-3), x)
    assert lines(report)[0].startswith("scale =")
    assert fetch.bytes_fetched() - before < x.nbytes / 4


def test_the_report_draws_and_keeps_code_as_text():
    def f(x):
        return jnp.sin(x) * len("<img src=x>")

    report = arrayscope.compare(f, lambda x: np.sin(x) * 3, X)
    page = report.to_html()
    assert page.startswith("<!doctype html>")
    assert "&lt;img src=x&gt;" in page
    assert "<img" not in page
    assert report._repr_html_().count("> parts here<") == 2
    assert json.loads(json.dumps(report.to_json()))["sides"][0]["at"]["line"] == report.line
