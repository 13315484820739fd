"""`arrayscope.explain` on one device, held against what JAX itself reports."""

import functools
import inspect
import itertools
import json
import linecache
import re

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

import arrayscope
from arrayscope.costs import passes
from arrayscope.costs.display import words
from arrayscope.costs.facts import Rates, Roofline
from tests.backends import cpu_only
from tests.tiers import sampled

WEIGHT_BYTES = 4 * 128 * 128


def f32(*shape):
    return jax.ShapeDtypeStruct(shape, "float32")


def reserved(compiled):
    stats = compiled.memory_analysis()
    held = stats.argument_size_in_bytes + stats.output_size_in_bytes + stats.temp_size_in_bytes
    return held - stats.alias_size_in_bytes


def code_at(located):
    return linecache.getline(located.file, located.line).strip()


def loss(params, x):
    hidden = jnp.tanh(x @ params["w"])
    return (hidden @ params["v"]).sum()


def step(params, x):
    grads = jax.grad(loss)(params, x)
    return jax.tree.map(lambda p, g: p - 0.1 * g, params, grads)


ARGUMENTS = {"w": f32(128, 128), "v": f32(128, 128)}, f32(2048, 128)


@pytest.fixture(scope="module")
def report():
    return arrayscope.explain(step, *ARGUMENTS)


def test_the_peak_and_what_donation_would_save_are_jax_s_own(report):
    plain, donating = (
        reserved(jax.jit(step, donate_argnums=which).lower(*ARGUMENTS).compile())
        for which in ((), 0)
    )
    assert report.peak_bytes == plain
    assert (report.donation.could_donate, report.donation.saved_bytes) == (("params",), 0)
    assert report.donation.could_save_bytes == plain - donating
    donated = arrayscope.explain(step, *ARGUMENTS, donate_argnames="params")
    assert (donated.peak_bytes, donated.memory.donated_bytes) == (donating, 2 * WEIGHT_BYTES)
    assert (donated.donation.saved_bytes, donated.donation.could_donate) == (plain - donating, ())


def scanning(w, x):
    def run(w):
        return jax.lax.scan(lambda y, _: (jnp.sin(y @ w), None), x, length=20)[0].sum()

    return jax.grad(run)(w)


@pytest.mark.parametrize("looping", [False, True])
@cpu_only
def test_buffers_that_are_needed_together_lie_apart_and_fill_the_peak(report, looping):
    if looping:
        report = arrayscope.explain(scanning, f32(128, 128), f32(256, 128))
        assert {kernel.runs for kernel in report.kernels} == {1, 20}
        assert report.buffers[0].shape == "f32[20,256,128]"
    held = sorted((b.offset, b.offset + b.bytes) for b in report.buffers if b.at_peak)
    assert all(one[1] <= other[0] for one, other in itertools.pairwise(held))
    assert 0.85 < sum(stop - start for start, stop in held) / report.peak_bytes <= 1
    assert 0.99 < max(b.offset + b.bytes for b in report.buffers) / report.peak_bytes <= 1


def test_the_largest_buffers_lead_to_their_lines(report):
    assert [b.bytes for b in report.buffers] == sorted(b.bytes for b in report.buffers)[::-1]
    largest = [buffer for buffer in report.buffers if buffer.bytes == 4 * 2048 * 128]
    assert "x" in [buffer.name for buffer in largest if buffer.role == "argument"]
    assert 'hidden = jnp.tanh(x @ params["w"])' in [code_at(b) for b in largest if b.line]
    assert {kernel.function for kernel in report.kernels} == {"loss", "step"}


def test_nothing_is_run_allocated_deleted_or_configured():
    calls, settings, x = [], dict(jax.config.values), jnp.ones(8)

    @functools.partial(jax.jit, donate_argnums=(0, 1), static_argnames="scale")
    def update(x, huge, scale):
        jax.debug.callback(calls.append, x)
        return x * len(scale), huge + 1

    report = arrayscope.explain(functools.partial(update, scale="ab"), x, f32(2**20, 2**20))
    assert report.donation.donated == ("x", "huge")
    assert report.donation.saved_bytes == pytest.approx(2**42, rel=1e-6)
    assert "4 TiB" in report.to_html()
    assert (calls, x.is_deleted(), jax.config.values) == ([], False, settings)


