"""`.error` and `.findings`, for the functions and arguments that people bring."""

import itertools
import math
import random
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental import checkify

import arrayscope
from arrayscope.auditing import remarks
from tests.arrayscope.auditing import by_hand
from tests.arrayscope.auditing.by_hand import X, found, line_of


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
    [
        (jax.grad(layer), ({"w": X / 3}, X), ["bfloat16"]),
        (loops, (X,), ["float16"]),
        (tempts_the_compiler, (X,), ["float32", "bfloat16", "float16"]),
        (mixed_on_purpose, (X,), ["bfloat16"]),
        (lambda x: x * x, (X,), ["float8_e4m3fn"]),
    ],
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


def test_any_argument_or_result_and_nothing_is_disturbed(capsys):
    @partial(jax.jit, static_argnums=2, static_argnames="train", donate_argnums=(0, 1))
    def noisy(x, rows, rate, *, key, train):
        jax.debug.print("running")
        noise = jax.random.normal(key, x.shape, x.dtype) if train and rate > 0 else 0
        return {"y": x[rows] + noise, "zero": 0 * x, "nan": jnp.log(x), "rows": rows, "key": key}

    x, rows, settings = jnp.asarray(X), jnp.arange(8), dict(jax.config.values)
    with jax.debug_nans(True):
        report = arrayscope.audit(
            noisy, x, rows, 0.5, key=jax.random.key(0), train=True, formats=["bfloat16"]
        )["bfloat16"]
    errors = {output.name: output.error for output in report.outputs}
    assert errors.pop("result['zero']") == errors.pop("result['rows']") == 0
    assert list(errors) == ["result['nan']", "result['y']"]
    assert all(1e-4 < error < 1e-2 for error in errors.values())
    assert "nan in float64 too" in " ".join(report.notes)
    assert np.array_equal(x, X)
    assert not rows.is_deleted()
    assert dict(jax.config.values) == settings
    assert capsys.readouterr().out == ""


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


def test_a_sharded_argument_stays_sharded():
    mesh, rows = jax.make_mesh((1,), ("rows",)), jax.P("rows")
    squares = jax.shard_map(lambda x: x * x, mesh=mesh, in_specs=rows, out_specs=rows)
    x = jax.device_put(X, jax.NamedSharding(mesh, rows))
    report = arrayscope.audit(squares, x, formats="bfloat16")["bfloat16"]
    assert report.error == pytest.approx(by_hand.error(jnp.square, (X,), "bfloat16"))


def test_a_function_that_only_works_in_float32_is_retyped():
    def total(xs):
        return lax.scan(lambda t, x: (t + x.astype(jnp.float32), None), xs[0], xs)[0]

    report = arrayscope.audit(total, np.ones(511, np.float32), formats="bfloat16")["bfloat16"]
    assert report.error == 0.5
    assert found(report) == [("absorbed-addend", line_of(total, "scan"))]
    assert "TypeError" in report.notes[0]


def test_a_loop_that_would_never_end_is_stopped():
    def count(x):
        return lax.while_loop(lambda x: x < 300, lambda x: x + 1, x)

    report = arrayscope.audit(count, 0.0, formats=["bfloat16", "float16"])
    assert (report["bfloat16"].error, report["float16"].error) == (math.inf, 0)
    assert found(report["bfloat16"]) == [("lost-digits", line_of(count, "while_loop"))]


def test_a_function_that_branches_in_python_runs_eagerly():
    def branching(x):
        if x[0, 0] > 0:
            x = x * 300
        return x * x

    report = arrayscope.audit(branching, X, formats=["bfloat16", "float16", "tpu"])
    assert report["bfloat16"].error == pytest.approx(by_hand.error(branching, (X,), "bfloat16"))
    assert found(report["float16"]) == [("overflow", line_of(branching, "x * x"))]
    assert math.isnan(report["tpu"].error)
    with pytest.raises(ValueError, match="cannot be traced"):
        report.keep_in_float32("float16")


def logged(x):
    loss = (x * x).mean()
    print(f"loss {loss:.3f}")
    return loss


@pytest.mark.parametrize(
    "function",
    [logged, lambda x: (x * 1.1).block_until_ready(), lambda x: x[: jnp.argmax(x[:, 0]) + 1] * 1.1],
    ids=["formatted", "blocking", "sliced"],
)
def test_whatever_stops_tracing_the_function_runs_eagerly_and_the_line_is_named(function):
    report = arrayscope.audit(function, X, formats="bfloat16")["bfloat16"]
    assert report.error == pytest.approx(by_hand.error(function, (X,), "bfloat16"))
    line = function.__code__.co_firstlineno + 2 * (function is logged)
    assert f"Error at line {line}), so it ran eagerly" in report.notes[0]


