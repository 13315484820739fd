"""Puts back the arrays that a function assigns to the user's variables, or writes into.

`self.w = self.w - step` would otherwise leave a tracer, or an array in another format, in a model
that is only a class of the user's. Python does not report such writes, so every container that the
function can reach is saved beforehand.
"""

import mmap
import types
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import jax
import numpy as np

from arrayscope.engine.reachable import is_users, reachable

_EMPTY = object()
_MOST_COPIED_BYTES = 2**28
_Saved = list[tuple[object, dict[object, object]]]
"""Each container with the items that it had."""


@contextmanager
def restored(roots: Iterable[object], only_tracers: bool) -> Iterator[None]:
    """Undoes each assignment of an array, in whatever can be reached from `roots`."""
    saved = [(holder, _items(holder)) for holder in _holders(roots)]
    kind = (jax.core.Tracer,) if only_tracers else (jax.Array, np.ndarray)
    try:
        yield
    finally:
        _undo(saved, lambda value: _has(value, kind))


@contextmanager
def contents_restored(roots: Sequence[object]) -> Iterator[None]:
    """Undoes writes into the NumPy arrays that can be reached from `roots`.

    If there was one, the variables are put back too, as one of them may say that a table has been
    filled. An array that is too large to copy is read-only meanwhile.
    """
    saved = [(holder, _items(holder)) for holder in _holders(roots)]
    arrays = [it for it in reachable(roots, whole_modules=True) if _is_writable(it)]
    locked = [it for it in arrays if it.nbytes > _MOST_COPIED_BYTES and _can_unlock(it)]
    for array in locked:
        array.flags.writeable = False
    copies = [(it, np.asarray(it).tobytes()) for it in arrays if it.flags.writeable]
    try:
        yield
    finally:
        # A view cannot be made writable before the array that it looks into.
        for array in sorted(locked, key=lambda it: isinstance(it.base, np.ndarray)):
            array.flags.writeable = True
        written = [(array, old) for array, old in copies if np.asarray(array).tobytes() != old]
        for array, old in written:
            np.asarray(array)[...] = np.frombuffer(old, array.dtype).reshape(array.shape)
        if written:
            _undo(saved, lambda _: True)


def _is_writable(value: Any) -> bool:
    is_array = issubclass(type(value), np.ndarray)
    return is_array and value.flags.writeable and not value.dtype.hasobject


def _can_unlock(array: np.ndarray) -> bool:
    """NumPy refuses to make an array writable again if another library owns its memory."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array.base is None or isinstance(array.base, mmap.mmap)


def _undo(saved: _Saved, is_undone: Callable[[object], bool]) -> None:
    for holder, before in saved:
        for key, value in reversed(_items(holder).items()):
            if value is not before.get(key, _EMPTY) and is_undone(value):
                _put(holder, key, before.get(key, _EMPTY))


def _holders(roots: Iterable[object]) -> Iterator[object]:
    """The dicts, lists and cells. An object's attributes and a module's globals are dicts."""
    for value in reachable(roots, whole_modules=True):
        if issubclass(type(value), dict | list | types.CellType):
            yield value
        elif type(value) is types.FunctionType and is_users(value):
            yield value.__globals__


def _items(holder: Any) -> dict[object, object]:
    if isinstance(holder, types.CellType):
        with suppress(ValueError):  # A variable that has no value yet.
            return {None: holder.cell_contents}
        return {}
    return dict(dict.items(holder) if isinstance(holder, dict) else enumerate(holder))


def _put(holder: Any, key: object, value: object) -> None:
    if isinstance(holder, types.CellType):
        holder.cell_contents = None if value is _EMPTY else value
    elif value is _EMPTY:
        del holder[key]
    else:
        holder[key] = value


def _has(value: object, kind: tuple[type, ...]) -> bool:
    # JAX refuses to flatten a dict whose keys cannot be sorted.
    leaves = jax.tree.leaves(value, is_leaf=lambda x: isinstance(x, dict))
    return any(
        _has(list(leaf.values()), kind) if isinstance(leaf, dict) else isinstance(leaf, kind)
        for leaf in leaves
    )
