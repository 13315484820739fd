"""One surprising line of code a topic, and what the installed JAX makes of it."""

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from arrayscope import hlo, units
from arrayscope.links import Link
from arrayscope.observe import observe


@dataclass(frozen=True)
class Teaser:
    code: str
    run: Callable[[], object]
    link: Link
    """Opens the same example in its explorer."""


def _is_ready_on_return() -> bool:
    x = jax.device_put(np.ones((1000, 1000), np.float32))
    return bool((x @ x).is_ready())


def _operations_and_kernels() -> str:
    traced = jax.jit(lambda x: (x * 2.0 + 1.0) ** 2).trace(np.ones(1024, np.float32))
    kernels = hlo.kernels(traced.lower().compile().as_text() or "")
    return f"{len(traced.jaxpr.eqns)} operations, {units.counted(len(kernels), 'kernel')}"


TEASERS = {
    "promotion": Teaser(
        "jnp.uint8(200) < 256",
        lambda: jnp.uint8(200) < 256,
        Link(
            "promotion",
            {"left": "uint8", "left_values": "200", "op": "lt"}
            | {"right_kind": "python", "right": "int", "right_values": "256"},
        ),
    ),
    "precision": Teaser(
        "jnp.float32(16777217)",
        lambda: jnp.float32(16777217).item(),
        Link("precision", {"value": "16777217", "dtype": "float32"}),
    ),
    "immutability": Teaser(
        "jnp.array([10, 20, 30])[7]",
        lambda: jnp.array([10, 20, 30])[7],
        Link("immutability", {"array": "[10, 20, 30]", "index": "7", "op": "get"}),
    ),
    "dispatch": Teaser(
        "(x @ x).is_ready()  # 1000 × 1000", _is_ready_on_return, Link("dispatch", {"size": "1000"})
    ),
    "fusion": Teaser(
        "jit(lambda x: (x * 2.0 + 1.0) ** 2)",
        _operations_and_kernels,
        Link("fusion", {"program": "chain"}),
    ),
    "devices": Teaser(
        "jax.device_put(np.ones(3)).committed",
        lambda: jax.device_put(np.ones(3)).committed,
        Link("devices", {"a": "put"}),
    ),
}

_locks = {topic: threading.Lock() for topic in TEASERS}


def result(topic: str) -> str:
    with _locks[topic]:  # The first visitor arrives while the server is still working these out.
        return _result(topic)


@functools.cache
def _result(topic: str) -> str:
    seen = observe(lambda: str(TEASERS[topic].run()))
    return seen.error.category if seen.error else str(seen.value)
