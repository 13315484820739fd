"""Lets a user's function run or be traced, and then puts back the state that it changed.

A function can reach a Flax NNX model or a `jax.Ref` in any way that Python allows, so its code is
not searched for them. Their classes are patched instead, to save an instance on first access.
"""

import gc
import inspect
import sys
import threading
import types
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any
from unittest import mock

import jax
import numpy as np

from arrayscope.engine.compatibility import is_tracing
from arrayscope.engine.reachable import reachable

_TRACE_RECORDS = ("PytreeState", "TraceState")
"""The classes in which Flax notes the one trace where a module or a variable may be updated."""


@contextmanager
def preserved(roots: Iterable[object] = ()) -> Iterator["Changes"]:
    """Every NNX model and `jax.Ref` is as it was when this block ends, even by an exception.

    Enter it inside a trace to let the models be updated there, which Flax otherwise refuses.

    A thread that was already running may work for the function, as a pool's does, or may train a
    model of its own. So its changes are undone only in what can be reached from `roots`.
    """
    changes = Changes(roots)
    try:
        with _WATCH.telling(changes):
            yield changes
    finally:
        changes.undo()


class Changes:
    """What has been touched within one `preserved` block, and how it was before."""

    def __init__(self, roots: Iterable[object]) -> None:
        self._other_threads = {each.ident for each in threading.enumerate()}
        self._other_threads.discard(threading.get_ident())
        self._reached = _state_reached_from(roots) if self._other_threads else {}
        self._is_traced = is_tracing()
        self._nnx = sys.modules.get("flax.nnx")
        self._untouched = _instances(_model_classes())
        self._thread, self._trace_state = threading.get_ident(), self._current_trace_state()
        self._saved: dict[int, tuple[object, Any]] = {}
        self._references: dict[int, tuple[jax.Ref, jax.Array | None]] = {}

    def tracers(self) -> list[jax.Array]:
        """The traced arrays in the models that were touched."""
        return [
            leaf
            for part, _ in list(self._saved.values())
            if self._nnx and isinstance(part, self._nnx.Variable)
            for leaf in jax.tree.leaves(part)
            if isinstance(leaf, jax.core.Tracer)
        ]

    def created(self, reference: jax.Ref) -> None:
        self._references[id(reference)] = reference, None

    def touched(self, instance: object) -> None:
        if threading.get_ident() in self._other_threads and id(instance) not in self._reached:
            return
        if self._untouched.pop(id(instance), None) is not None:
            self._save(instance)
        # A trace only records its writes, so it needs no copy of a reference.
        elif type(instance) is jax.Ref and not (id(instance) in self._references or is_tracing()):
            self.created(instance)  # Reading it touches it again.
            with jax.core.eval_context():
                self._references[id(instance)] = instance, instance[...].copy()

    def undo(self) -> None:
        for part, contents in self._saved.values():
            _refill(part, contents)
        with jax.core.eval_context():
            for reference, value in self._references.values():
                if value is not None:
                    reference[...] = value

    def _save(self, part: object) -> None:
        """Saves one module or variable, with the containers and Flax's records that it holds."""
        if id(part) in self._saved:
            return
        contents = _contents(part)
        self._saved[id(part)] = part, contents
        if type(part) is type(self._trace_state):
            # Each thread has a trace of its own.
            is_here = threading.get_ident() == self._thread
            _refill(part, _contents(self._trace_state if is_here else self._current_trace_state()))
            return
        for value in contents.values():
            if type(value) in (dict, list) or type(value).__name__ in _TRACE_RECORDS:
                self._save(value)
        _refill(part, {key: self._to_lend(value) for key, value in contents.items()})

    def _current_trace_state(self) -> object:
        return self._nnx.tracers.TraceState() if self._nnx else None

    def _to_lend(self, value: object) -> object:
        """What the function gets in place of `value`: a copy, if it could write to or donate it."""
        if isinstance(value, np.ndarray):
            return value.copy()
        if self._is_traced or isinstance(value, jax.core.Tracer):
            return value
        if isinstance(value, jax.Array) and not value.is_deleted():
            with jax.core.eval_context():
                return value.copy()
        return value


