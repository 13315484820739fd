"""Reads jaxprs, in the forms that the supported versions of JAX give them.

`walk` is the one interpreter: what a value is, and what a primitive does to it, is up to its user.
"""

import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import jax
import ml_dtypes
from jax.extend import core
from jax.typing import ArrayLike

from arrayscope.inspector.code.source import JAX_FOLDER
from arrayscope.inspector.numeric.dtypes import Params

T = TypeVar("T")
Jaxpr = core.ClosedJaxpr | core.Jaxpr
Aval = jax.core.ShapedArray
STAND_IN = "jax_function_in_float32_"
"""Starts the name of a wrapper that runs one of JAX's functions in float32. That name follows."""
_CALLS = ("jit", "closed_call", "core_call", "eval_jaxpr", "remat2", "checkpoint")
_CUSTOM_RULES = ("custom_jvp_call", "custom_vjp_call")
_names: weakref.WeakKeyDictionary[core.Jaxpr, frozenset[str]] = weakref.WeakKeyDictionary()


def opened(closed: Jaxpr) -> core.Jaxpr:
    return closed.jaxpr if isinstance(closed, core.ClosedJaxpr) else closed


def walk(
    closed: Jaxpr,
    inputs: Sequence[T],
    apply: Callable[[core.JaxprEqn, list[T]], Sequence[T]],
    constant: Callable[[ArrayLike, Aval, core.JaxprEqn | None], T],
) -> list[T]:
    """The results of a jaxpr, given one value for each of its inputs.

    `apply` gives an equation's results. `constant` makes a value of a literal or a captured array,
    given its type and the equation that first uses it. Values are let go after their last use.
    """
    jaxpr = opened(closed)
    values = dict(zip(jaxpr.invars, inputs, strict=True))
    captured = dict(zip(jaxpr.constvars, getattr(closed, "consts", ()), strict=True))
    last_use = {id(atom): eqn for eqn in jaxpr.eqns for atom in eqn.invars}
    for atom in jaxpr.outvars:
        last_use.pop(id(atom), None)

    def read(atom: core.Var | core.Literal, eqn: core.JaxprEqn | None) -> T:
        if isinstance(atom, core.Literal):
            return constant(atom.val, aval_of(atom), eqn)
        if atom not in values:
            values[atom] = constant(captured[atom], aval_of(atom), eqn)
        return values[atom]

    for eqn in jaxpr.eqns:
        results = apply(eqn, [read(atom, eqn) for atom in eqn.invars])
        values.update(zip(eqn.outvars, results, strict=True))
        for atom in eqn.invars:
            if last_use.get(id(atom)) is eqn and isinstance(atom, core.Var):
                values.pop(atom, None)
    return [read(atom, None) for atom in jaxpr.outvars]


def aval_of(atom: core.Var | core.Literal) -> Aval:
    if not isinstance(atom.aval, Aval):
        raise UnreadableError("a compiled function with references or tokens")
    return atom.aval


class UnreadableError(Exception):
    """A compiled function cannot be run again. The text says what it is, as a noun phrase."""


def called(name: str, params: Params, inputs: list[T]) -> tuple[Jaxpr, list[T]] | None:
    """The jaxpr that a primitive merely calls, and its arguments; None for other primitives."""
    if name in _CALLS or name in _CUSTOM_RULES:
        return params["jaxpr" if "jaxpr" in params else "call_jaxpr"], inputs
    if name == "custom_linear_solve":
        counts = params["const_lengths"]
        start = counts.matvec + counts.vecmat
        captured = inputs[start : start + counts.solve]
        return params["jaxprs"].solve, captured + inputs[sum(counts) :]
    return None


def only_marks(name: str, params: Params, results: Sequence[Aval]) -> bool:
    """Whether it is a `reduce_precision` that takes no bit away, as `jax.checkpoint` inserts, or
    the note that `shard_map` puts on a value that may differ between devices."""
    if name != "reduce_precision":
        return name == "pvary"
    info = ml_dtypes.finfo(results[0].dtype)
    return bool(params["mantissa_bits"] >= info.nmant and params["exponent_bits"] >= info.nexp)


def scan_counts(body: Jaxpr, inputs: Sequence[int], results: Sequence[int]) -> tuple[int, int]:
    """How many of a scan's inputs are fixed, and how many are fixed or carried, by their ranks.

    Versions of JAX name these counts differently, but all stack the rest along one more axis.
    """
    jaxpr = opened(body)
    whole = sum(n == aval_of(var).ndim for n, var in zip(inputs, jaxpr.invars, strict=True))
    carried = sum(n == aval_of(var).ndim for n, var in zip(results, jaxpr.outvars, strict=True))
    return whole - carried, whole


def inner(params: Params) -> Iterator[core.Jaxpr]:
    return map(opened, core.jaxprs_in_params(params))


def primitives_in(params: Params) -> frozenset[str]:
    """The names of all primitives in the jaxprs among a primitive's parameters."""
    found: frozenset[str] = frozenset()
    for jaxpr in inner(params):
        if jaxpr not in _names:
            parts = ({eqn.primitive.name} | primitives_in(eqn.params) for eqn in jaxpr.eqns)
            _names[jaxpr] = frozenset().union(*parts)
        found |= _names[jaxpr]
    return found


def has_callbacks(name: str, params: Params) -> bool:
    """Whether running it again would run Python again, or print again."""
    return any("callback" in part or "debug_" in part for part in {name, *primitives_in(params)})


def is_jaxs_own(params: Params) -> bool:
    """Whether a compiled function is one of JAX's, such as `jnp.linalg.solve`, or a stand-in."""
    if str(params.get("name")).startswith(STAND_IN):
        return True
    return all(JAX_FOLDER in (jaxpr.debug_info.func_src_info or "") for jaxpr in inner(params))


def draws_random(name: str, params: Params) -> bool:
    """Whether it is a random primitive, or one of the functions of `jax.random`."""
    if name == "jit" and is_jaxs_own(params):
        (jaxpr,) = inner(params)
        if "random" in (jaxpr.debug_info.func_src_info or "").partition(JAX_FOLDER)[2]:
            return True
    return name.startswith(("random_", "threefry", "rng_"))
