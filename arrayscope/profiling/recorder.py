"""Watches a whole program: its lines, what JAX traces and compiles, its kernels and its memory.

It may be started before JAX is imported, and touches no backend until the program has.
"""

import os
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import wrapt

from arrayscope.profiling.position import Mark, Position

if TYPE_CHECKING:
    from arrayscope.profiling.executables import Executable
    from arrayscope.profiling.windows import Window, Windows

TRACING = "/jax/core/compile/jaxpr_trace_duration"
_LOWERING = "/jax/core/compile/jaxpr_to_mlir_module_duration"
_COMPILING = "/jax/core/compile/backend_compile_duration"
_QUICK_TICK, _TICK, _SLOW_TICK = 0.003, 0.01, 0.1
_MANY_TICKS = 10_000
_SWITCH_INTERVAL = 2e-4
"""With Python's 5 ms, samples would land where JAX gives up the GIL, not where time is spent."""
_PROBING_SHARE = 0.02
_MANY_MOVES, _KERNELS_A_STEP = 4, 4


class Phase(NamedTuple):
    start: float
    end: float
    event: str


class Probe(NamedTuple):
    time: float
    is_busy: bool
    """Whether any array was still being computed."""
    held_bytes: int
    is_standing: bool = False
    """Whether Python was still where the last sample found it."""


@dataclass
class Recording:
    start: float
    end: float = 0.0
    backend: str = ""
    marks: list[Mark] = field(default_factory=list)
    phases: list[Phase] = field(default_factory=list)
    probes: list[Probe] = field(default_factory=list)
    executables: list["Executable"] = field(default_factory=list)
    windows: list["Window"] = field(default_factory=list)
    failure: str = ""
    """Why the recording stops short, if it does."""

    @property
    def first_work(self) -> float:
        """When JAX first traced or compiled."""
        return self.phases[0].start if self.phases else self.end


