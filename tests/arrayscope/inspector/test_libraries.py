"""Real projects: several files, and models from Flax, Optax, Equinox and Diffrax."""

import runpy
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from arrayscope.inspector.watching import Watch
from tests.arrayscope.inspector.inspecting import assert_no_fault, marked_line, places

PROJECTS = Path(__file__).parents[2] / "data" / "projects"


def run(script, monkeypatch):
    monkeypatch.chdir(script.parent)
    monkeypatch.syspath_prepend(script.parent)
    monkeypatch.setattr(sys, "argv", [script.name])
    with Watch() as watch:
        runpy.run_path(str(script), run_name="__main__")
    for module in ("data", "model"):
        sys.modules.pop(module, None)
    return assert_no_fault(watch.report())


def test_a_nan_at_a_step_that_is_not_sampled_is_traced_into_another_file(monkeypatch):
    report = run(PROJECTS / "late-nan" / "train.py", monkeypatch)
    (finding,) = report.findings
    assert (finding.kind, Path(finding.file).name) == ("invalid-operation", "model.py")
    assert (finding.line, finding.step) == (23, 38)
    assert finding.way[0].value.startswith("log(-0.")
    (compared,) = report.compared
    assert (compared.function, compared.calls) == ("train_step", 60)
    assert 38 in compared.steps
    assert 37 not in compared.steps


def test_an_nnx_loop_is_watched_to_its_end(nnx, monkeypatch):
    report = run(PROJECTS / "nnx_loop.py", monkeypatch)
    assert (places(report), report.complete) == ([("overflow", 24)], True)


def test_a_linen_layer_that_widens_is_blamed_on_the_line_that_calls_it(monkeypatch, tmp_path):
    faulty = PROJECTS / "linen_upcast.py"
    assert places(run(faulty, monkeypatch)) == [("half-upcast", 7)]
    fixed = faulty.read_text().replace("Norm()", "Norm(dtype=x.dtype)")
    (tmp_path / "fixed.py").write_text(fixed.replace("Dense(8)", "Dense(8, dtype=x.dtype)"))
    assert run(tmp_path / "fixed.py", monkeypatch).findings == ()


def test_an_nnx_model_can_change_before_in_and_after_a_watch(nnx):
    before = nnx.Variable(jnp.zeros(()))
    with Watch():
        before[...] += 1
        inside = nnx.Variable(jnp.zeros(()))
    inside[...] += 1
    assert (before[...], inside[...]) == (1, 1)


def test_a_nan_inside_optax_points_at_the_call():
    import optax

    adam, weights = optax.adam(0.1, eps=0), {"w": jnp.ones(2)}
    with Watch() as watch:
        updates, _ = adam.update({"w": jnp.array([0.0, 1.0])}, adam.init(weights))  # here
        watch.stop(updates)
    (finding,) = assert_no_fault(watch.report()).findings
    assert (finding.kind, finding.line) == ("invalid-operation", marked_line("here"))
    assert (finding.file, finding.path) == (__file__, "['w']")


def test_a_leaf_of_an_equinox_model_is_named():
    import equinox as eqx

    class Model(eqx.Module):
        scale: jax.Array
        centre: jax.Array

    @eqx.filter_jit
    @eqx.filter_grad
    def gradient(model):
        return model.scale**2 + jnp.linalg.norm(model.centre)  # norm

    with Watch() as watch:
        watch.stop(gradient(Model(jnp.ones(()), jnp.zeros(2))))
    (finding,) = assert_no_fault(watch.report()).findings
    assert (finding.kind, finding.line) == ("nan-gradient", marked_line("norm"))
    assert finding.path == ".centre"


@pytest.mark.long
def test_a_diffrax_solution_is_clean_until_its_field_leaves_its_range():
    import diffrax

    def field(t, level, args):
        return -jnp.sqrt(level)  # root

    def drain(until):
        term, saved = diffrax.ODETerm(field), diffrax.SaveAt(steps=True)
        bounds = jnp.float32(0), jnp.float32(until), jnp.float32(0.25)
        with Watch() as watch:
            solution = diffrax.diffeqsolve(
                term, diffrax.Heun(), *bounds, jnp.ones(()), saveat=saved, max_steps=16
            )
            watch.stop(solution.ys)
        assert np.isinf(solution.ys[-1])
        return assert_no_fault(watch.report())

    assert drain(1).findings == ()
    assert places(drain(3)) == [("invalid-operation", marked_line("root"))]


@pytest.mark.long
def test_an_inf_in_a_derivative_that_a_library_throws_away_is_no_finding():
    from numpyro import distributions

    points = jnp.linspace(-1, 1, 25)

    def density(length):
        covariance = jnp.exp(-0.5 * ((points[:, None] - points) / length) ** 2) + 8 * jnp.eye(25)
        normal = distributions.MultivariateNormal(0.0, covariance, validate_args=True)
        return normal.log_prob(points)

    with Watch() as watch:
        for length in np.linspace(2, 3, 5):
            assert np.isfinite(jax.grad(density)(length).item())
    assert assert_no_fault(watch.report()).findings == ()


@pytest.mark.long
def test_a_samplers_chaotic_path_is_no_finding():
    import numpyro
    from numpyro import distributions, infer

    def model():
        centre = numpyro.sample("centre", distributions.Normal(0.0, 10.0))
        width = numpyro.sample("width", distributions.LogNormal(0.0, 2.0))
        seen = jnp.array([9.9, 10.1, 10.0, 9.8, 10.2, 10.05])
        numpyro.sample("seen", distributions.Normal(centre, width), obs=seen)

    with Watch() as watch:
        run = infer.MCMC(infer.NUTS(model), num_warmup=300, num_samples=150, progress_bar=False)
        run.run(jax.random.key(2))
        assert abs(run.get_samples()["centre"].mean().item() - 10) < 0.1
    assert assert_no_fault(watch.report()).findings == ()


@pytest.mark.long
def test_a_proposal_that_a_sampler_cannot_accept_is_no_underflow():
    from numpyro import infer

    # One leapfrog step of this size raises the energy by some hundreds.
    kernel = infer.NUTS(potential_fn=lambda x: (x**2).sum() / 2, step_size=3.0)
    with Watch() as watch:
        run = infer.MCMC(kernel, num_warmup=3, num_samples=3)
        run.run(jax.random.key(0), init_params=jnp.full(2, 3.0))
    assert assert_no_fault(watch.report()).findings == ()
