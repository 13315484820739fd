"""Notices attempts to change JAX's global configuration, and keeps them from taking effect."""

import inspect
import traceback
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import jax

from arrayscope.exercises.observations import Raised
from arrayscope.exercises.worker.codec import printable
from arrayscope.exercises.worker.patching import patched
from arrayscope.exercises.worker.program import learners_line


@contextmanager
def watch_config(local_values: Mapping[str, set[Any]]) -> Iterator[list[Raised]]:
    """Yields the attempts so far. `local_values` are the settings that the cases will use.

    Setting an option to the value that it has in every case changes nothing, so it is allowed.
    Context managers such as `jax.enable_x64(True)` are per thread and do not come through here.
    """
    attempts: list[Raised] = []

    def attempt(name: str, value: Any) -> None:
        options = jax.config.values
        if name not in options:
            raise AttributeError(f"Unrecognized config option: {name}")
        if any(value != current for current in local_values.get(name, [options[name]])):
            line = learners_line(reversed(list(traceback.walk_stack(inspect.currentframe()))))
            attempts.append(Raised("config", printable(f"{name} to {value!r}"), line))

    def update(_config: Any, name: str, val: Any) -> None:
        attempt(name, val)

    def set_global(option: Any, value: Any) -> None:
        attempt(option.name, value)

    with ExitStack() as stack:
        stack.enter_context(patched(type(jax.config), "update", update))
        if hasattr(jax.enable_x64, "set_global"):
            stack.enter_context(patched(type(jax.enable_x64), "set_global", set_global))
        yield attempts