class Recorder:
    """Create it, and stop it, on the main thread."""

    def __init__(self, folder: str) -> None:
        """Until JAX is imported, the user's files are taken to be those right in `folder`."""
        self._recording = Recording(time.time())
        self._position = Position(
            lambda file: os.path.dirname(os.path.realpath(file)) == folder and file[0] != "<"
        )
        self._windows: Windows | None = None
        self._lock, self._done = threading.RLock(), threading.Event()
        self._depth, self._phase_start, self._preparing = 0, 0.0, 0.0
        self._has_dense_program, self._next_probe = False, 0.0
        self._most_kernels = self._moves = 0
        self._newest: Callable[[], object] = lambda: None
        self._has_new_work = False
        self._switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        wrapt.register_post_import_hook(self._listen, "jax")
        self._sampler = threading.Thread(target=self._sample, daemon=True)
        self._sampler.start()

    def stop(self, *, wait: bool = True) -> Recording:
        """With `wait`, the work that is still queued counts, as Python would not exit before it."""
        if self._windows and wait:
            self._guarded(self._wait)
        self._position.pause()
        self._done.set()
        # A signal may have interrupted this thread while it held the lock that the sampler wants.
        self._sampler.join(None if wait else 1)
        self._recording.end = time.time()
        sys.setswitchinterval(self._switch_interval)
        if self._windows:
            with self._lock, suppress(RuntimeError):  # The program stopped the profiler itself.
                self._next_probe = 0.0
                self._windows.close(self._probe())
            self._recording.windows = self._windows.closed
        self._recording.marks = sorted(self._position.marks, key=lambda mark: mark.time)
        return self._recording

    def _listen(self, jax: object) -> None:
        from jax import config, monitoring

        from arrayscope.inspector.code.source import is_user_file

        # Otherwise a program from the persistent cache has its lines from before the last edit.
        config.update("jax_compilation_cache_include_metadata_in_key", True)
        self._position.use(is_user_file)
        monitoring.register_scalar_listener(self._began)
        monitoring.register_event_duration_secs_listener(self._ended)

    def _is_phase(self, event: str) -> bool:
        is_main = threading.current_thread() is threading.main_thread()
        return is_main and event in (TRACING, _LOWERING, _COMPILING) and not self._done.is_set()

    def _began(self, event: str, value: float, **_: str | int) -> None:
        if self._is_phase(event):
            self._depth += 1
            if self._depth == 1:
                self._position.pause()
                self._phase_start = time.time()

    def _ended(self, event: str, duration_secs: float, **details: str | int) -> None:
        is_compiled = event == _COMPILING and not self._done.is_set()
        if is_compiled:
            name = str(details.get("fun_name", "")).removeprefix("jit(").removesuffix(")")
            self._guarded(lambda: self._keep_newest(name, self._preparing + duration_secs))
        if self._is_phase(event) and self._depth:
            self._depth -= 1
            if self._depth == 0:
                self._recording.phases.append(Phase(self._phase_start, time.time(), event))
                self._preparing = duration_secs + (self._preparing if event == _LOWERING else 0)
                self._position.resume(anew=is_compiled)

    def _keep_newest(self, function: str, seconds: float) -> None:
        from jax.extend.backend import get_backend

        from arrayscope.profiling.executables import Executable
        from arrayscope.profiling.windows import Windows

        backend, frame = get_backend(), sys._getframe()
        self._recording.backend = backend.platform
        # The newest comes first. There is none if the compilation failed.
        for newest in backend.live_executables()[:1]:
            own = list(self._position.own_frames(frame))
            executable = Executable(
                function,
                newest.hlo_modules()[0],
                newest.get_compiled_memory_stats(),
                tuple((each.f_code.co_filename, each.f_lineno) for each in own),
                frozenset(each.f_code.co_qualname for each in own),
                sum(each.f_code.co_name == "vmap_f" for each, _ in traceback.walk_stack(frame)),
                seconds,
                self._position.is_own,
            )
            self._recording.executables.append(executable)
            self._has_dense_program |= executable.may_launch_many
            self._most_kernels = max(self._most_kernels, executable.kernel_count)
        with self._lock:
            self._windows = self._windows or Windows(self._recording.start)
            self._windows.expect_new_work(self._probe())
            self._moves = 0

    def _sample(self) -> None:
        while not self._done.wait(self._interval()):
            self._position.sample()
            if self._windows:
                self._guarded(self._tick)

    def _interval(self) -> float:
        """Short while events may pile up. It grows in a long run, whose samples fill memory."""
        may_be_dense = self._has_dense_program or self._has_done_much
        if self._windows and self._windows.is_open and may_be_dense and not self._depth:
            return _QUICK_TICK
        return min(max(_TICK, (time.time() - self._recording.start) / _MANY_TICKS), _SLOW_TICK)

    @property
    def _has_done_much(self) -> bool:
        """Whether Python's steps since the window opened may have launched thousands of kernels."""
        return self._position.spent * (1 + self._most_kernels / _KERNELS_A_STEP) >= 1

    def _tick(self) -> None:
        with self._lock:
            is_idle = self._probe()
            if is_idle and self._depth:  # JAX is compiling, and no event piles up.
                return
            # In a loop that the device holds up, each sample finds Python at the same spot.
            has_moved = self._position.has_moved or self._has_new_work
            self._moves += has_moved
            if self._windows and self._windows.tick(
                is_idle=is_idle,
                is_racing=has_moved and self._moves >= _MANY_MOVES and self._has_done_much,
                may_launch_many=self._has_dense_program,
            ):
                self._moves = 0
                self._position.follow_soon()

    def _probe(self) -> bool:
        """Notes the memory in use, as often as is cheap. Gives whether the device was last idle."""
        import jax

        probes, start = self._recording.probes, time.thread_time()
        if time.time() >= self._next_probe:
            unready, held = None, 0
            for array in jax.live_arrays():
                with suppress(RuntimeError):  # It has just been deleted or donated.
                    if unready is None and not array.is_ready():
                        unready = array
                    held += array.nbytes
            counters = [device.memory_stats() or {} for device in jax.local_devices()]
            held = sum(each.get("bytes_in_use", 0) for each in counters) or held
            is_busy = unready is not None
            self._has_new_work = is_busy and unready is not self._newest()
            self._newest = weakref.ref(unready) if is_busy else self._newest
            probes.append(Probe(time.time(), is_busy, held, not self._position.has_moved))
            self._next_probe = time.time() + (time.thread_time() - start) / _PROBING_SHARE
        return not probes[-1].is_busy

    def _wait(self) -> None:
        import jax

        for array in jax.live_arrays():
            with suppress(RuntimeError):  # An error in a result that the program never looked at.
                array.block_until_ready()

    def _guarded(self, step: Callable[[], None]) -> None:
        """A fault here must not end the user's program, and the report must own up to it."""
        try:
            step()
        except Exception as error:
            self._recording.failure = self._recording.failure or f"{type(error).__name__}: {error}"