def test_leaves_that_are_no_arrays_stay_as_they_are():
    model = {"w": np.ones((4, 4), "f"), "activation": jnp.tanh, "name": "dense"}
    report = arrayscope.explain(lambda m, x, n: m["activation"](x @ m["w"]) * n, model, f32(4), n=2)
    assert {b.name for b in report.buffers if b.role == "argument"} == {"m['w']", "x", "n"}


def test_a_python_number_is_static_only_where_its_value_is_needed():
    sliced = arrayscope.explain(lambda x, rows, twice: x[: rows * (1 + twice)], f32(8, 4), 3, True)
    assert sliced.compiled.out_info.shape == (6, 4)
    scaled = arrayscope.explain(lambda x, factor: x * factor, f32(8, 4), 3)
    assert scaled.peak_bytes == 2 * 128 + 4
    with pytest.raises(jax.errors.TracerBoolConversionError):
        arrayscope.explain(lambda x, rows: x[:rows] if x[0, 0] else x, f32(8, 4), 3)


def test_a_numpy_number_can_be_a_size():
    report = arrayscope.explain(lambda x, rows: x[:rows], f32(8, 4), np.int64(3))
    assert report.compiled.out_info.shape == (3, 4)


def test_a_jitted_method_keeps_its_self_and_its_donation():
    class Trainer:
        @functools.partial(jax.jit, static_argnums=0, donate_argnums=1)
        def step(self, weights):
            return weights * 2

    assert arrayscope.explain(Trainer().step, f32(8, 4)).peak_bytes == 128
    assert arrayscope.audit(Trainer().step, np.ones(3), formats="float32")["float32"].error == 0


def test_a_step_that_updates_in_place_costs_what_it_does_under_flax_s_own_jit(nnx):
    model = nnx.Linear(16, 16, rngs=nnx.Rngs(0))
    optimizer = nnx.Optimizer(model, optax.adam(0.1), wrt=nnx.Param)

    def step(model, optimizer, x):
        loss, slopes = nnx.value_and_grad(lambda model: model(x).sum())(model)
        optimizer.update(model, slopes)
        return loss

    args = model, optimizer, f32(4, 16)
    plain, jitted = (arrayscope.explain(f, *args) for f in (step, nnx.jit(step)))
    assert plain.peak_bytes == jitted.peak_bytes > 6 * model.kernel[...].nbytes


def test_a_function_that_writes_to_a_ref_has_its_peak_and_no_word_on_donation():
    def accumulate(total, x):
        total[...] += x

    total = jax.new_ref(jnp.zeros(8))
    report = arrayscope.explain(accumulate, total, jnp.ones(8))
    assert report.peak_bytes == reserved(report.compiled) > 0
    assert ("cannot be told" in repr(report), total[0]) == (True, 0)


def test_a_result_in_place_of_the_function_is_named():
    with pytest.raises(TypeError, match=r"not explain\(f\(x\)\)"):
        arrayscope.explain(np.ones(3))


def test_a_function_that_computes_nothing_is_still_drawn():
    assert "Peak memory: 0 B" in arrayscope.explain(lambda: None).to_html()


def test_what_a_library_computes_is_put_on_the_line_that_called_it():
    library = {"jnp": jnp}
    chain = "".join(f"def f{n}(x):\n    return f{n + 1}(x)\n" for n in range(15))
    source = f"{chain}def f15(x):\n    return jnp.sort(x)"
    exec(compile(source, "/site-packages/deep.py", "exec"), library)
    adam = optax.adam(0.1)

    def train(x, state):
        ordered = library["f0"](x * 2)
        return adam.update(ordered, state)

    report = arrayscope.explain(train, f32(64), jax.eval_shape(adam.init, f32(64)))
    lines = {op: code_at(kernel) for kernel in report.kernels for op in kernel.operations}
    assert lines["sort"] == 'ordered = library["f0"](x * 2)'
    assert lines["sqrt"] == "return adam.update(ordered, state)"


