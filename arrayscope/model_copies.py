"""Keeps a user's models safe while their function is traced.

A Flax NNX model changes itself when it is called. In a trace it may do that only if it was made
there, and a call through `nnx.jit` that fails for this reason leaves the model empty.
"""

import functools
import inspect
import types
from collections.abc import Callable, Mapping
from contextlib import suppress

import jax

Function = Callable[..., object]


def with_own_models(function: Function) -> Function:
    """The function with a copy of each model that it is, is bound to, or names. Arrays are shared.

    Call this inside the trace. A model that only another function names is not copied.
    """
    if isinstance(function, functools.partial):
        keywords = {**function.keywords, **_copies(function.keywords)}
        args = [_copy(arg) if _is_model(arg) else arg for arg in function.args]
        return functools.partial(with_own_models(function.func), *args, **keywords)
    if inspect.ismethod(function) and _is_model(function.__self__):
        return types.MethodType(function.__func__, _copy(function.__self__))
    if inspect.isfunction(function):
        return _with_copies_named(function)
    return jax.tree.map(lambda leaf: leaf, function) if _is_model(function) else function


def _with_copies_named(function: types.FunctionType) -> Function:
    code = function.__code__
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    enclosed = {}
    for name, cell in cells.items():
        with suppress(ValueError):  # A variable that has no value yet.
            enclosed[name] = cell.cell_contents
    named = {name: function.__globals__.get(name) for name in _global_names(code)}
    enclosed, named = _copies(enclosed), _copies(named)
    if not (enclosed or named):
        return function
    cells |= {name: types.CellType(model) for name, model in enclosed.items()}
    names = function.__globals__ | named
    other = types.FunctionType(code, names, None, function.__defaults__, tuple(cells.values()))
    other.__kwdefaults__ = function.__kwdefaults__
    return other


def _global_names(code: types.CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(_global_names, inner))


def _copies(values: Mapping[str, object]) -> dict[str, object]:
    return {name: _copy(value) for name, value in values.items() if _is_model(value)}


def _is_model(value: object) -> bool:
    """Any pytree of a library's own class. JAX would rebuild a dict in another order."""
    is_plain = value is None or isinstance(value, dict | list | tuple)
    return not is_plain and not jax.tree_util.all_leaves([value])


def _copy(model: object) -> object:
    return jax.tree.map(lambda leaf: leaf, model)
