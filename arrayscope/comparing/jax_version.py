"""A JAX function: its jaxpr is walked one operation at a time, so nothing large is compiled."""

import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.extend import core
from jax.typing import ArrayLike

from arrayscope.comparing.fingerprints import SMALL_ELEMENTS, roundoff
from arrayscope.comparing.tape import UNRECORDED, Node, Tape, Where
from arrayscope.comparing.versions import GRADIENT, Results, Version, cotangent, named, portable
from arrayscope.engine import compatibility, dtypes, fetch, host, jaxprs, placement, precision, walk
from arrayscope.engine.operations import SHORTCUTS
from arrayscope.engine.recording import EagerRecording
from arrayscope.engine.walk import Arrays

# A loop is followed step by step for about this many operations, and then runs compiled. Of a scan
# that is known to be longer, only the start is.
_MOST_LOOP_NODES, _START_OF_LOOP_NODES = 4000, 400


class _Program(NamedTuple):
    jaxpr: jaxprs.Jaxpr
    names: list[str]


class JaxVersion(Version):
    library = "JAX"

    def as_written(self) -> Results:
        self.returned = self._results(*self._arguments)
        return {name: portable(array) for name, array in self.returned.items()}

    def record(self, tape: Tape) -> None:
        program = self._program if tape.plan.narrow else self._program_with_finer_constants
        with placement.unconstrained(), jax.enable_x64(True):
            recorder = _Recorder(tape)
            # A float64 from NumPy keeps the digits that JAX drops on the way in.
            inputs = [
                recorder.argument(_as_given(leaf.value) if dtypes.is_inexact(it.dtype) else it)
                for leaf, it in zip(self.leaves, self._arguments, strict=True)
            ]
            for name, array in zip(program.names, recorder.run(program.jaxpr, inputs), strict=True):
                tape.outputs[name] = recorder.node_of(array, is_output=True)
                tape.results[name] = portable(array)

    @cached_property
    def _arguments(self) -> Arrays:
        return [jnp.asarray(_as_given(leaf.value)) for leaf in self.leaves]

    def _results(self, *arrays: jax.Array) -> Results:
        def results(*given: jax.Array) -> Results:
            return dict(named(self.call.with_values(self.leaves, given).run(jit=True).result))

        if not self.gradients:
            return results(*arrays)
        floats = {at: array for at, array in enumerate(arrays) if dtypes.is_float(array.dtype)}

        def total(varied: dict[int, jax.Array]) -> tuple[jax.Array, Results]:
            found = results(*(varied.get(*pair) for pair in enumerate(arrays)))
            terms = [it for it in map(jnp.asarray, found.values()) if dtypes.is_float(it.dtype)]
            weighted = ((it * cotangent(it.shape).astype(it.dtype)).sum() for it in terms)
            return sum(weighted, jnp.zeros(())), found

        gradients, found = jax.grad(total, has_aux=True)(floats)
        return {**found, **{GRADIENT + self.leaves[at].name: it for at, it in gradients.items()}}

    @cached_property
    def _program(self) -> _Program:
        try:
            return self._traced(self._arguments)
        except Exception:  # It has run as written, so it is only tracing that it refuses.
            return self._watched()

    @cached_property
    def _program_with_finer_constants(self) -> _Program:
        """Traced in float32 if it has half-precision arguments, which would round its constants."""
        wider = [it.astype("float32") if dtypes.is_half(it.dtype) else it for it in self._arguments]
        if any(dtypes.is_half(it.dtype) for it in self._arguments):
            with suppress(Exception):  # It may take no other dtype.
                program = self._traced(wider)
                used = jaxprs.primitives_in({"jaxpr": program.jaxpr})
                if not any(name.startswith(("random_", "bitcast")) for name in used):
                    return program
        return self._program

    @jax.disable_jit(False)
    def _traced(self, arrays: Arrays) -> _Program:
        # A new function each time, since JAX would remember the trace of an old one.
        traced, shapes = jax.make_jaxpr(lambda *it: self._results(*it), return_shape=True)(*arrays)
        return _Program(traced, sorted(shapes))

    def _watched(self) -> _Program:
        """A jaxpr recorded from one eager call, for a function that cannot be traced."""
        recording = EagerRecording()
        recording.inputs = self._arguments
        with compatibility.watching(recording.observe):
            results = self._results(*recording.inputs)
        recording.results = list(results.values())
        unnamed = {"debug_info": jax.make_jaxpr(lambda: ())().jaxpr.debug_info}
        return _Program(recording.as_params(unnamed, [])["jaxpr"], list(results))


