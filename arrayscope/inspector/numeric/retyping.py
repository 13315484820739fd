"""Runs a jaxpr with JAX's own primitives, but with its floats in another format."""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend import core
from jax.typing import ArrayLike, DTypeLike

from arrayscope.inspector.numeric import dtypes, jaxprs
from arrayscope.inspector.numeric.dtypes import DType, Params

DEPEND_ON_FORMAT = ("bitcast_convert_type", "nextafter", "reduce_precision")
_FOREIGN = ("callback", "ffi_call", "call_exported")
"""In the names of primitives that run code from outside the jaxpr, which expects its own dtypes."""
_DTYPE_PARAMS = ("dtype", "new_dtype", "out_dtype", "preferred_element_type")
_SCATTERS = {
    **{"scatter-add": lax.scatter_add, "scatter-sub": lax.scatter_sub},
    **{"scatter-mul": lax.scatter_mul, "scatter-min": lax.scatter_min},
    "scatter-max": lax.scatter_max,
}


class Interpreter:
    """Takes a jaxpr through JAX again, into its calls and loops. It can be traced and compiled.

    As it stands it changes nothing. A subclass says what becomes of values and primitives.
    """

    def __init__(self) -> None:
        self.equations: list[core.JaxprEqn] = []
        """The equation under way, after the calls and loops around it."""

    def run(self, closed: jaxprs.Jaxpr, inputs: Sequence[ArrayLike]) -> list[jax.Array]:
        held = [self.held(jnp.asarray(array)) for array in inputs]
        return jaxprs.walk(closed, held, self.equation, self.constant)

    def held(self, array: jax.Array) -> jax.Array:
        """A value as it is kept between operations."""
        return array

    def constant(self, array: ArrayLike, aval: jaxprs.Aval, eqn: core.JaxprEqn | None) -> jax.Array:
        return self.held(_cast(jnp.asarray(array), aval.dtype))

    def is_whole(self, eqn: core.JaxprEqn) -> bool:
        """Whether a call goes to `primitive` as it is, and is not looked into."""
        return jaxprs.draws_random(eqn.primitive.name, eqn.params)

    def primitive(self, eqn: core.JaxprEqn, arrays: list[jax.Array]) -> list[jax.Array]:
        return as_recorded(eqn, arrays)

    def repeat(
        self,
        goes_on: Callable[[list[jax.Array]], jax.Array],
        step: Callable[[list[jax.Array]], list[jax.Array]],
        carry: list[jax.Array],
    ) -> list[jax.Array]:
        """A while loop."""
        return lax.while_loop(goes_on, step, carry)

    def equation(self, eqn: core.JaxprEqn, arrays: list[jax.Array]) -> list[jax.Array]:
        self.equations.append(eqn)
        try:
            return list(map(self.held, self._results(eqn, arrays)))
        finally:
            self.equations.pop()

    def _results(self, eqn: core.JaxprEqn, arrays: list[jax.Array]) -> Sequence[jax.Array]:
        name, params = eqn.primitive.name, eqn.params
        if not eqn.outvars:
            return []
        if jaxprs.only_marks(name, params, [jaxprs.aval_of(eqn.outvars[0])]):
            return arrays
        if (call := jaxprs.called(name, params, arrays)) and not self.is_whole(eqn):
            return self.run(*call)
        if name == "cond":
            branches = [lambda *xs, part=part: self.run(part, xs) for part in params["branches"]]
            return list(lax.switch(arrays[0], branches, *arrays[1:]))
        if name == "scan":
            return self._scan(eqn, arrays)
        if name == "while":
            return self._while(params, arrays)
        return self.primitive(eqn, arrays)

    def _scan(self, eqn: core.JaxprEqn, arrays: list[jax.Array]) -> list[jax.Array]:
        params, ranks = eqn.params, [jaxprs.aval_of(var).ndim for var in eqn.outvars]
        fixed, whole = jaxprs.scan_counts(params["jaxpr"], [array.ndim for array in arrays], ranks)

        def step(carry: list[jax.Array], rows: list[jax.Array]) -> tuple[list[jax.Array], ...]:
            results = self.run(params["jaxpr"], [*arrays[:fixed], *carry, *rows])
            return results[: len(carry)], results[len(carry) :]

        stacked: list[jax.Array]
        carry, stacked = lax.scan(
            step,  # type: ignore[arg-type]
            arrays[fixed:whole],
            arrays[whole:],
            params["length"],
            params["reverse"],
        )
        return [*carry, *stacked]

    def _while(self, params: Params, arrays: list[jax.Array]) -> list[jax.Array]:
        tested, fixed = params["cond_nconsts"], params["cond_nconsts"] + params["body_nconsts"]

        def goes_on(carry: list[jax.Array]) -> jax.Array:
            return self.run(params["cond_jaxpr"], [*arrays[:tested], *carry])[0]

        def step(carry: list[jax.Array]) -> list[jax.Array]:
            after = self.run(params["body_jaxpr"], [*arrays[tested:fixed], *carry])
            return where_going_on(goes_on(carry), after, carry)

        return self.repeat(lambda carry: goes_on(carry).any(), step, arrays[fixed:])


