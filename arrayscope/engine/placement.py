"""Where arrays live, and how to compute on them without involving another process."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import lru_cache
from typing import cast

import jax
import jax.numpy as jnp
from jax.sharding import AbstractMesh, AxisType, Mesh, NamedSharding

from arrayscope.engine import dtypes, jaxprs
from arrayscope.engine.dtypes import Params

_OPTIONS = {
    "debug_nans": False,
    "debug_infs": False,
    "numpy_dtype_promotion": "standard",
    "numpy_rank_promotion": "allow",
    **{f"transfer_guard_{way}": "allow" for way in ("host_to_device", "device_to_device")},
}


@contextmanager
def unconstrained() -> Iterator[None]:
    """Suspends the user's mesh, transfer guards, strict promotion and `debug_nans`."""
    mesh = jax.sharding.get_abstract_mesh()
    with ExitStack() as stack:
        stack.enter_context(jax.core.eval_context())
        if not mesh.empty and not mesh.manual_axes:
            stack.enter_context(jax.set_mesh(None))
        # This runs at every step, and setting an option takes far longer than reading it.
        for option, harmless in _OPTIONS.items():
            if getattr(jax.config, f"jax_{option}") not in (harmless, None):
                stack.enter_context(getattr(jax, option)(harmless))
        yield


def is_local(array: jax.Array) -> bool:
    """Whether all of the array is on this process's devices."""
    return bool(array.sharding.is_fully_addressable)


def local_shards(array: jax.Array) -> list[tuple[object, jax.Array]]:
    """The different parts of an array that this process holds, each with its device."""
    devices = array.sharding.device_set
    if len(devices) == 1:
        return [(*devices, array)]
    shards = {str(shard.index): shard for shard in reversed(array.addressable_shards)}
    return [(shard.device, shard.data) for shard in reversed(shards.values())]


def replayable(array: jax.Array) -> jax.Array:
    """The array, placed so that any primitive can run on it in this process alone.

    Shards that only other processes hold are filled with copies of a local shard. So a replay can
    show where a local nan comes from, but its other numbers are not the program's.
    """
    if is_local(array):
        sharding = array.sharding
        if not isinstance(sharding, NamedSharding) or sharding.mesh.are_all_axes_auto:
            return array
        automatic = NamedSharding(_automatic(sharding.mesh), sharding.spec)
        return cast(jax.Array, jax.device_put(array, automatic))
    if dtypes.family(array.dtype) == "other" and not array.is_fully_replicated:
        data = replayable(jax.random.key_data(array))
        return cast(jax.Array, jax.random.wrap_key_data(data, impl=jax.random.key_impl(array)))
    home, *others = array.addressable_shards
    if array.is_fully_replicated:
        return cast(jax.Array, home.data)
    whole = jnp.tile(home.data, [n // m for n, m in zip(array.shape, home.data.shape, strict=True)])
    for shard in others:
        whole = whole.at[shard.index].set(jax.device_put(shard.data, home.device))
    return whole


def involves_other_processes(params: Params) -> bool:
    """Whether running the jaxprs among a primitive's parameters might wait for another process."""
    on_meshes = ("shard_map", "sharding_constraint", "reshard", "device_put")
    return jax.process_count() > 1 and not jaxprs.primitives_in(params).isdisjoint(on_meshes)


def without_shardings(params: Params) -> Params:
    """A primitive's parameters with their shardings removed, for running it outside of any mesh."""
    named = [name for name in ("sharding", "out_sharding") if name in params]
    return {**params, **dict.fromkeys(named)}


@lru_cache(maxsize=8)
def _automatic(mesh: Mesh) -> Mesh:
    return Mesh(mesh.devices, mesh.axis_names, (AxisType.Auto,) * len(mesh.axis_names))


def fit_for_rerunning(closed: jaxprs.Jaxpr) -> AbstractContextManager[object]:
    """Suspends an explicit mesh, if a program turns some of its axes automatic for a few steps.

    A lookup with `out_sharding` does that, and JAX refuses those steps under the mesh itself.
    """
    mesh = jax.sharding.get_abstract_mesh()
    if mesh.explicit_axes and not mesh.manual_axes:
        made = (jaxprs.aval_of(var) for path in jaxprs.nested(closed) for var in path[-1].outvars)
        meshes = (aval.sharding.mesh for aval in made if hasattr(aval, "sharding"))
        if any(set(other.auto_axes) & set(mesh.explicit_axes) for other in meshes):
            return jax.sharding.use_abstract_mesh(AbstractMesh((), ()))
    return nullcontext()
