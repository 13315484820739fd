"""Finds the durations that a script computes from its clocks, and the work that fell in each."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from arrayscope.inspector.check import Dispatch, Listener
from arrayscope.inspector.numeric.operations import CONVERT, MOVES
from arrayscope.inspector.watch.clock import Reading
from arrayscope.inspector.watch.expressions import Expression, Form
from arrayscope.inspector.watch.sites import Site

if TYPE_CHECKING:
    from arrayscope.inspector.session import Session

_STATISTICS = ("min", "amin", "median", "sorted", "sort", "percentile", "quantile")
_NOTE = "dispatch"


@dataclass(eq=False)
class Interval:
    start: Reading
    stop: Reading
    site: Site
    averaged: bool = False
    set_aside: bool = False
    """Whether the script ignored it, sliced it off a list, or took a minimum or a median."""

    @property
    def seconds(self) -> float:
        return self.stop.seconds - self.start.seconds


@dataclass(frozen=True)
class Work:
    line: int
    cost: int
    """Roughly, the elements that it touched."""
    scripted: bool
    continues: bool
    """Whether it went on from its own last result, as a training step does."""


class Timers(Listener):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self.intervals: list[Interval] = []
        self.work: list[Work] = []
        session.clock.on_timeit = self._timed_by_timeit

    def dispatched(self, dispatch: Dispatch) -> None:
        clock, site = self.session.clock, dispatch.site
        if not clock.is_read:
            return
        earlier = frozenset().union(*(v.notes.get(_NOTE, (0, ()))[1] for v in dispatch.inputs))
        place = (site, dispatch.name, dispatch.params.get("name"))
        cost = sum(value.real.size for value in (*dispatch.inputs, *dispatch.results))
        if dispatch.name in (*MOVES, CONVERT, "stage") and cost < 1000:
            cost = 0
        cost *= 10 if dispatch.scripted else 1
        self.work.append(Work(site.line, cost, dispatch.scripted, place in earlier))
        clock.dispatches = len(self.work)
        for value in dispatch.results:
            value.notes[_NOTE] = clock.dispatches, earlier | {place}

    def awaited(self, array: Any) -> None:
        # A device works through its queue in order, so all that came before is done too.
        clock, value = self.session.clock, self.session.store.peek(array)
        place = value.notes.get(_NOTE, (0,))[0] if value else clock.dispatches
        clock.awaited = max(clock.awaited, place)

    def seen(self, site: Site, value: Any) -> None:
        interval = self.session.clock.meaning(value)
        if isinstance(interval, Interval) and site.targets in ("", "_"):
            interval.set_aside = True

    def evaluated(self, expression: Expression) -> None:
        clock = self.session.clock
        if expression.form is not Form.HOST or not expression.args or not clock.is_read:
            return
        given, name = expression.args[0], expression.name
        meaning = clock.meaning(given)
        if isinstance(meaning, Reading) and name == "sub":
            if isinstance(start := clock.meaning(expression.args[1]), Reading):
                self._measured(expression.result, start, meaning, expression.site)
        elif isinstance(meaning, Interval) and name not in _STATISTICS:
            meaning.averaged |= name == "truediv" and expression.args[1] not in (1e3, 1e6, 1e9, 60)
            clock.define(expression.result, meaning)
        elif name == "truediv" and isinstance(rate := clock.meaning(expression.args[1]), Interval):
            rate.averaged = True
        elif name in (*_STATISTICS, "get"):
            kept = expression.result if name == "get" else ()
            for item in given if type(given) in (list, tuple) else expression.args:
                dropped = type(kept) in (list, tuple) and not any(item is other for other in kept)
                if isinstance(interval := clock.meaning(item), Interval):
                    interval.set_aside |= dropped

    def _timed_by_timeit(self, duration: float, start: Reading, stop: Reading) -> None:
        sites = self.session.sites
        site = next((site for site in sites.numbered if site.line == stop.line), sites.nowhere)
        self._measured(duration, start, stop, site)
        self.intervals[-1].averaged = True

    def _measured(self, duration: Any, start: Reading, stop: Reading, site: Site) -> None:
        self.intervals.append(Interval(start, stop, site))
        self.session.clock.define(duration, self.intervals[-1])
