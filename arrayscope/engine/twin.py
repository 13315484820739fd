"""Compiled copies of a program that return a few numbers in place of its results.

The compiler drops all arithmetic that those numbers do not need.
"""

from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend import core
from jax.typing import ArrayLike

from arrayscope.engine import dtypes, fetch, indexing, jaxprs, placement, precision, walk
from arrayscope.engine.dtypes import Array, DType
from arrayscope.engine.operations import CONVERT

Path = Sequence[core.JaxprEqn]
"""An equation, after the calls and loops around it."""
_MAY_WRAP = ("add", "sub", "mul", "square", "integer_pow", "reduce_sum", "cumsum", CONVERT)
_FLAG_BITS = 30
_CALLBACK_FLAG = 1 << 31


class IndexFlags(walk.Interpreter):
    """Carries a `uint32` with three bits for each operation that `counts`: an index or a label
    was too low, was too high, or was written twice. From the 11th operation on, bits are shared.

    A callback must not run twice. It gives zeros here, and sets the highest bit.
    """

    enters_shard_map = True

    def __init__(self, counts: Callable[[Path], bool]) -> None:
        super().__init__()
        self._counts = counts
        self._numbers: dict[tuple[core.JaxprEqn, ...], int] = {}
        self.carried = [jnp.uint32(0)]

    def merged(self, by_device: jax.Array) -> jax.Array:
        # Devices can agree on a maximum, but not on a bitwise or.
        bits = jnp.uint32(1) << jnp.arange(32, dtype=jnp.uint32)
        return jnp.sum((by_device[:, None] & bits).max(0), dtype=jnp.uint32)

    def primitive(self, eqn: core.JaxprEqn, arrays: walk.Arrays) -> walk.Arrays:
        name, params = eqn.primitive.name, eqn.params
        if name == "sharding_constraint":
            return arrays
        if jaxprs.has_callbacks(name, params):
            self.carried = [self.carried[0] | jnp.uint32(_CALLBACK_FLAG)]
            return [jnp.zeros(aval.shape, aval.dtype) for aval in map(jaxprs.aval_of, eqn.outvars)]
        if self._counts(self.equations):
            bit = 3 * self._numbers.setdefault(tuple(self.equations), len(self._numbers))
            outside = indexing.out_of_range(name, params, arrays)
            for offset, is_bad in enumerate((*outside, indexing.repeats(name, params, arrays))):
                flag = jnp.asarray(is_bad, jnp.uint32) << (bit + offset) % _FLAG_BITS
                self.carried = [self.carried[0] | flag]
        return super().primitive(eqn, arrays)


class IndexCheck:
    """Gives the `IndexFlags` of a call, from only those arguments that its indices depend on."""

    def __init__(self, closed: core.ClosedJaxpr, counts: Callable[[Path], bool]) -> None:
        def flags(*inputs: jax.Array) -> jax.Array:
            interpreter = IndexFlags(counts)
            interpreter.run(closed, inputs)
            return interpreter.carried[0]

        # Under the user's mesh JAX refuses the automatic axes of a lookup with `out_sharding`.
        with placement.unconstrained():
            traced = jax.make_jaxpr(flags)(*closed.in_avals)
        program, self._used = jaxprs.pruned(traced, [True])
        if placement.involves_other_processes({"jaxpr": program}):
            raise jaxprs.UnreadableError("a shard_map over several processes")
        self._compiled = jax.jit(core.jaxpr_as_fun(program))

    def start(self, args: Sequence[ArrayLike]) -> jax.Array:
        """Queues the work and returns, so the arguments may be donated at once."""
        used = [arg for arg, is_used in zip(args, self._used, strict=True) if is_used]
        if not all(placement.is_local(arg) for arg in used if isinstance(arg, jax.Array)):
            with placement.unconstrained():
                local = [placement.replayable(a) if isinstance(a, jax.Array) else a for a in used]
                return self._compiled(*local)[0]  # type: ignore[no-any-return]
        return self._compiled(*used)[0]  # type: ignore[no-any-return]


class _Wide(precision.Retyped):
    """Also carries whether an integer has left its range. Hashes are unsigned and 32 bits or more
    wide, and are meant to."""

    def __init__(self, dtype: DType) -> None:
        super().__init__(dtype)
        self._dtype, self.carried = dtype, [jnp.int32(0)]

    def primitive(self, eqn: core.JaxprEqn, arrays: walk.Arrays) -> walk.Arrays:
        name, results = eqn.primitive.name, super().primitive(eqn, arrays)
        dtype = results[0].dtype
        if name in _MAY_WRAP and dtypes.is_int(dtype) and (dtype.kind != "u" or dtype.itemsize < 4):
            floats = [array.astype(self._dtype) for array in arrays]
            (wide,) = floats if name == CONVERT else walk.bind(eqn.primitive, eqn.params, floats)
            lowest, highest = map(float, dtypes.int_limits(dtype))
            self.carried = [self.carried[0] | ((wide <= lowest - 1) | (wide >= highest + 1)).any()]
        return results


class WideCheck:
    """Runs a program in the device's widest format, and measures a call's results against that."""

    def __init__(self, closed: core.ClosedJaxpr) -> None:
        self.dtype = precision.widest()

        def norms(args: list[jax.Array], results: list[jax.Array]) -> tuple[jax.Array, jax.Array]:
            interpreter = _Wide(self.dtype)
            rows = list(map(self._norms, results, interpreter.run(closed, args)))
            return jnp.array(rows), interpreter.carried[0]

        self._compiled = jax.jit(norms)

    def errors(self, args: Sequence[ArrayLike], results: Sequence[jax.Array]) -> tuple[Array, bool]:
        """A row for each result: the norm of its error, and its norm in the wide run.

        For integers and booleans: how many elements differ, and how many there are. Beside the
        rows comes whether an integer wrapped around on the way.
        """
        with (
            placement.unconstrained(),
            jax.enable_x64(self.dtype == np.float64),
            jax.default_matmul_precision("highest"),
        ):
            rows, wraps = map(fetch.to_host, self._compiled(list(args), list(results)))
        return rows, bool(wraps)

    def _norms(self, got: jax.Array, wide: jax.Array) -> list[jax.Array]:
        if dtypes.family(got.dtype) == "other":
            return [jnp.zeros((), self.dtype)] * 2
        if not dtypes.is_inexact(got.dtype):
            return [(got != wide).sum(dtype=self.dtype), jnp.asarray(got.size, self.dtype)]
        error = got.astype(wide.dtype) - wide
        return [jnp.sqrt((part * part.conj()).real.sum()) for part in (error, wide)]
