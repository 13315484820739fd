"""The one way to go through a jaxpr, and an interpreter on it that JAX can trace and compile."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend import core
from jax.typing import ArrayLike

from arrayscope.engine import dtypes, jaxprs, placement
from arrayscope.engine.dtypes import DType, Params

T = TypeVar("T")
Arrays = list[jax.Array]


def equations(
    closed: jaxprs.Jaxpr,
    inputs: Sequence[T],
    apply: Callable[[core.JaxprEqn, list[T]], Sequence[T]],
    constant: Callable[[ArrayLike, jaxprs.Aval, core.JaxprEqn | None], T],
) -> list[T]:
    """The results of a jaxpr, given one value for each of its inputs.

    `apply` gives an equation's results. `constant` makes a value of a literal or a captured array,
    given its type and the equation that first uses it. Values are let go after their last use.
    """
    jaxpr = jaxprs.opened(closed)
    values = dict(zip(jaxpr.invars, inputs, strict=True))
    captured = dict(zip(jaxpr.constvars, getattr(closed, "consts", ()), strict=True))
    last_use = {id(atom): eqn for eqn in jaxpr.eqns for atom in eqn.invars}
    for atom in jaxpr.outvars:
        last_use.pop(id(atom), None)

    def read(atom: core.Var | core.Literal, eqn: core.JaxprEqn | None) -> T:
        if isinstance(atom, core.Literal):
            return constant(atom.val, jaxprs.aval_of(atom), eqn)
        if atom not in values:
            values[atom] = constant(captured[atom], jaxprs.aval_of(atom), eqn)
        return values[atom]

    with placement.fit_for_rerunning(closed):
        for eqn in jaxpr.eqns:
            results = apply(eqn, [read(atom, eqn) for atom in eqn.invars])
            values.update(zip(eqn.outvars, results, strict=True))
            for atom in eqn.invars:
                if last_use.get(id(atom)) is eqn and isinstance(atom, core.Var):
                    values.pop(atom, None)
    return [read(atom, None) for atom in jaxpr.outvars]


class Interpreter:
    """Evaluates a jaxpr with JAX, entering its calls and loops. It can be traced and compiled.

    The base class computes what the jaxpr does. A subclass overrides `held`, `constant` or
    `primitive` to change that. Equations without results, such as `jax.debug.print`, are left out.
    """

    enters_shard_map = False
    """Whether to go into the body of a `shard_map`, which otherwise runs whole."""

    def __init__(self) -> None:
        self.equations: list[core.JaxprEqn] = []
        """The stack of equations being evaluated, from the outermost call or loop inwards."""
        self.carried: Arrays = []
        """A subclass's own arrays, such as running measurements. It may replace them with others
        of the same types in any primitive, and they are passed through loops and branches."""

    def run(self, closed: jaxprs.Jaxpr, inputs: Sequence[ArrayLike]) -> Arrays:
        if any(isinstance(given, jax.Ref) for given in (*inputs, *getattr(closed, "consts", ()))):
            raise jaxprs.UnreadableError("a compiled function with references")
        held = [self.held(jnp.asarray(array)) for array in inputs]
        return equations(closed, held, self.equation, self.constant)

    def held(self, array: jax.Array) -> jax.Array:
        """Converts every input and result to the form in which it passes between operations."""
        return array

    def constant(self, array: ArrayLike, aval: jaxprs.Aval, eqn: core.JaxprEqn | None) -> jax.Array:
        return self.held(cast(jnp.asarray(array), aval.dtype))

    def is_whole(self, eqn: core.JaxprEqn) -> bool:
        """Whether a call is passed to `primitive` as one operation, and not entered."""
        # In a `shard_map`, a call's types say how it varies over devices, and no longer fit.
        in_shard_map = any(outer.primitive.name == "shard_map" for outer in self.equations)
        return jaxprs.draws_random(eqn.primitive.name, eqn.params) and not in_shard_map

    def primitive(self, eqn: core.JaxprEqn, arrays: Arrays) -> Arrays:
        return as_recorded(eqn, arrays)

    def repeat(
        self,
        goes_on: Callable[[Arrays], jax.Array],
        step: Callable[[Arrays], Arrays],
        carry: Arrays,
    ) -> Arrays:
        """Runs a while loop. A subclass may count or limit its steps."""
        return lax.while_loop(goes_on, step, carry)

    def merged(self, by_device: jax.Array) -> jax.Array:
        """Combines the devices' versions of one `carried` array after a `shard_map`, one a row."""
        return by_device.max(0)

    def equation(self, eqn: core.JaxprEqn, arrays: Arrays) -> Arrays:
        self.equations.append(eqn)
        try:
            return list(map(self.held, self.results(eqn, arrays)))
        finally:
            self.equations.pop()

    def results(self, eqn: core.JaxprEqn, arrays: Arrays) -> Arrays:
        name, params = eqn.primitive.name, eqn.params
        if not eqn.outvars and not jaxprs.uses_references(eqn):
            return []
        if jaxprs.only_marks(name, params, [jaxprs.aval_of(var) for var in eqn.outvars]):
            return arrays
        if (call := jaxprs.called(name, params, arrays)) and not self.is_whole(eqn):
            return self.run(*call)
        if name == "cond":
            branches = [partial(self._carrying(part), arrays[1:]) for part in params["branches"]]
            results, self.carried = lax.switch(arrays[0], branches, self.carried)
            return list(results)
        if loop := jaxprs.loop_of(eqn):
            return self._scan(loop, arrays) if loop.test is None else self._while(loop, arrays)
        if name == "shard_map" and self.enters_shard_map:
            return self._shard_map(params, arrays)
        return self.primitive(eqn, arrays)

    def _carrying(self, closed: jaxprs.Jaxpr) -> Callable[[Arrays, Arrays], tuple[Arrays, Arrays]]:
        """A jaxpr as a pure function of its inputs and `carried`."""

        def run(inputs: Arrays, carried: Arrays) -> tuple[Arrays, Arrays]:
            before, self.carried = self.carried, list(carried)
            try:
                return self.run(closed, inputs), self.carried[: len(carried)]
            finally:
                self.carried = before

        return run

    def _scan(self, loop: jaxprs.Loop, arrays: Arrays) -> Arrays:
        _, fixed, start, scanned = loop.split(arrays)

        def step(
            state: tuple[Arrays, Arrays], rows: Arrays
        ) -> tuple[tuple[Arrays, Arrays], Arrays]:
            results, carried = self._carrying(loop.body)([*fixed, *state[0], *rows], state[1])
            return (results[: len(start)], carried), results[len(start) :]

        (carry, self.carried), stacked = lax.scan(
            step, (start, self.carried), scanned, loop.length, loop.reverse
        )
        return [*carry, *stacked]

    def _while(self, loop: jaxprs.Loop, arrays: Arrays) -> Arrays:
        tested, fixed, start, _ = loop.split(arrays)
        count = len(start)

        def goes_on(state: Arrays) -> jax.Array:
            assert loop.test is not None
            return self._carrying(loop.test)([*tested, *state[:count]], state[count:])[0][0]

        def step(state: Arrays) -> Arrays:
            after, carried = self._carrying(loop.body)([*fixed, *state[:count]], state[count:])
            return where_going_on(goes_on(state), after, state[:count]) + carried

        end = self.repeat(lambda state: goes_on(state).any(), step, start + self.carried)
        self.carried = list(end[count:])
        return list(end[:count])

    def _shard_map(self, params: Params, arrays: Arrays) -> Arrays:
        axes = params["newly_manual_axes"]

        def body(shards: Arrays, carried: Arrays) -> tuple[Arrays, Arrays]:
            results, carried = self._carrying(params["jaxpr"])(shards, carried)
            return results, [array[None] for array in carried]

        results, by_device = jax.shard_map(
            body,
            mesh=params["mesh"],
            in_specs=(list(params["in_specs"]), jax.P()),
            out_specs=(list(params["out_specs"]), jax.P(tuple(sorted(axes)))),
            axis_names=axes,
            check_vma=False,
        )(arrays, self.carried)
        self.carried = list(map(self.merged, by_device))
        return list(results)