class _Retyped(Interpreter):
    def __init__(self, to: DTypeLike) -> None:
        super().__init__()
        self._to = to

    def held(self, array: jax.Array) -> jax.Array:
        return converted(array, self._to)

    def primitive(self, eqn: core.JaxprEqn, arrays: list[jax.Array]) -> list[jax.Array]:
        if "callback" in eqn.primitive.name:
            raise jaxprs.UnreadableError("a callback, which must not run twice")
        return in_format(eqn, arrays, self._to)


def evaluate(closed: jaxprs.Jaxpr, inputs: Sequence[ArrayLike], to: DTypeLike) -> list[jax.Array]:
    """The results of a jaxpr whose every float is of dtype `to`. It can be traced and compiled.

    Random numbers are drawn in the recorded format, so they are the same in every format. A
    float64 run needs `jax.enable_x64`.
    """
    return _Retyped(to).run(closed, inputs)


def as_recorded(eqn: core.JaxprEqn, arrays: Sequence[jax.Array]) -> list[jax.Array]:
    """An equation's results, for operands that are first cast to the dtypes it was traced with."""
    recorded = [jaxprs.aval_of(atom).dtype for atom in eqn.invars]
    return bind(eqn.primitive, eqn.params, list(map(_cast, arrays, recorded)))


def in_format(eqn: core.JaxprEqn, arrays: Sequence[jax.Array], to: DTypeLike) -> list[jax.Array]:
    """An equation's results for floats of dtype `to`, unless it is tied to the recorded ones."""
    name, params = eqn.primitive.name, eqn.params
    arrays = [converted(array, to) for array in arrays]
    is_foreign = any(word in name for word in _FOREIGN)
    if jaxprs.draws_random(name, params) or name in DEPEND_ON_FORMAT or is_foreign:
        return as_recorded(eqn, arrays)
    if call := jaxprs.called(name, params, arrays):
        return evaluate(*call, to)
    if name in _SCATTERS:
        operand, indices, updates = arrays
        numbers = params["dimension_numbers"]
        return [_SCATTERS[name](operand, indices, updates, numbers, mode=params["mode"])]
    if any(True for _ in jaxprs.inner(params)):
        return as_recorded(eqn, arrays)
    return bind(eqn.primitive, retyped_params(params, to), arrays)


def converted(array: jax.Array, to: DTypeLike) -> jax.Array:
    """Casts a float, and leaves an integer or a key as it is."""
    return _cast(array, retyped(array.dtype, to))


def retyped(dtype: DType, to: DTypeLike) -> DType:
    if dtypes.family(dtype) == "complex":
        return np.dtype(np.complex128 if to == np.float64 else np.complex64)
    return np.dtype(to) if dtypes.is_float(dtype) else dtype


def retyped_params(params: Params, to: DTypeLike) -> Params:
    named = [name for name in _DTYPE_PARAMS if params.get(name) is not None]
    return {**params, **{name: retyped(params[name], to) for name in named}}


def bind(primitive: core.Primitive, params: Params, arrays: Sequence[ArrayLike]) -> list[jax.Array]:
    """A primitive's results as a list. No argument is donated."""
    if "donated_invars" in params:
        params = {**params, "donated_invars": (False,) * len(arrays)}
    if primitive.name == "shard_map":
        params = primitive.get_bind_params(params)
    results = primitive.bind(*arrays, **params)
    return list(results) if primitive.multiple_results else [results]


def _cast(array: jax.Array, dtype: DType) -> jax.Array:
    if dtypes.family(dtype) == "other" or (array.dtype == dtype and not array.weak_type):
        return array
    return lax.convert_element_type(array, dtype)


def where_going_on(
    goes_on: jax.Array, after: Sequence[jax.Array], before: Sequence[jax.Array]
) -> list[jax.Array]:
    """Under vmap a while loop has a test for each example, and those that are done stand still."""
    return [
        jnp.where(jnp.expand_dims(goes_on, range(goes_on.ndim, new.ndim)), new, old)
        for new, old in zip(after, before, strict=True)
    ]