def test_each_boundary_names_what_stands_there():
    def f(x):
        product = x @ x
        ordered = jnp.sort(jnp.sin(product))
        factor = jnp.linalg.cholesky(ordered)
        total = factor.sum(0)
        return jnp.argmax(ordered * total, 0)

    found = {
        (code_at(kernel).split()[0], reason)
        for kernel in arrayscope.explain(f, f32(16, 16)).boundaries
        for reason in kernel.reasons
        if reason not in kernel.ahead
    }
    assert found >= {("product", "product"), ("factor", "library call"), ("total", "reduction")}
    assert found >= {("ordered", "sort or scatter"), ("ordered", "several consumers")}
    assert ("total", "product") not in found


def test_a_barrier_is_named_wherever_a_kernel_ends_at_it():
    def f(x):
        soft = jax.lax.optimization_barrier(jnp.sin(x) * 2)
        hard = jax.lax.optimization_barrier(jnp.sort(soft + 1))
        return jnp.sort(hard * 3)

    found = arrayscope.explain(f, f32(64)).boundaries
    assert len(found) >= 3
    for kernel in found:
        is_barred = kernel.operations[-1] in ("multiply", "sort") and "return" not in code_at(
            kernel
        )
        assert ("barrier" in kernel.reasons) == is_barred


def test_the_passes_end_in_the_real_program_and_one_of_them_fused():
    report = arrayscope.explain(lambda x: jnp.sin(x * 2 + 1), f32(64))
    first, *later = report.passes
    (fusing,) = (each for each in later if each.fused)
    assert (first.name, first.kernels > 1) == (passes.FIRST, True)
    assert fusing.kernels == later[-1].kernels == len(report.kernels) == 1
    assert re.search(r"^-.* sine\(.*^\+.* fusion\(", fusing.change, re.DOTALL | re.MULTILINE)
    assert all(each.change for each in later)


@pytest.mark.parametrize(("side", "bound"), [(6, "memory"), (600, "arithmetic")])
def test_a_product_s_operations_per_byte_grow_with_its_side(side, bound):
    found = arrayscope.explain(jnp.matmul, f32(side, side), f32(side, side)).roofline
    assert found.intensity == pytest.approx(2 * side**3 / (3 * 4 * side**2))
    assert min(found.rates.bytes_per_second, found.rates.flops_per_second) > 1e6
    on_known_rates = Roofline(found.flops, found.bytes_accessed, Rates("cpu", 1e10, 1e11))
    assert words.roofline(on_known_rates).answer.endswith(f"bound by {bound}")


def test_it_prints_draws_and_exports(report):
    quoted = inspect.getsourcelines(loss)[0][1].strip()
    assert quoted in repr(report)
    drawing = report._repr_html_()
    assert drawing.count('type="radio"') == len(report.passes)
    assert not re.search("<script|https?:", drawing)
    assert json.loads(json.dumps(report.to_json()))["peak_bytes"] == report.peak_bytes


def scanned_products(x):
    return jax.lax.scan(lambda y, _: (y @ x, None), x, length=10)[0]


def convolved(x):
    return jax.lax.conv(
        x.reshape(1, 16, 64, 64), jnp.tile(x[:3, :3], (8, 16, 1, 1)), (1, 1), "SAME"
    )


@pytest.mark.parametrize(
    ("function", "flops"),
    [
        (scanned_products, 10 * 2 * 256**3),
        (convolved, 2 * 8 * 64 * 64 * 16 * 9),
        (jnp.linalg.cholesky, 256**3 / 3),
        (jnp.fft.fft, 5 * 256**2 * 8),
    ],
)
@cpu_only
def test_operations_are_counted_through_loops_and_library_routines(function, flops):
    kernels = arrayscope.explain(function, f32(256, 256)).kernels
    assert Roofline.of(kernels, Rates("cpu", 1, 1)).flops == pytest.approx(flops, rel=0.1)


