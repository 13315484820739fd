"""The state of one watched run, and the way from its events to the checks."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import jax
import numpy as np

from arrayscope.inspector.budget import Budget, Sampler
from arrayscope.inspector.check import Check, Listener
from arrayscope.inspector.coverage import Coverage
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.store import Store
from arrayscope.inspector.numeric.values import to_host
from arrayscope.inspector.report import Finding
from arrayscope.inspector.watch import probe
from arrayscope.inspector.watch.clock import Clock
from arrayscope.inspector.watch.expressions import Expression
from arrayscope.inspector.watch.sites import Sites, current_line
from arrayscope.inspector.watch.timers import Timers

FAULT = "a fault in the inspector"
_MOST_PROBES = 3_000


class Session:
    def __init__(self, clock: Clock, may_probe: bool) -> None:
        self.clock, self.sites, self.store = clock, Sites(), Store()
        self.budget, self.coverage = Budget(), Coverage()
        self.expressions: list[Expression] = []
        """Those being evaluated, outermost first."""
        self.findings: dict[tuple[str, int], Finding] = {}
        self.explained: set[tuple[str, int]] = set()
        """Kinds and lines whose findings are only symptoms of another."""
        self.shares_memory = False
        self.timers = Timers(self)
        self.listeners: list[Listener] = [self.timers]
        self._may_probe = may_probe
        self._probes: list[Callable[[Any], None]] = []
        self._samplers: list[Sampler] = []
        self._handlers: dict[str, list[Any]] = {}
        self._step_checks: dict[str, list[Check]] = {}
        self._thread = threading.get_ident()
        self._pauses = 0
        self.is_looking = self.is_waiting = False

    def on_main_thread(self) -> bool:
        return threading.get_ident() == self._thread

    @property
    def following(self) -> bool:
        return not self._pauses and threading.get_ident() == self._thread

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._pauses += 1
        try:
            yield
        finally:
            self._pauses -= 1

    @contextmanager
    def looking(self, line: int = 0) -> Iterator[None]:
        """The inspector's own work: not watched, not the script's time, and never its failure."""
        was_looking, self.is_looking = self.is_looking, True
        self._pauses += 1
        start = time.perf_counter()
        try:
            with np.errstate(all="ignore"):
                yield
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"[:120]
            self.coverage.skipped(line or current_line(), f"an operation, by {FAULT} ({cause})")
        finally:
            self._pauses -= 1
            self.is_looking = was_looking
            if not was_looking:
                self.budget.looking_seconds += time.perf_counter() - start

    def tell(self, event: str, *facts: Any) -> None:
        """Calls the method of that name on every listener that overrides it."""
        if event not in self._handlers:
            self._handlers[event] = [
                getattr(listener, event)
                for listener in self.listeners
                if getattr(type(listener), event) is not getattr(Listener, event)
            ]
        with self.looking():
            for handler in self._handlers[event]:
                handler(*facts)

    def step_checks(self, primitive: str) -> list[Check]:
        if primitive not in self._step_checks:
            checks = [listener for listener in self.listeners if isinstance(listener, Check)]
            self._step_checks[primitive] = [c for c in checks if primitive in c.primitives]
        return self._step_checks[primitive]

    def report(self, finding: Finding) -> None:
        self.findings.setdefault((finding.kind, finding.line), finding)

    def current_findings(self) -> tuple[Finding, ...]:
        found = [item for key, item in list(self.findings.items()) if key not in self.explained]
        return tuple(sorted(found, key=lambda finding: finding.line))

    def when_known(self, value: Any, listener: Callable[[Any], None]) -> None:
        """Gives `listener` a value's numbers, now or whenever a recording of it is replayed.

        They have one more axis in front, with an entry for each example under vmap. The listener
        must not keep them.
        """
        if not isinstance(value, jax.core.Tracer):
            listener(to_host(np.asarray(value), copy=False)[None])
        elif self._may_probe and len(self._probes) < _MOST_PROBES:
            self._probes.append(listener)
            probe.attach(value, len(self._probes) - 1)

    def probed(self, params: Mapping[str, Any], array: Any) -> None:
        if array.size and dtypes.family(array.dtype) != "other":
            self._probes[params["listener"]](probe.examples(array, params["batched"]))

    @contextmanager
    def loop(self, line: int, length: int | None) -> Iterator[Sampler]:
        sampler = Sampler(self.budget, length, self._samplers[-1] if self._samplers else None)
        self._samplers.append(sampler)
        try:
            yield sampler
        finally:
            self._samplers.pop()
            if sampler.skipped:
                self.coverage.sampled_loop(line)

    @property
    def repeats(self) -> int:
        """How many steps the longest of the loops under way takes, as far as is known."""
        return max((s.length or s.step + 1 for s in self._samplers), default=1)
