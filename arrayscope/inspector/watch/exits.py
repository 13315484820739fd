"""Notices when a script waits for a JAX array, or reads its numbers."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any
from unittest import mock

import jax

from arrayscope.inspector.check import Listener
from arrayscope.inspector.numeric.shadow import Shadow
from arrayscope.inspector.watch.expressions import Expression, Form, is_concrete

_READERS = (
    *("__array__", "__bool__", "__complex__", "__float__", "__int__", "__index__"),
    *("__format__", "__repr__", "__str__", "item", "tolist", "tobytes"),
)
_READ_NO_NUMBERS = ("shape", "ndim", "size", "result_type")


class Exits(Listener):
    """A fault that shows in a value that is printed or converted is judged there and then."""

    def __init__(self, shadow: Shadow) -> None:
        super().__init__(shadow.session)
        self._shadow = shadow

    @contextmanager
    def installed(self, array_type: type) -> Iterator[None]:
        with ExitStack() as stack:
            for name in (*_READERS, "block_until_ready"):
                watched = self._watched(array_type, name, reads=name in _READERS)
                stack.enter_context(mock.patch.object(array_type, name, watched))
            for name in ("block_until_ready", "device_get"):
                watched = self._watched(jax, name, reads=name == "device_get")
                stack.enter_context(mock.patch.object(jax, name, watched))
            yield

    def evaluated(self, expression: Expression) -> None:
        # NumPy reads an array through its buffer, which calls no method.
        if expression.form is Form.HOST and expression.name not in _READ_NO_NUMBERS:
            self._left(expression.arguments, reads=True)

    def _watched(self, owner: Any, name: str, reads: bool) -> Any:
        function = getattr(owner, name)

        def watched(*args: Any, **kwargs: Any) -> Any:
            session = self.session
            if session.on_main_thread() and not session.is_looking and not session.is_waiting:
                with session.looking():
                    self._left(args[:1], reads)
            return function(*args, **kwargs)

        watched.__name__ = name
        return watched

    def _left(self, tree: Any, reads: bool) -> None:
        for array in filter(is_concrete, jax.tree.leaves(tree)):
            self.session.tell("awaited", array)
            value = self.session.store.peek(array)
            if reads and value is not None and value.trail is not None:
                self._shadow.convict(value.trail.suspects)