def _as_given(array: ArrayLike) -> ArrayLike:
    return array if isinstance(array, jax.Array) else portable(array)


class _Recorder(walk.Interpreter):
    enters_shard_map = True

    def __init__(self, tape: Tape) -> None:
        super().__init__()
        self._tape, self._is_compiling = tape, False
        self._nodes: dict[int, tuple[weakref.ref[jax.Array], int]] = {}
        self._nudged: dict[int, jax.Array] = {}
        """Perturbed constants by the id of the original, for a loop's compiled part."""

    def argument(self, given: ArrayLike) -> jax.Array:
        array = self.held(jnp.asarray(given))
        return self._add(array, Node("argument", array.shape, (), self._where()))

    def node_of(self, array: jax.Array, is_output: bool = False) -> int:
        known, at = self._nodes.get(id(array), (None, UNRECORDED))
        if known and known() is array and at != UNRECORDED:
            return at
        return self._tape.found(array, self._where(), 0.0, is_output)[1]

    def held(self, array: jax.Array) -> jax.Array:
        return precision.converted(array, np.float64)

    def constant(self, array: ArrayLike, aval: jaxprs.Aval, eqn: core.JaxprEqn | None) -> jax.Array:
        wide = super().constant(array, aval, eqn)
        if self._is_compiling:
            return self._nudged.get(id(array), wide)
        is_nudged, where = len(self._tape.nodes) in self._tape.plan.nudged, self._where(eqn)
        wide = self._add(wide, Node("constant", wide.shape, (), where, None, _roundoff(aval)))
        if is_nudged and not wide.shape:
            self._nudged[id(array)] = wide
        return wide

    def primitive(self, eqn: core.JaxprEqn, arrays: Arrays) -> Arrays:
        where = self._where()
        if self._tape.is_narrow(where):
            return self._made(walk.as_recorded(eqn, arrays), arrays)
        if not self._is_compiling and _is_small(eqn, arrays):
            name, params = eqn.primitive.name, precision.retyped_params(eqn.params, np.float64)
            dtype = precision.retyped(jaxprs.aval_of(eqn.outvars[0]).dtype, np.float64)
            with np.errstate(all="ignore"):
                (small,) = host.as_stored(
                    name, params, list(map(fetch.to_host, arrays)), None, dtype
                )
            return self._made([jax.device_put(np.asarray(small, dtype))], arrays)
        return self._made(precision.in_format(eqn, arrays, np.float64), arrays)

    def results(self, eqn: core.JaxprEqn, arrays: Arrays) -> Arrays:
        name, loop = eqn.primitive.name, jaxprs.loop_of(eqn)
        if self._is_compiling:
            return super().results(eqn, arrays)
        if name == "cond":
            return self.run(eqn.params["branches"][int(fetch.to_host(arrays[0]))], arrays[1:])
        stepped: Arrays = []
        if loop and loop.length:
            stepped, is_finished = self._scan_by_steps(loop, arrays)
            if is_finished:
                return stepped
        elif name not in ("scan", "shard_map"):
            return super().results(eqn, arrays)
        with self._compiling():
            results = super().results(eqn, arrays)
        return self._made(results, arrays + stepped)

    def repeat(
        self,
        goes_on: Callable[[Arrays], jax.Array],
        step: Callable[[Arrays], Arrays],
        carry: Arrays,
    ) -> Arrays:
        start = len(self._tape.nodes)
        while not self._is_compiling and self._has_room(start, _MOST_LOOP_NODES):
            if not fetch.to_host(goes_on(carry)):
                return carry
            carry = step(carry)
        with self._compiling():
            results = super().repeat(goes_on, step, carry)
        return self._made(results, carry)

    def _scan_by_steps(self, loop: jaxprs.Loop, arrays: Arrays) -> tuple[Arrays, bool]:
        """A scan's results and True, or if it is too long, its first steps' results and False."""
        _, fixed, carry, scanned = loop.split(arrays)
        start, rows = len(self._tape.nodes), list[Arrays]()
        steps = range(loop.length or 0)
        is_long = len(steps) * (len(loop.body.eqns) + len(scanned)) > _MOST_LOOP_NODES
        for row in map(loop.row, steps):
            if not self._has_room(start, _START_OF_LOOP_NODES if is_long else _MOST_LOOP_NODES):
                return carry + [array for each in rows for array in each], False
            taken = [lax.dynamic_index_in_dim(it, np.int32(row), keepdims=False) for it in scanned]
            sliced = [
                self._add(it, Node("slice", it.shape, (self.node_of(whole),), self._where(), None))
                for it, whole in zip(taken, scanned, strict=True)
            ]
            results = self.run(loop.body, [*fixed, *carry, *sliced])
            carry = results[: len(carry)]
            rows.insert(0 if loop.reverse else len(rows), results[len(carry) :])
        columns = zip(*rows, strict=True)
        return carry + [self._made([jnp.stack(column)], column)[0] for column in columns], True

    def _has_room(self, start: int, most: int) -> bool:
        tape = self._tape
        return len(tape.nodes) - start < most and not (tape.is_full or tape.plan.narrow)

    @contextmanager
    def _compiling(self) -> Iterator[None]:
        before, self._is_compiling = self._is_compiling, True
        try:
            yield
        finally:
            self._is_compiling = before

    def _made(self, results: Arrays, operands: Sequence[jax.Array]) -> Arrays:
        """Records the results of the equation under way."""
        if self._is_compiling:
            return results
        name, params = self.equations[-1].primitive.name, self.equations[-1].params
        sources, where = tuple(map(self.node_of, operands)), self._where()
        is_random, axes = (
            jaxprs.draws_random(name, params),
            params.get("axes", params.get("axis", ())),
        )
        along = (
            tuple(np.ravel(axes).tolist()) if name.startswith(("reduce", "cum", "arg")) else None
        )
        return [
            self._add(
                self.held(it),
                Node(name, it.shape, sources, where, None, _roundoff(it), along, is_random),
            )
            for it in results
        ]

    def _add(self, array: jax.Array, node: Node) -> jax.Array:
        if not self._is_compiling:
            array, at = self._tape.add(array, node)
            self._nodes[id(array)] = weakref.ref(array), at
        return array

    def _where(self, inner: core.JaxprEqn | None = None) -> Where:
        return self._tape.places.of_equations([*filter(None, [inner]), *self.equations[::-1]])


def _is_small(eqn: core.JaxprEqn, arrays: Arrays) -> bool:
    """Whether NumPy should compute it, since compiling would take far longer."""
    avals = map(jaxprs.aval_of, (*eqn.invars, *eqn.outvars))
    return (
        eqn.primitive.name in SHORTCUTS
        and len(eqn.outvars) == 1
        and all(it.size <= SMALL_ELEMENTS and dtypes.family(it.dtype) != "other" for it in avals)
        and all(array.devices() == {jax.devices()[0]} for array in arrays)
        and jax.sharding.get_abstract_mesh().empty
    )


def _roundoff(array: jax.Array | jaxprs.Aval) -> float:
    return 0.0 if array.dtype in (np.float64, np.complex128) else roundoff(array.dtype)
