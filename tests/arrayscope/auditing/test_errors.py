"""`.error` and `.findings`, for the functions and arguments that people bring."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

import arrayscope
from tests.arrayscope.auditing import by_hand
from tests.arrayscope.auditing.by_hand import X, found, line_of
from tests.tiers import sampled


@jax.custom_vjp
def doubled(x):
    return 2.1 * x


doubled.defvjp(lambda x: (2.1 * x, None), lambda _, slope: (2.1 * slope,))


def layer(params, x):
    hidden = jax.checkpoint(jnp.tanh)(x @ params["w"] + 0.1)
    return (doubled(hidden) ** 2).mean()


def loops(x):
    total, _ = lax.scan(lambda total, row: (total * 0.9 + row, None), x[0], x)
    return lax.cond(x[0, 0] > 0, jnp.sin, jnp.cos, lax.fori_loop(0, 3, lambda _, t: t / 3, total))


def tempts_the_compiler(x):
    """Under jit it keeps float32 between steps, fuses the products, and folds the constants."""
    return x * x - (x * 1.01) * x, (x + 100) - 100, jnp.log(jnp.exp(x / 64))


def mixed_on_purpose(x):
    return (x.astype(jnp.result_type(x, jnp.float32)) * 1.1 + 1000).sum() - 64000


@pytest.mark.parametrize(
    ("function", "args", "formats"),
    sampled(
        [
            (jax.grad(layer), ({"w": X / 3}, X), ["bfloat16"]),
            (loops, (X,), ["float16"]),
            (tempts_the_compiler, (X,), ["float32", "bfloat16", "float16"]),
            (mixed_on_purpose, (X,), ["bfloat16"]),
            (lambda x: x * x, (X,), ["float8_e4m3fn"]),
        ],
        every=2,
    ),
)
def test_the_error_is_what_casting_by_hand_gives(function, args, formats):
    # A jit inside the function cannot be taken off, so this is the compiled way of running it.
    report = arrayscope.audit(lambda *args: jax.jit(function)(*args), *args, formats=formats)
    for name in formats:
        with jax.disable_jit(function is loops):
            expected = by_hand.error(function, args, name)
        assert report[name].error == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("wrap", [lambda function: function, jax.jit])
def test_a_short_function_agrees_to_the_last_bit_even_where_it_cancels(wrap):
    def variance(x):
        return jnp.mean(x * x) - jnp.mean(x) ** 2

    x = np.random.default_rng(0).normal(100, 1, 1000)
    report = arrayscope.audit(wrap(variance), x, formats="float32")["float32"]
    assert report.error == pytest.approx(by_hand.error(variance, (x,), "float32"), rel=1e-6)


def test_captured_arrays_stay_as_they_are_unless_everything_is_cast():
    weights = jnp.asarray(300 * X)

    def scaled(x):
        return x * weights * weights

    as_written = arrayscope.audit(scaled, X, formats="float16")["float16"]
    assert as_written.error < 1e-3
    assert "wider than float16" in as_written.notes[0]
    everything = arrayscope.audit(scaled, X, formats="float16", cast="everything")["float16"]
    assert found(everything) == [("overflow", line_of(scaled, "return"))]


def test_linear_algebra_borrows_float32_and_says_so():
    matrix = X @ X.T + np.eye(8, dtype=np.float32)
    report = arrayscope.audit(lambda a: jnp.linalg.inv(a), matrix, formats="bfloat16")["bfloat16"]
    rounded = np.linalg.inv(matrix.astype(jnp.bfloat16).astype(np.float64)).astype(jnp.bfloat16)
    exact = np.linalg.inv(matrix.astype(np.float64))
    expected = by_hand.distance([rounded.astype(np.float64)], [exact])
    assert report.error == pytest.approx(expected, rel=0.05)
    assert "no bfloat16 kernel for `inv`" in report.notes[-1]


def test_a_loop_that_would_never_end_is_stopped():
    def count(x):
        return lax.while_loop(lambda x: x < 300, lambda x: x + 1, x)

    report = arrayscope.audit(count, 0.0, formats=["bfloat16", "float16"])
    assert (report["bfloat16"].error, report["float16"].error) == (math.inf, 0)
    assert found(report["bfloat16"]) == [("lost-digits", line_of(count, "while_loop"))]


def test_the_models_round_only_the_operands_of_products_that_allow_it():
    def products(a, b):
        return a @ b, jnp.dot(a, b, precision="high"), jnp.dot(a, b, precision="highest"), a * b

    report = arrayscope.audit(products, X, X.T, formats=["tf32", "tpu"])
    exact = [X.astype(np.float64) @ X.T.astype(np.float64)]
    # float16 has the ten mantissa bits of TF32.
    for name, dtype in {"tf32": jnp.float16, "tpu": jnp.bfloat16}.items():
        real = jnp.dot(X.astype(dtype), X.T.astype(dtype), preferred_element_type=jnp.float32)
        default, high, highest, elementwise = (output.error for output in report[name].outputs)
        assert default == pytest.approx(by_hand.distance([np.asarray(real)], exact), rel=0.01)
        assert high == default if name == "tf32" else highest < high < default / 100
        assert max(highest, elementwise) < 2e-7
        assert report[name].is_model
        assert {"tf32": "NVIDIA H100", "tpu": "not checked on a real TPU"}[name] in report[
            name
        ].notes[0]


def principal_components(x):
    _, vectors = jnp.linalg.eigh(x.T @ x)
    return x @ vectors[:, -2:], vectors[:, -1], jnp.linalg.svd(x)[2][:2]


def test_the_sign_of_an_eigenvector_is_no_error():
    for seed in range(4):
        x = np.random.default_rng(seed).normal(size=(8, 8)) * np.geomspace(1, 200, 8)
        report = arrayscope.audit(principal_components, x, formats=["float32", "bfloat16"])
        assert report["float32"].error < 1e-5
        assert report["bfloat16"].error < 0.05
        assert report["bfloat16"].findings == []
        assert any("`eigh` at line" in note for note in report["float32"].notes)
        assert report.keep_in_float32("bfloat16", tolerance=0.05).lines == []


def test_a_sign_that_rounding_flips_is_an_error_beside_eigenvalues():
    def shifted(x):
        return jnp.linalg.eigvalsh(x @ x.T).sum() * jnp.sign((x[0] * 0 + 1 + 1e-3) - 1 - 5e-4)

    assert arrayscope.audit(shifted, X, formats="bfloat16")["bfloat16"].error > 1.9


@pytest.mark.parametrize(
    "fit", [lambda a, b: jnp.linalg.lstsq(a, b)[0], lambda a, b: jnp.linalg.pinv(a) @ b]
)
def test_a_call_that_borrows_float32_also_gets_its_cut_off(fit):
    a = np.random.default_rng(0).normal(size=(200, 3))
    assert arrayscope.audit(fit, a, a.sum(1), formats="bfloat16")["bfloat16"].error < 0.01


def test_a_bitcast_is_given_the_dtype_it_was_written_for():
    def truncated(x):
        bits = lax.bitcast_convert_type(x, jnp.int32) & ~0xF
        return lax.bitcast_convert_type(bits, jnp.float32).sum()

    assert arrayscope.audit(truncated, abs(X), formats="float32")["float32"].error < 1e-6


def test_complex_results_are_said_to_stay_wide():
    (note,) = arrayscope.audit(lambda z: z * z, X + 1j, formats="bfloat16")["bfloat16"].notes
    assert note.startswith("JAX has no complex bfloat16")
