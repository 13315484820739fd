"""Remembers the `Value` behind each JAX array for as long as the script holds the array."""

import weakref
from dataclasses import replace
from typing import Any

from arrayscope.inspector import budget
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.values import Trait, Value, to_host

_MOST_ELEMENTS_KEPT = 2**24


class Store:
    def __init__(self) -> None:
        self._entries: dict[int, tuple[Any, Value]] = {}
        self._elements = 0

    def keep(self, array: Any, value: Value) -> None:
        self.drop(id(array))
        value.forget()
        room = self._elements + array.size <= _MOST_ELEMENTS_KEPT
        if array.size > budget.WHOLE_ELEMENTS or not room or dtypes.family(array.dtype) == "other":
            # Its numbers are read again when they are needed.
            value = replace(value, real=None, wide=None)
        else:
            self._elements += array.size
        key = id(array)
        self._entries[key] = weakref.ref(array, lambda _: self.drop(key)), value

    def drop(self, key: int) -> None:
        if (entry := self._entries.pop(key, None)) and entry[1].real is not None:
            self._elements -= entry[1].real.size

    def peek(self, array: Any) -> Value | None:
        """What is remembered, possibly without its numbers."""
        entry = self._entries.get(id(array))
        return entry[1] if entry else None

    def recall(self, array: Any, donated: bool = False) -> Value:
        value = self.peek(array)
        if value is not None and value.real is not None:
            return value
        real = to_host(array, copy=donated or array.size <= budget.WHOLE_ELEMENTS)
        if value is not None:
            return replace(value, real=real)
        # It was made during steps that were not followed.
        return Value(real, traits=Trait.ITERATED)