def as_recorded(eqn: core.JaxprEqn, arrays: Sequence[jax.Array]) -> Arrays:
    """An equation's results, for operands that are first cast to the dtypes it was traced with."""
    recorded = [jaxprs.aval_of(atom).dtype for atom in eqn.invars]
    return bind(eqn.primitive, eqn.params, list(map(cast, arrays, recorded)))


def bind(primitive: core.Primitive, params: Params, arrays: Sequence[ArrayLike]) -> Arrays:
    """A primitive's results as a list. No argument is donated."""
    if "donated_invars" in params:
        params = {**params, "donated_invars": (False,) * len(arrays)}
    if primitive.name == "shard_map":
        params = primitive.get_bind_params(params)
    # `Interpreter` does not track which values vary over devices, and these insist on that.
    if primitive.name == "psum_invariant":
        return list(lax.psum(list(arrays), params["axes"]))
    if primitive.name == "all_gather_invariant":
        axis, tiled = params["all_gather_dimension"], params["tiled"]
        return [lax.all_gather(arrays[0], params["axis_name"], axis=axis, tiled=tiled)]
    results = primitive.bind(*arrays, **params)
    return list(results) if primitive.multiple_results else [results]


def cast(array: jax.Array, dtype: DType) -> jax.Array:
    if dtypes.family(dtype) == "other" or (array.dtype == dtype and not array.weak_type):
        return array
    return lax.convert_element_type(array, dtype)


def where_going_on(
    goes_on: jax.Array, after: Sequence[jax.Array], before: Sequence[jax.Array]
) -> Arrays:
    """The next carry of a vmapped while loop: `after`, but `before` for examples that are done."""
    return [
        jnp.where(jnp.expand_dims(goes_on, range(goes_on.ndim, new.ndim)), new, old)
        for new, old in zip(after, before, strict=True)
    ]
