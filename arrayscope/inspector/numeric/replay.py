"""Walks through a recorded function, whose intermediate values JAX never hands out."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax.extend import core

from arrayscope.inspector import budget
from arrayscope.inspector.numeric import arithmetic, dtypes, loops
from arrayscope.inspector.numeric.shadow import Operation, Shadow
from arrayscope.inspector.numeric.values import Trait, Value, to_host
from arrayscope.inspector.watch import probe
from arrayscope.inspector.watch.sites import SCRIPT_NAME, Site

_CALLS = ("jit", "pjit", "closed_call", "core_call", "eval_jaxpr", "remat2", "checkpoint")
_WRAPPERS = (*_CALLS, "custom_jvp_call", "custom_vjp_call")
_CONTROL = (*_WRAPPERS, "scan", "while", "cond")
_WHOLE = ("ndtr",)
"""Functions of JAX that SciPy has too, and whose parts work only in JAX's own formats."""
_UNREMARKABLE = ("sort", "top_k", "bitcast_convert_type", "eq_to", "le_to", "lt_to", "empty")
"""Primitives that round nothing, so taking them on trust leaves nothing unchecked."""


class CannotReplayError(Exception):
    """The reason, as a phrase for the report."""


class Replay:
    def __init__(self, shadow: Shadow) -> None:
        self.shadow, self.session = shadow, shadow.session
        self._surveys: dict[Any, tuple[frozenset[str], bool]] = {}

    def primitive(
        self, primitive: Any, operation: Operation, inputs: list[Value], known: list[Any] | None
    ) -> list[Value]:
        """The results of any primitive. `known` are JAX's own, if they are at hand."""
        name, params, site = operation.name, operation.params, operation.site
        if self.session.budget.spent:
            raise CannotReplayError("the rest of this call, as the budget ran out")
        arrays = [*(value.real for value in inputs), *operation.results]
        keys = any(dtypes.family(array.dtype) == "other" for array in arrays)
        if name in arithmetic.KNOWN and not keys:
            if self._affordable(operation, inputs):
                if known is None and _backend_specific(operation):
                    known = _bind(primitive, params, inputs)
                return self.shadow.evaluate(operation, inputs, known)
            self.session.coverage.skipped(site.line, "an operation too large to repeat")
            return self.shadow.trust(
                inputs, known or _bind(primitive, params, inputs), Trait.ITERATED
            )
        names, scripted = self.survey(name, params)
        # A derivative goes by the same name, but takes or gives more.
        if not scripted and params.get("name") in _WHOLE and len(arrays) == 2:
            return self.shadow.evaluate(replace(operation, name=params["name"]), inputs, known)
        random = keys or any(part.startswith(("random", "threefry")) for part in names)
        unknown = names - arithmetic.KNOWN - {*_CONTROL}
        # Looking inside, say, a determinant means compiling its parts, so there must be cause.
        if name in _CONTROL and (scripted or not unknown or (not random and _is_extreme(known))):
            # The script's own functions are computed afresh, to compare eager with compiled.
            return self._control(operation, inputs, known, trusting=not scripted)
        if known is None and self.has_callbacks(operation):
            raise CannotReplayError("a callback, which must not run twice")
        traits = Trait.HASHED if random else Trait.NONE
        if not random and (unknown := unknown - {*_UNREMARKABLE}):
            traits = Trait.ITERATED
            self.session.coverage.skipped(
                site.line, f"the inside of {params.get('name', min(unknown))}"
            )
        return self.shadow.trust(inputs, known or _bind(primitive, params, inputs), traits)

    def run(
        self, closed: Any, inputs: Sequence[Value], site: Site, known: dict[Any, Any] | None = None
    ) -> list[Value]:
        """The results of a jaxpr. `known` maps some of its variables to JAX's own values."""
        jaxpr, consts = _opened(closed)
        values = dict(zip(jaxpr.invars, inputs, strict=True))
        constants = dict(zip(jaxpr.constvars, consts, strict=True))
        last_use = {id(atom): eqn for eqn in jaxpr.eqns for atom in eqn.invars}
        for atom in jaxpr.outvars:
            last_use.pop(id(atom), None)

        def read(atom: Any, at: Site, own: bool) -> Value:
            if isinstance(atom, core.Literal):
                return self._constant(atom.val, atom, at if own else None)
            if atom not in values:
                values[atom] = self._constant(constants[atom], atom, at)
            return values[atom]

        for eqn in jaxpr.eqns:
            own = self.session.sites.of_equation(eqn)
            arguments = [read(atom, own or site, own is not None) for atom in eqn.invars]
            if eqn.primitive is probe.PRIMITIVE:
                self.session.probed(eqn.params, arguments[0].real)
            elif eqn.outvars or eqn.primitive.name in _CONTROL:
                avals = [var.aval for var in eqn.outvars]
                operation = Operation(eqn.primitive.name, eqn.params, avals, own or site, id(eqn))
                given = None
                if known and all(var in known for var in eqn.outvars):
                    given = [known[var] for var in eqn.outvars]
                outs = self.primitive(eqn.primitive, operation, arguments, given)
                values.update(zip(eqn.outvars, outs, strict=True))
            for atom in eqn.invars:
                if last_use.get(id(atom)) is eqn and not isinstance(atom, core.Literal):
                    values.pop(atom, None)
        return [read(atom, site, False) for atom in jaxpr.outvars]

    def has_callbacks(self, operation: Operation) -> bool:
        names, _ = self.survey(operation.name, operation.params)
        return any("callback" in name or "debug" in name for name in names)

    def survey(self, name: str, params: Any) -> tuple[frozenset[str], bool]:
        """The primitives that a primitive is made of, and whether the script wrote any of them."""
        names, scripted = {name}, False
        for closed in core.jaxprs_in_params(params) if name not in arithmetic.KNOWN else ():
            jaxpr = _opened(closed)[0]
            if jaxpr not in self._surveys:
                parts = [self.survey(eqn.primitive.name, eqn.params) for eqn in jaxpr.eqns]
                self._surveys[jaxpr] = (
                    frozenset().union(*(part for part, _ in parts)),
                    any(inner for _, inner in parts)
                    or SCRIPT_NAME in (jaxpr.debug_info.func_src_info or "")
                    or any(map(self.session.sites.of_equation, jaxpr.eqns)),
                )
            names |= self._surveys[jaxpr][0]
            scripted |= self._surveys[jaxpr][1]
        return frozenset(names), scripted

    def _control(
        self, operation: Operation, inputs: list[Value], known: list[Any] | None, trusting: bool
    ) -> list[Value]:
        name, params, site = operation.name, operation.params, operation.site
        if name in ("scan", "while"):
            return loops.follow(self, operation, inputs)
        if name == "cond":
            self.shadow.judge(inputs[:1])
            closed, inputs = params["branches"][int(inputs[0].real)], inputs[1:]
        else:
            closed = params.get("jaxpr") or params["call_jaxpr"]
        given = None
        if known is not None and trusting:
            pairs = zip(_opened(closed)[0].outvars, known, strict=True)
            given = {var: real for var, real in pairs if not isinstance(var, core.Literal)}
        return self.run(closed, inputs, site, given)

    def _constant(self, constant: Any, atom: Any, site: Site | None) -> Value:
        if isinstance(constant, jax.Array):
            return self.session.store.recall(constant)
        real = np.asarray(constant).astype(atom.aval.dtype)
        return self.shadow.adopt(real, site or self.session.sites.nowhere)

    def _affordable(self, operation: Operation, inputs: list[Value]) -> bool:
        shapes = [value.real.shape for value in inputs]
        size = math.prod(operation.results[0].shape)
        if max([size, *map(math.prod, shapes)]) > budget.MOST_ELEMENTS:
            raise CannotReplayError(f"an array of more than {budget.MOST_ELEMENTS:,} elements")
        work = arithmetic.multiplications(operation.name, operation.params, shapes, size)
        # NumPy has no fast product of integer matrices.
        slowdown = 1 if dtypes.is_float(operation.results[0].dtype) else 32
        return work * slowdown <= budget.MOST_MULTIPLICATIONS


def _opened(closed: Any) -> tuple[Any, Sequence[Any]]:
    return getattr(closed, "jaxpr", closed), getattr(closed, "consts", ())


def _is_extreme(results: list[Any] | None) -> bool:
    floats = [array for array in results or () if dtypes.is_float(array.dtype)]
    return any(np.isinf(array).any() or (array.size == 1 and not array.any()) for array in floats)


def _backend_specific(operation: Operation) -> bool:
    """Whether the result depends on the order in which the backend adds half-precision terms."""
    return operation.name in ("reduce_sum", "cumsum") and dtypes.is_half(operation.results[0].dtype)


def _bind(primitive: Any, params: Any, inputs: list[Value]) -> list[Any]:
    if "donated_invars" in params:
        params = {**params, "donated_invars": (False,) * len(inputs)}
    arrays = [value.real for value in inputs]
    try:
        if primitive.name in ("custom_jvp_call", "custom_vjp_call"):
            results = core.jaxpr_as_fun(params["call_jaxpr"])(*arrays)
        else:
            results = primitive.bind(*arrays, **params)
    except Exception as error:
        raise CannotReplayError(f"a compiled function that uses {primitive.name}") from error
    return [to_host(result) for result in (results if primitive.multiple_results else [results])]