def test_a_fault_in_the_function_is_raised_once():
    with pytest.raises(TypeError, match="contracting dimensions") as raised:
        arrayscope.audit(lambda x: x @ jnp.ones(3), X)
    assert raised.value.__context__ is None
    with pytest.raises(ValueError, match="jit cannot trace it"):
        arrayscope.audit(jnp.abs, 0.5, formats="float32").beside(lambda x: max(x, -x))


def test_a_function_that_only_works_in_its_arguments_dtype_is_retyped():
    x = jnp.asarray(X, jnp.bfloat16)
    report = arrayscope.audit(lambda y: lax.mul(y, x), x)
    for name, dtype in {"bfloat16": jnp.bfloat16, "float16": jnp.float16}.items():
        got = np.asarray(x.astype(dtype) * x.astype(dtype), float)
        expected = by_hand.distance([got], [np.asarray(x, float) ** 2])
        assert report[name].error == pytest.approx(expected)
    assert remarks.only_works_in(x.dtype) in report["float32"].notes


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
        assert "Neither was checked on a real GPU" in report[name].notes[0]


@pytest.mark.parametrize(
    ("args", "options", "kind", "message"),
    [
        ((jnp.sin, X), {"formats": ["bfloat61"]}, ValueError, "Did you mean 'bfloat16'"),
        ((jnp.sin, X), {"formats": [jnp.int8]}, ValueError, "'int8'. Choose from float64"),
        ((jnp.sin, X), {"formats": [None]}, ValueError, "'None'"),
        ((jnp.sin, X), {"formats": []}, ValueError, "at least one"),
        ((jnp.sin, X), {"tolerance": 0}, ValueError, "above 0"),
        ((jnp.sin, X), {"cast": "all"}, ValueError, '"arguments" or "everything"'),
        ((X,), {}, TypeError, "must be a function"),
        ((jnp.sin, jax.ShapeDtypeStruct((2,), "float32")), {}, TypeError, "numbers in them"),
        ((lambda x: None, X), {}, ValueError, "returns no array"),
        ((lambda x: x @ x[:3], X), {}, TypeError, "dot_general"),
    ],
)
def test_bad_input_is_refused_with_its_cause(args, options, kind, message):
    with pytest.raises(kind, match=message):
        arrayscope.audit(*args, **options)


@pytest.mark.parametrize("inner", [lambda function: function, jax.jit])
@pytest.mark.parametrize("needs_values", [False, True])
def test_captured_numpy_arrays_work_and_leave_the_function_working(inner, needs_values):
    weights, order = np.linspace(0.3, 1, 8), np.arange(8)[::-1].copy()
    product = inner(lambda x: (x * weights)[order] @ weights)

    def function(x):
        return x if needs_values and x.sum() < 0 else product(x)

    report = arrayscope.audit(function, abs(X), formats=["float32", "bfloat16"])
    assert report["float32"].error < 1e-6
    assert 1e-4 < report["bfloat16"].error < 1e-2
    assert function(jnp.asarray(abs(X))).dtype == jnp.float32


@pytest.mark.parametrize("setting", [jax.disable_jit, partial(jax.transfer_guard, "disallow")])
def test_debugging_settings_change_nothing(setting):
    x = jnp.asarray(X)

    def figures():
        report = arrayscope.audit(loops, x, formats="float16")
        return report["float16"].error, arrayscope.explain(loops, x).peak_bytes

    with setting():
        debugged = figures()
    assert debugged == figures()


def test_a_number_that_has_no_float64_run_is_said_to_be_left_out():
    def noisy(x):
        total = (x + jax.random.normal(jax.random.key(0), dtype=x.dtype)).sum()
        return total, float(total)

    report = arrayscope.audit(noisy, X, formats="float16")["float16"]
    assert [output.name for output in report.outputs] == ["result[0]"]
    assert any(note.startswith("`result[1]` is not compared") for note in report.notes)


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


@jax.jit
def scaled_at_random(x):
    return x * random.random()


def checked(x):
    checkify.check(x.sum() < 1e3, "too large")
    return x * x


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x + np.random.normal(size=8).astype(np.float32),
        lambda x: x + jax.random.normal(jax.random.key(random.getrandbits(30)), (8,)),
        lambda x: scaled_at_random(x) + 1,
        lambda x: x + random.random() if x.sum() < 1e3 else x,
        checkify.checkify(checked),
    ],
    ids=["numpy", "new-key", "inner-jit", "eager", "checkify"],
)
def test_numbers_that_change_from_call_to_call_are_no_error(function):
    assert arrayscope.audit(function, abs(X), formats="float32")["float32"].error < 1e-6


def test_only_such_a_function_gets_a_note():
    key, counter = jax.random.key(0), itertools.count(1)

    def steady(x):
        return jnp.where(x > 9, jnp.nan, x @ (x + jax.random.normal(key, (8,)) + np.arange(8.0)))

    def notes(function):
        return arrayscope.audit(function, X, formats="float32")["float32"].notes

    assert notes(steady) == []
    assert notes(lambda x: x * next(counter)) == [remarks.NOT_REPEATABLE]
