"""Runs JAX in the server under one visitor's settings, and records what it says."""

import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import jax

T = TypeVar("T", covariant=True)

MAX_COMPILED_PROGRAMS = 200


@dataclass(frozen=True)
class Message:
    """A warning or an exception, in its own words."""

    category: str
    text: str

    def __str__(self) -> str:
        return f"{self.category}: {self.text}"


@dataclass(frozen=True)
class Observation(Generic[T]):
    value: T | None
    error: Message | None
    warnings: tuple[Message, ...]


def observe(action: Callable[[], T], *, x64: bool = False, strict: bool = False) -> Observation[T]:
    """Calls `action`, which should return plain values, with settings local to this thread."""
    value, error = None, None
    with (
        _warning_router.recording() as recorded,
        jax.enable_x64(x64),
        jax.numpy_dtype_promotion("strict" if strict else "standard"),
    ):
        try:
            value = action()
        except Exception as raised:  # Any refusal by JAX or NumPy is a result to show.
            error = Message(type(raised).__name__, str(raised))
    return Observation(value, error, tuple(dict.fromkeys(recorded)))


class _WarningRouter:
    """Gives each thread its own warnings.

    `catch_warnings` swaps process-wide state, so overlapping threads share one such block:
    the first to arrive opens it and the last to leave closes it.
    """

    def __init__(self, when_idle: Callable[[], None]) -> None:
        self._when_idle = when_idle
        self._lock = threading.Lock()
        self._local = threading.local()
        self._users = 0
        self._block = ExitStack()

    @contextmanager
    def recording(self) -> Iterator[list[Message]]:
        outer = getattr(self._local, "recorded", None)
        self._local.recorded = []
        with self._lock:
            if self._users == 0:
                self._open()
            self._users += 1
        try:
            yield self._local.recorded
        finally:
            self._local.recorded = outer
            with self._lock:
                self._users -= 1
                if self._users == 0:
                    self._block.close()
                    self._when_idle()

    def _open(self) -> None:
        self._block.enter_context(warnings.catch_warnings())
        warnings.simplefilter("always")
        # The collector raises these in whichever thread it happens to run.
        warnings.simplefilter("ignore", ResourceWarning)
        show = warnings.showwarning

        def route(message: Warning | str, category: type[Warning], *where: Any) -> None:
            recorded = getattr(self._local, "recorded", None)
            if recorded is None:
                show(message, category, *where)
            else:
                recorded.append(Message(category.__name__, str(message)))

        warnings.showwarning = route  # type: ignore[assignment]


class _CompiledPrograms:
    """JAX keeps thousands of compiled programs, and visitors can ask for ever new ones."""

    def __init__(self) -> None:
        self._count = 0
        jax.monitoring.register_event_duration_secs_listener(self._note)

    def trim(self) -> None:
        """Only between observations, since one that counts traces must not see an extra one."""
        if self._count > MAX_COMPILED_PROGRAMS:
            self._count = 0
            jax.clear_caches()

    def _note(self, event: str, duration_secs: float, **_: str | int) -> None:
        self._count += event.endswith("backend_compile_duration")


_warning_router = _WarningRouter(when_idle=_CompiledPrograms().trim)
