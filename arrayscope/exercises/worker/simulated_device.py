"""A device with a clock of its own, so that waiting can be judged without a stopwatch."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self

import jax
import numpy as np
from numpy.typing import ArrayLike

from arrayscope.exercises.worker.patching import patched
from arrayscope.exercises.worker.program import ANSWER

_READS = (
    *("__array__", "__bool__", "__complex__", "__float__", "__index__", "__int__"),
    *("__format__", "__repr__", "__str__", "item", "tobytes", "tolist"),
)
_POLL_SECONDS = 0.001


class SimulatedDevice:
    """Runs launches in order. Time passes only when Python waits for one, or calls `spend`.

    Its results are real JAX arrays. Within the `with` block, blocking on one, printing it or
    converting it moves the clock to the moment when it is ready.
    """

    def __init__(self) -> None:
        self.reads = 0
        """How many times a result's values were brought to the host."""
        self._now = 0.0
        self._launches: list[tuple[jax.Array, float]] = []
        self._patches = ExitStack()
        # NumPy reads a one-device CPU array through the buffer protocol, where nothing can
        # watch. It reads a replicated one through `__array__`.
        mesh = jax.sharding.Mesh(np.array(jax.devices()[:2]), ("simulated",))
        self._sharding = jax.NamedSharding(mesh, jax.P())

    def launch(self, value: ArrayLike, seconds: float = 1.0) -> jax.Array:
        """Returns `value` at once, as an array that the device needs `seconds` to compute."""
        result: jax.Array = jax.device_put(value, self._sharding)
        self._launches.append((result, max(self._now, self._idle_at()) + seconds))
        return result

    def spend(self, seconds: float) -> None:
        """Passes time in Python, as compiling does."""
        self._now += seconds

    def clock(self) -> float:
        return self._now

    @property
    def unfinished(self) -> int:
        return sum(ready_at > self._now for _, ready_at in self._launches)

    def __enter__(self) -> Self:
        array_type = type(jax.device_put(np.float32(0)))
        block_tree = jax.block_until_ready

        def block_until_ready(x: Any) -> Any:
            for leaf in jax.tree.leaves(x):
                self._wait(leaf)
            return block_tree(x)

        def is_ready(array: jax.Array) -> bool:
            self.spend(_POLL_SECONDS)
            return self._ready_at(array) <= self._now

        self._patches.enter_context(patched(array_type, "is_ready", is_ready))
        for name in ("block_until_ready", *_READS):
            watched = self._watched(getattr(array_type, name), reads=name in _READS)
            self._patches.enter_context(patched(array_type, name, watched))
        for module in (jax, sys.modules.get(ANSWER, jax)):
            for name in [name for name, value in vars(module).items() if value is block_tree]:
                self._patches.enter_context(patched(module, name, block_until_ready))
        return self

    def __exit__(self, *_error: object) -> None:
        self._patches.close()

    def _watched(self, method: Callable[..., Any], reads: bool) -> Callable[..., Any]:
        def watched(array: jax.Array, *args: Any, **keywords: Any) -> Any:
            self._wait(array)
            self.reads += reads and self._holds(array)
            return method(array, *args, **keywords)

        return watched

    def _wait(self, array: Any) -> None:
        self._now = max(self._now, self._ready_at(array))

    def _ready_at(self, array: Any) -> float:
        if not self._holds(array):
            return 0.0
        own = (ready_at for result, ready_at in self._launches if result is array)
        # Any other array here was computed from results, so it is queued behind them.
        return next(own, self._idle_at())

    def _holds(self, array: Any) -> bool:
        return isinstance(array, jax.Array) and array.devices() == self._sharding.device_set

    def _idle_at(self) -> float:
        return self._launches[-1][1] if self._launches else 0.0