class _Watch:
    """Patches the classes to report each access, for as long as any `preserved` block is open."""

    def __init__(self) -> None:
        self._lock, self._patches = threading.Lock(), ExitStack()
        self._told: tuple[Changes, ...] = ()

    @contextmanager
    def telling(self, changes: Changes) -> Iterator[None]:
        with self._lock:
            if not self._told:
                self._patch(jax.Ref, "__init__", Changes.created)
                for cls in (jax.Ref, *_model_classes()):
                    self._patch(cls, "__getattribute__", Changes.touched)
            self._told += (changes,)
        try:
            yield
        finally:
            with self._lock:
                self._told = tuple(each for each in self._told if each is not changes)
                if not self._told:
                    self._patches.close()

    def _patch(self, cls: type, name: str, tell: Callable[[Changes, Any], None]) -> None:
        original = getattr(cls, name)

        def method(instance: object, *args: object, **kwargs: object) -> object:
            for changes in self._told:
                tell(changes, instance)
            return original(instance, *args, **kwargs)

        self._patches.enter_context(mock.patch.object(cls, name, method))


_WATCH = _Watch()


def _model_classes() -> tuple[type, ...]:
    nnx = sys.modules.get("flax.nnx")
    return (nnx.Pytree, nnx.Variable) if nnx else ()


def _state_reached_from(roots: Iterable[object]) -> dict[int, object]:
    """By id, the references and models that `roots` lead to, and the parts of those models."""
    stateful, found = (jax.Ref, *_model_classes()), dict[int, object]()
    waiting = [it for it in reachable(roots, whole_modules=True) if issubclass(type(it), stateful)]
    while waiting:
        part = waiting.pop()
        if id(part) not in found and issubclass(type(part), (*stateful, dict, list, tuple)):
            found[id(part)] = part
            waiting += gc.get_referents(part)
    return found


def _instances(classes: tuple[type, ...]) -> dict[int, object]:
    """The live instances of these classes, by id. Those made later need not be restored."""
    if not classes:
        return {}
    everything = gc.get_objects()
    # After `gc.freeze`, older objects are not listed. No instance is older than its class.
    if gc.get_freeze_count() and not any(each is classes[0] for each in everything):
        gc.unfreeze()
        everything = gc.get_objects()
        gc.freeze()
    kinds = {kind for kind in set(map(type, everything)) if set(classes) & set(kind.__mro__)}
    return {id(each): each for each in everything if type(each) in kinds}


def _slots(part: object) -> list[types.MemberDescriptorType]:
    members = (member for cls in type(part).__mro__ for member in vars(cls).values())
    return list(filter(inspect.ismemberdescriptor, members))


def _contents(part: object) -> dict[Any, object]:
    """The items of a dict or a list, or an object's attributes. A slot's key is its descriptor."""
    if isinstance(part, dict | list):
        return dict(part.items() if isinstance(part, dict) else enumerate(part))
    contents = dict(_attributes(part))
    for slot in _slots(part):
        with suppress(AttributeError):  # A slot that has no value.
            contents[slot] = slot.__get__(part)
    return contents


def _refill(part: object, contents: dict[Any, object]) -> None:
    if isinstance(part, list):
        part[:] = contents.values()
        return
    items = part if isinstance(part, dict) else _attributes(part)
    items.clear()
    for key, value in contents.items():
        if inspect.ismemberdescriptor(key):
            key.__set__(part, value)
        else:
            items[key] = value


def _attributes(part: object) -> dict[Any, object]:
    """Its `__dict__`, if it has one, past any `__getattr__` of its own."""
    has_dict = type(part).__dictoffset__ != 0
    return object.__getattribute__(part, "__dict__") if has_dict else {}
