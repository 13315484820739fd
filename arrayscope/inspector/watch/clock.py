"""The script's clocks. Watching takes time, so a script that reads one also runs plainly.

The plain run records each reading, with how long JAX had spent compiling by then. The watched
run is given the same readings, and so computes the same durations.
"""

import datetime
import sys
import time
import timeit
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock

import jax

from arrayscope.inspector.watch.sites import SCRIPT_NAME, script_frames

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time")
_COMPILING = ("jaxpr_to_mlir_module_duration", "backend_compile_duration")
_MOST_READINGS = 200_000
_WATCHED_REPEATS = 2
_perf_counter = time.perf_counter


@dataclass(frozen=True)
class Compilation:
    name: str
    seconds: float
    lines: dict[int, int]
    """For each of the script's functions on the stack, by its first line, where it stood."""


@dataclass(frozen=True)
class Reading:
    line: int
    function: int
    """The first line of the function that read the clock."""
    seconds: float
    """On one clock for all readings, in the plain run."""
    compilations: int
    """How many there had been, in the plain run."""
    dispatches: int = 0
    """How many there had been, in the watched run."""
    awaited: int = 0
    """How many of them the script had waited for."""


class Clock:
    def __init__(self) -> None:
        self.compilations: list[Compilation] = []
        self.on_timeit: Callable[[float, Reading, Reading], None] = lambda *_: None
        self.dispatches = self.awaited = 0
        self._recorded: dict[int, deque[tuple[Any, Reading]]] = defaultdict(deque)
        self._meanings: dict[int, tuple[Any, Any]] = {}
        self._count = 0
        self._replaying = False

    @property
    def is_read(self) -> bool:
        return self._count > 0

    def knows(self, value: Any) -> bool:
        return id(value) in self._meanings

    def meaning(self, value: Any) -> Any:
        """The reading or the interval that a number stands for."""
        return self._meanings.get(id(value), (None, None))[1]

    def define(self, value: Any, meaning: Any) -> None:
        # Holding the number keeps its identity from being reused.
        self._meanings[id(value)] = value, meaning

    @contextmanager
    def installed(self, replaying: bool) -> Iterator[None]:
        self._replaying = replaying
        real_timeit = timeit.Timer.timeit
        dated: Any = type("datetime", (datetime.datetime,), {})
        dated.now = staticmethod(self._reader(dated.now))

        def timed(timer: timeit.Timer, number: int = 1_000_000) -> float:
            return self._timeit(lambda count: real_timeit(timer, count), number)

        with ExitStack() as stack:
            for name in (*_CLOCKS, *(f"{name}_ns" for name in _CLOCKS)):
                stack.enter_context(
                    mock.patch.object(time, name, self._reader(getattr(time, name)))
                )
            stack.enter_context(mock.patch.object(timeit, "default_timer", time.perf_counter))
            stack.enter_context(mock.patch.object(timeit.Timer, "timeit", timed))
            stack.enter_context(mock.patch.object(datetime, "datetime", dated))
            if not replaying:
                jax.monitoring.register_event_duration_secs_listener(self._compiled)
                stack.callback(jax.monitoring.unregister_event_duration_listener, self._compiled)
            yield

    def _reader(self, read: Callable[..., Any]) -> Callable[..., Any]:
        def reader(*args: Any, **kwargs: Any) -> Any:
            if sys._getframe(1).f_code.co_filename != SCRIPT_NAME:
                return read(*args, **kwargs)
            return self._read(read(*args, **kwargs))[0]

        return reader

    def _read(self, value: Any) -> tuple[Any, Reading | None]:
        now = _perf_counter()
        frames = script_frames()
        if not frames:
            return value, None
        line, function = frames[0].f_lineno, frames[0].f_code.co_firstlineno
        if not self._replaying:
            self._count += 1
            if self._count <= _MOST_READINGS:
                reading = Reading(line, function, now, len(self.compilations))
                self._recorded[line].append((value, reading))
            return value, None
        if not self._recorded[line]:
            return value, None
        value, plain = self._recorded[line].popleft()
        reading = Reading(
            line, function, plain.seconds, plain.compilations, self.dispatches, self.awaited
        )
        self.define(value, reading)
        return value, reading

    def _timeit(self, run: Callable[[int], float], number: int) -> float:
        _, start = self._read(0.0)
        elapsed, stop = self._read(run(min(number, _WATCHED_REPEATS) if start else number))
        if start and stop:
            self.on_timeit(elapsed, start, stop)
        return float(elapsed)

    def _compiled(self, event: str, duration_secs: float, **facts: Any) -> None:
        frames = script_frames()
        if event.endswith(_COMPILING) and frames and not _asked_for(frames[0]):
            lines = {frame.f_code.co_firstlineno: frame.f_lineno for frame in frames}
            self.compilations.append(Compilation(str(facts.get("fun_name")), duration_secs, lines))


def _asked_for(caller: Any) -> bool:
    """Whether the script itself called `lower` or `compile`."""
    frame: Any = sys._getframe(1)
    while frame.f_back is not caller:
        frame = frame.f_back
        if frame.f_code.co_name in ("lower", "compile", "jit_lower") and _is_near(frame, caller):
            return True
    return False


def _is_near(frame: Any, caller: Any) -> bool:
    """JAX wraps some of its methods once, to tidy their tracebacks."""
    return caller in (frame.f_back, frame.f_back.f_back)
