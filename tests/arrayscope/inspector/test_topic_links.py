from fractions import Fraction

import pytest

from arrayscope.inspector import topic_links
from explorers.gradients import explain, graph, reading, slopes
from explorers.tracing import cache
from pages.common import shared_controls
from tests.arrayscope.inspector.inspecting import inspect
from tests.tiers import sampled

IMPORTS = "import jax, jax.numpy as jnp\n"
FOUND = [
    (
        "nan-gradient",
        "print(jax.grad(lambda x: jnp.where(x > 0, jnp.sqrt(x), 0))(-4.0))",
        "gradients graph jnp.sqrt(x) -4.0",
    ),
    (
        "nan-gradient",
        "print(jax.grad(lambda x: jnp.linalg.norm(x))(jnp.zeros(2)))",
        "gradients graph jnp.linalg.norm(jnp.array([x, 0])) 0.0",
    ),
    (
        "zero-gradient",
        "print(jax.grad(lambda x: jnp.floor(x) * 2)(1.5))",
        "gradients zero jnp.floor(x)",
    ),
    (
        "gradient-at-kink",
        "print(jax.grad(lambda x: jnp.sign(x) * jnp.abs(x))(0.0))",
        "gradients kinks jnp.maximum(x, 0) + jnp.log1p(jnp.exp(-jnp.abs(x))) 0",
    ),
    (
        "retrace",
        "f = jax.jit(lambda x: x)\nfor n in range(5, 17):\n    f(jnp.ones(n))",
        "tracing cache " + "; ".join(f"f(jnp.ones(({n},), jnp.float32))" for n in range(5, 9)),
    ),
    (
        "stale-capture",
        "rate = 0.25\n@jax.jit\ndef f(x):\n    return x * rate\nf(1.0)\nrate = 2.0\nprint(f(1.0))",
        "tracing capture 0.25 2.0",
    ),
    (
        "key-reuse",
        "key = jax.random.key(0)\nx = jax.random.normal(key, (3,))\n"
        "y = jax.random.uniform(key, (3,))\nprint(x + y)",
        "random reuse normal uniform",
    ),
    (
        "unrolled-loop",
        "@jax.jit\ndef f(x):\n    for _ in range(400):\n        x = x * 0.5 + 1\n"
        "    return x\nf(1.0)",
        "tracing loop 400",
    ),
    (
        "silent-broadcast",
        "y = jnp.arange(9.0)\npred = jnp.ones((9, 2)) @ jnp.ones((2, 1))\n"
        "print(jnp.mean((pred - y) ** 2))",
        "shapes loss 9",
    ),
    ("error", "jax.jit(lambda x: x[x > 0])(jnp.ones(2))", "tracing tracer mask"),
]


@pytest.mark.parametrize(("kind", "source", "place"), sampled(FOUND, every=2))
def test_a_finding_opens_its_view_on_its_own_values(kind, source, place):
    (finding,) = inspect(IMPORTS + source).findings
    assert (finding.kind, " ".join([finding.link.page, *finding.link.params.values()])) == (
        kind,
        place,
    )
    controls = {one.name: one for one in shared_controls.of_page(finding.link.page)}
    for name, text in finding.link.params.items():
        controls[name].validate(text)


@pytest.mark.parametrize("primitive", ["abs", "sign", "max", "min", "eq"])
def test_the_page_shows_a_smooth_function_with_a_wrong_gradient_for_each_tie(primitive):
    f = reading.read(topic_links.kink(primitive).params["f"])
    point = slopes.point_at(f, Fraction(0)).value
    assert point.outcome in (slopes.SlopeOutcome.LOST, slopes.SlopeOutcome.DIFFERS)
    reason = explain.why(f, point, graph.graph_at(f, Fraction(0), point.gradient))
    assert ("a condition" if primitive == "eq" else "exactly at a kink") in reason


def test_the_page_shows_the_same_cause_of_a_retrace():
    for link, cause in (
        (topic_links.NEW_FUNCTION, "function"),
        (topic_links.CHANGED_STRUCTURE, "structure"),
        (topic_links.changed_static([object(), object()]), "static value"),
    ):
        assert cache.make_calls(link.params["calls"], True).value.results[-1].changed == (cause,)
