"""Traces any function on any arguments as `jax.jit` would, without running it."""

import functools
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import jax
import numpy as np

from arrayscope.model_copies import with_own_models

Function = Callable[..., object]
_JIT_OPTIONS = (
    *("donate_argnums", "donate_argnames", "static_argnums", "static_argnames"),
    *("in_shardings", "out_shardings", "keep_unused", "compiler_options"),
)


@jax.tree_util.register_static
@dataclass(frozen=True, eq=False)
class _Static:
    """Carries past jit a leaf that cannot be an array, such as a string or a model's activation."""

    value: object


def split_options(keywords: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """The keywords that are for the function, and those that are for `jax.jit`."""
    options = {name: value for name, value in keywords.items() if name in _JIT_OPTIONS}
    return {name: keywords[name] for name in keywords if name not in options}, options


@jax.disable_jit(False)  # Otherwise loops would be unrolled, and not compiled.
def trace(
    function: Function,
    args: tuple[object, ...],
    kwargs: Mapping[str, object],
    options: Mapping[str, object],
) -> jax.stages.Traced:
    """A jitted function keeps its own options, unless `options` for `jax.jit` are given."""
    if not callable(function):
        raise TypeError(
            f"The first argument must be a function, and not {type(function).__name__}. "
            "Write explain(f, x), not explain(f(x))."
        )
    if inspect.ismethod(function) and _is_jitted(function.__func__) and not options:
        # A bound method lends out its function's `trace`, which knows nothing of `self`.
        return trace(function.__func__, (function.__self__, *args), kwargs, {})
    if isinstance(function, functools.partial) and _is_jitted(function.func) and not options:
        return trace(function.func, (*function.args, *args), {**function.keywords, **kwargs}, {})
    if isinstance(function, jax.stages.Wrapped) and not options:
        traced = function.trace(*args, **kwargs)
        # Flax's own jit wraps what JAX returns.
        return getattr(traced, "traced", traced)
    try:
        return _jit_trace(function, (args, kwargs), options, _is_traceable)
    except Exception:
        if not any(map(_is_plain_number, jax.tree.leaves((args, kwargs)))):
            raise
    # A plain number may be a size or a switch, whose value the function needs.
    return _jit_trace(function, (args, kwargs), options, _is_array)


def _jit_trace(
    function: Function,
    arguments: tuple[tuple[object, ...], Mapping[str, object]],
    options: Mapping[str, object],
    is_traced: Callable[[object], bool],
) -> jax.stages.Traced:
    if not all(map(is_traced, jax.tree.leaves(arguments))):
        arguments = jax.tree.map(lambda x: x if is_traced(x) else _Static(x), arguments)
    jit: Callable[..., jax.stages.Wrapped] = jax.jit
    return jit(_for_jit(function), **options).trace(*arguments[0], **arguments[1])


def _is_jitted(function: Function) -> bool:
    return isinstance(function, jax.stages.Wrapped)


def _is_traceable(leaf: object) -> bool:
    return _is_plain_number(leaf) or _is_array(leaf)


def _is_plain_number(leaf: object) -> bool:
    return isinstance(leaf, int | float | complex | np.number | np.bool_)


def _is_array(leaf: object) -> bool:
    is_shaped = hasattr(leaf, "shape") and hasattr(leaf, "dtype")
    return is_shaped and not isinstance(leaf, type | np.generic)


def _for_jit(function: Function) -> Function:
    """Unwraps the static leaves. And it also returns the arrays that the function replaces in its
    arguments, as a Flax NNX step does: otherwise the compiler would drop their update."""

    @functools.wraps(function, updated=())
    def call(*args: object, **kwargs: object) -> object:
        args, kwargs = jax.tree.map(
            lambda x: x.value if isinstance(x, _Static) else x,
            (args, kwargs),
            is_leaf=lambda x: isinstance(x, _Static),
        )
        given = jax.tree.leaves((args, kwargs))
        result = with_own_models(function)(*args, **kwargs)
        known = set(map(id, [*given, *jax.tree.leaves(result)]))
        after = jax.tree.leaves((args, kwargs))
        replaced = [x for x in after if isinstance(x, jax.core.Tracer) and id(x) not in known]
        return (result, replaced) if replaced else result

    return call
