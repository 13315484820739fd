"""Runs a jaxpr with JAX's own primitives, but with its floats in another format."""

from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend import core
from jax.typing import ArrayLike, DTypeLike

from arrayscope.engine import dtypes, jaxprs, walk
from arrayscope.engine.dtypes import DType, Params

DEPEND_ON_FORMAT = ("bitcast_convert_type", "nextafter", "reduce_precision")
_DTYPE_PARAMS = ("dtype", "new_dtype", "out_dtype", "preferred_element_type")
_SCATTERS = {
    **{"scatter-add": lax.scatter_add, "scatter-sub": lax.scatter_sub},
    **{"scatter-mul": lax.scatter_mul, "scatter-min": lax.scatter_min},
    "scatter-max": lax.scatter_max,
}


def widest() -> DType:
    """The widest float format that the device computes in. A TPU has no float64."""
    return np.dtype(np.float32 if jax.default_backend() == "tpu" else np.float64)


class Retyped(walk.Interpreter):
    """Computes every float in one format."""

    enters_shard_map = True

    def __init__(self, to: DTypeLike) -> None:
        super().__init__()
        self._to = to

    def held(self, array: jax.Array) -> jax.Array:
        return converted(array, self._to)

    def primitive(self, eqn: core.JaxprEqn, arrays: list[jax.Array]) -> list[jax.Array]:
        if "callback" in eqn.primitive.name:
            # In a branch it is typically there to raise an error, which the real run did not.
            if any(outer.primitive.name == "cond" for outer in self.equations):
                return [jnp.zeros(v.shape, v.dtype) for v in map(jaxprs.aval_of, eqn.outvars)]
            raise jaxprs.UnreadableError("a callback, which must not run twice")
        return in_format(eqn, arrays, self._to)


def evaluate(closed: jaxprs.Jaxpr, inputs: Sequence[ArrayLike], to: DTypeLike) -> list[jax.Array]:
    """The results of a jaxpr whose every float is of dtype `to`. It can be traced and compiled.

    Random numbers are drawn in the recorded format, so they are the same in every format. A
    float64 run needs `jax.enable_x64`.
    """
    return Retyped(to).run(closed, inputs)


def in_format(eqn: core.JaxprEqn, arrays: Sequence[jax.Array], to: DTypeLike) -> list[jax.Array]:
    """Runs an equation with its floats in dtype `to`. One whose meaning depends on the dtype, such
    as a random draw or a bitcast, runs in the dtypes that it was traced with."""
    name, params = eqn.primitive.name, eqn.params
    arrays = [converted(array, to) for array in arrays]
    if jaxprs.draws_random(name, params) or name in DEPEND_ON_FORMAT or jaxprs.is_foreign(name):
        return walk.as_recorded(eqn, arrays)
    if call := jaxprs.called(name, params, arrays):
        return evaluate(*call, to)
    if name in _SCATTERS:
        # It holds a jaxpr that combines two elements, which is traced again for the new dtype.
        combine = partial(_SCATTERS[name], dimension_numbers=params["dimension_numbers"])
        unsharded = (jax.ShapeDtypeStruct(array.shape, array.dtype) for array in arrays)
        retraced = jax.make_jaxpr(combine)(*unsharded).eqns[-1].params
        combiner = {key: retraced[key] for key in ("update_jaxpr", "update_consts")}
        return walk.bind(eqn.primitive, {**params, **combiner}, arrays)
    if any(True for _ in jaxprs.inner(params)):
        return walk.as_recorded(eqn, arrays)
    return walk.bind(eqn.primitive, retyped_params(params, to), arrays)


def converted(array: jax.Array, to: DTypeLike) -> jax.Array:
    """Casts a float, and leaves an integer or a key as it is."""
    return walk.cast(array, retyped(array.dtype, to))


def retyped(dtype: DType, to: DTypeLike) -> DType:
    if dtypes.family(dtype) == "complex":
        return np.dtype(np.complex128 if to == np.float64 else np.complex64)
    return np.dtype(to) if dtypes.is_float(dtype) else dtype


def retyped_params(params: Params, to: DTypeLike) -> Params:
    named = [name for name in _DTYPE_PARAMS if params.get(name) is not None]
    return {**params, **{name: retyped(params[name], to) for name in named}}
