import jax
import numpy as np

from arrayscope.exercises.authoring import Case, Link, array


def _case(x, devices, name=""):
    mesh = jax.make_mesh(
        (devices,), ("data",), (jax.sharding.AxisType.Explicit,), devices=jax.devices()[:devices]
    )
    x = jax.device_put(array(x), jax.NamedSharding(mesh, jax.P("data")))
    return Case(x, name=name, probe="on_its_mesh", compare=["placement"])


def fixed():
    yield _case(np.ones((8, 4)), 4, "the example")
    yield _case(np.arange(32).reshape(8, 4), 4, "different rows on each device")


def generated(rng):
    for _ in range(2):
        yield _case(rng.integers(-9, 10, (6, 2)), 2)


def link(x):
    return Link("devices", {"view": "sharding", "op": "matmul", "axes": "explicit"})