def test_a_loop_that_fills_a_buffer_moves_only_the_rows_that_it_touches():
    kernels = arrayscope.explain(lambda x: jax.lax.map(jnp.sin, x), f32(512, 512)).kernels
    assert 2 <= Roofline.of(kernels, Rates("cpu", 1, 1)).bytes_accessed / (4 * 512**2) <= 8


def test_a_routine_whose_arithmetic_is_unknown_is_not_called_bound_by_memory():
    kernels = arrayscope.explain(jnp.linalg.eigh, f32(256, 256)).kernels
    found = Roofline.of(kernels, Rates("cpu", 1e10, 1e11))
    assert (found.bound, len(found.uncounted)) == (None, 1)
    assert words.roofline(found).answer.endswith("is not known")


def test_the_rate_is_that_of_the_dtype_in_use():
    with jax.enable_x64(True):
        report = arrayscope.explain(jnp.matmul, *[jax.ShapeDtypeStruct((8, 8), "float64")] * 2)
    assert report.roofline.rates.dtype == "float64"


@pytest.mark.parametrize("wrapped", [lambda f: f, jax.jit])
def test_a_captured_model_is_in_the_peak_once(wrapped):
    weights = jnp.arange(128.0 * 128).reshape(128, 128)
    layer = wrapped(lambda x: x @ weights)
    captured = arrayscope.explain(lambda x: layer(layer(x)), f32(4, 128))
    passed = arrayscope.explain(lambda w, x: x @ w @ w, weights, f32(4, 128))
    assert captured.peak_bytes == passed.peak_bytes > WEIGHT_BYTES
    assert (captured.buffers[0].role, captured.buffers[0].bytes) == ("captured", WEIGHT_BYTES)
    assert captured.donation.peak_bytes == captured.peak_bytes
    assert "64 KiB  captured" in repr(captured)


@cpu_only
def test_donation_is_compared_under_one_set_of_compiler_options():
    def f(x):
        return jnp.sin(x) * jnp.cos(x) + jnp.tanh(x) * jnp.exp(x)

    def saved(**options):
        plain, donating = (
            reserved(jax.jit(f, donate_argnums=which, **options).lower(f32(4096)).compile())
            for which in ((), 0)
        )
        return plain - donating

    unfused = {"compiler_options": {"xla_disable_hlo_passes": "fusion"}}
    given = arrayscope.explain(f, f32(4096), **unfused)
    assert given.donation.could_save_bytes == saved(**unfused)
    assert "compiler options" not in repr(given)
    hidden = arrayscope.explain(jax.jit(f, **unfused), f32(4096))
    assert hidden.donation.could_save_bytes == saved()
    assert "without its own compiler options" in repr(hidden)
    assert not arrayscope.explain(jax.jit(f), f32(4096)).donation.under_default_options


WAYS_TO_A_MODEL = {
    "itself": lambda model, jitted: model,
    "method": lambda model, jitted: model.__call__,
    "partial": lambda model, jitted: functools.partial(jitted, model),
    "a helper's": lambda model, jitted: lambda x, helper=lambda x: jitted(model, x): helper(x),
    "in a dict": lambda model, jitted: lambda x, held={"m": model}: jitted(held["m"], x),
}


@pytest.mark.parametrize("way", sampled(WAYS_TO_A_MODEL, every=3))
def test_a_model_stays_as_it_was_however_it_is_reached_and_also_after_an_error(nnx, way):
    model, x = nnx.Dropout(0.3, rngs=nnx.Rngs(0)), np.ones(16, np.float32)
    function = WAYS_TO_A_MODEL[way](model, nnx.jit(lambda model, x: model(x)))
    assert arrayscope.explain(function, x).peak_bytes >= 2 * x.nbytes
    with pytest.raises(ZeroDivisionError):
        arrayscope.explain(lambda x: function(x) + 1 / 0, x)
    assert model.rngs.count[...] == 0
    assert model(x).shape == x.shape
