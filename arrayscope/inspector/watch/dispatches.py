"""Checks every operation that JAX runs, and decides which ones to replay.

At each place in the source the first runs are replayed beside a wider format, and then fewer and
fewer. Every other run is checked on the device for nan, inf and indices out of range, and is
replayed after all if that shows something new. Those checks are read one operation late, so that
the device is never left idle.
"""

import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any, TypeVar

import jax
import numpy as np
from jax.extend import core, source_info_util

from arrayscope.engine import dtypes, jaxprs, precision, walk
from arrayscope.engine.dtypes import Params
from arrayscope.inspector import budget
from arrayscope.inspector.code.sites import Site
from arrayscope.inspector.events import Dispatch, is_concrete
from arrayscope.inspector.numeric import indices, probe
from arrayscope.inspector.numeric.values import Operation
from arrayscope.inspector.report import ComparedSteps
from arrayscope.inspector.session import Session
from arrayscope.inspector.watch import masks, programs
from arrayscope.inspector.watch.follower import Follower
from arrayscope.inspector.watch.frames import Frames
from arrayscope.inspector.watch.outputs import Outputs
from arrayscope.inspector.watch.references import References
from arrayscope.inspector.watch.runs import History, Run, is_readable

T = TypeVar("T")
_MOST_SURPRISES = 24
"""How many runs at one place may be replayed for zeros and signs, and how many for alarms."""
_MOST_PROGRAMS = 32


class Dispatches:
    def __init__(self, session: Session, frames: Frames) -> None:
        self._session, self._frames = session, frames
        self._outputs = session.listener(Outputs)
        self._outputs.before_reading = self._before_reading
        self._follower = Follower(session, frames)
        self._references = References()
        self._histories: dict[tuple[Site, str, Hashable], History] = {}
        self._waiting: Run | None = None
        self._running: set[int] = set()
        """The threads that are inside an operation."""
        self._last_skipped: dict[History, Run] = {}
        self.after_each: Callable[[], None] = lambda: None

    def observe(
        self,
        primitive: core.Primitive | None,
        name: str,
        params: Params,
        args: Sequence[object],
        run: Callable[[], T],
    ) -> T:
        # What is not a primitive, such as an eager `shard_map`, runs the user's Python.
        with self._frames.paused() if primitive or name == "stage" else nullcontext():
            return self._observe(primitive, name, params, args, run)

    def _observe(
        self,
        primitive: core.Primitive | None,
        name: str,
        params: Params,
        args: Sequence[object],
        run: Callable[[], T],
    ) -> T:
        session, prepared, pure = self._session, None, None
        if primitive is probe.PRIMITIVE and not session.is_over:
            with session.looking():
                self.catch_up()
                self._follower.probe(params, args)
            return run()
        # JAX refuses an argument that was donated earlier.
        if not session.is_watching or any(is_concrete(a) and a.is_deleted() for a in args):
            return run()
        with session.looking():
            if pure := self._references.without(primitive, name, params, args):
                prepared = self._prepare(None, "jit", pure.params, pure.args)
            elif name not in ("new_ref", "freeze"):
                prepared = self._prepare(primitive, name, params, args)
        thread = threading.get_ident()
        is_outermost = thread not in self._running
        self._running.add(thread)
        try:
            result = run()
        finally:
            if is_outermost:
                self._running.discard(thread)
        is_one = isinstance(result, jax.Array | jax.Ref) or not isinstance(result, Iterable)
        outs: list[Any] = [result] if is_one else list(result)  # type: ignore[call-overload]
        with session.looking():
            if name == "new_ref":
                self._references.made(outs[0], args[0])
            if prepared is not None:
                prepared.dispatch.outs = self._references.after(pure, outs) if pure else outs
                self._queue(prepared)
                session.tell("dispatched", prepared.dispatch)
        if prepared is not None:
            self.after_each()
        return result

    def catch_up(self) -> None:
        """Examines the results of the last operation, if that is still to do."""
        session = self._session
        with session.looking():
            run, self._waiting = self._waiting, None
            if run is None or not self._has_succeeded(run):
                return
            if run.statistics:
                session.tell("measured", run)
            if masks.has_births(session, run, self._program_of):
                run.look = run.look._replace(has_births=True)
            if run.is_due or run.is_wanted or self._is_surprising(run):
                self._follow(run)
                if masks.replay_missed_births(session, run, self._program_of):
                    run.look = run.look._replace(has_births=True)
                    self._follow(run)

    def finish(self) -> None:
        """Replays the last call of each small function too, as that is where a sum stalls."""
        self.catch_up()
        for run in list(self._last_skipped.values()):
            outs = run.dispatch.outs
            kept = [array for array in run.entry.kept.values() if is_concrete(array)]
            # A nan among the results has been explained, or has healed since.
            if all(map(is_readable, (*kept, *outs))) and not any(map(self._outputs.held, outs)):
                with self._session.looking():
                    run.is_due = True
                    self._follow(run)
        self._last_skipped.clear()
        for history in self._histories.values():
            history.journal.close()

    @property
    def is_idle(self) -> bool:
        outs = self._waiting.dispatch.outs if self._waiting else ()
        return not self._running and all(is_readable(out) and out.is_ready() for out in outs)  # type: ignore[attr-defined]

    @property
    def has_seen_any(self) -> bool:
        return bool(self._histories)

    def compared(self) -> tuple[ComparedSteps, ...]:
        return tuple(
            ComparedSteps(name, site.line, runs, steps, site.file, str(precision.widest()))
            for (site, name, _), history in self._histories.copy().items()
            if history.user_written
            and len(steps := tuple(sorted(set(history.compared)))) < (runs := history.runs)
        )

    def _prepare(
        self, primitive: core.Primitive | None, name: str, params: Params, args: Sequence[object]
    ) -> Run:
        """Keeps what a replay would need, before the operation can donate or change it."""
        session, info = self._session, source_info_util.current()
        # In a backward pass, this is the place of the operation being differentiated.
        site = session.sites.of_source_info(info) or session.sites.current()
        self._frames.dispatched_at(site)
        name_stack = str(info.name_stack)
        key = site, str(params.get("name") or name), name_stack
        if key not in self._histories:
            bit = 1 << min(len(self._histories), budget.MOST_BITS)
            self._histories[key] = History(self._is_user_written(params), bit)
        history, calls = self._histories[key], self._frames.current_calls()
        call, is_transformed = calls[-1] if calls else None, "(" in name_stack
        dispatch = Dispatch(
            site, name, params, args, (), history.runs, history.user_written, call, is_transformed
        )
        is_due = history.runs >= history.next_followed and session.now() >= history.next_compared_at
        history.runs += 1
        program = None
        if history.user_written or (not is_due and indices.may_be_checked(site, name, params)):
            program = self._program(history, site, primitive, dispatch)
        donated = params.get("donated_invars") or [False] * len(args)
        continues = (
            not is_due
            and program is not None
            and not (program.has_callbacks or history.holds_masks)
            and (primitive is not None or "rerun" in params)
            and (self._waiting is None or self._waiting.history is history)
            and history.journal.can_continue(args, donated)
        )
        if not continues and (name != "jit" or any(donated)):
            self.catch_up()
        rerun = params.get("rerun") or (lambda given: _bound(primitive, params, given))
        given = [np.array(arg) if isinstance(arg, np.ndarray) else arg for arg in args]
        entry = history.journal.write(given, donated, rerun, continues)
        operation = Operation(name, site, params, (), primitive, name_stack=name_stack)
        run = Run(
            dispatch, operation, history, entry, program, [c.site for c in calls[::-1]], is_due
        )
        # A replay sees every index of a small program itself.
        if program and (not is_due or program.is_large or jax.process_count() > 1):
            self._check_indices(run, program)
        return run

    def _program(
        self, history: History, site: Site, primitive: core.Primitive | None, dispatch: Dispatch
    ) -> programs.Program | None:
        params, args = dispatch.params, dispatch.args
        identity: Hashable
        if dispatch.name == "jit":
            identity = params["jaxpr"]
        elif primitive is None:
            return None
        else:
            plain = [str(v) for v in params.values() if not history.user_written]
            identity = *map(jax.typeof, args), *jaxprs.inner(params), *plain
        if (program := history.programs.get(identity)) is None:
            closed: Any = params.get("jaxpr")
            if primitive and dispatch.name != "jit":
                closed = programs.of_primitive(primitive, params, args)
            if len(history.programs) == _MOST_PROGRAMS:
                del history.programs[next(iter(history.programs))]
            program = programs.Program(closed, self._session.sites, site)
            history.programs[identity] = program
        return program

    def _program_of(self, run: Run) -> programs.Program | None:
        return self._program(run.history, run.dispatch.site, run.operation.primitive, run.dispatch)

    def _check_indices(self, run: Run, program: programs.Program) -> None:
        with self._session.looking():
            try:
                if check := program.index_check:
                    run.index_flags = check.start(run.dispatch.args)  # type: ignore[arg-type]
            except jaxprs.UnreadableError as reason:
                program.index_check = None
                self._session.skip(run.dispatch.site, f"the indices in {reason}")

    def _queue(self, run: Run) -> None:
        """Starts measuring a run, and meanwhile examines the one before it."""
        dispatch, history = run.dispatch, run.history
        if history.user_written:
            run.reading = history.gauge.start(dispatch.outs)
            history.journal.note_results(dispatch.outs)
        self.catch_up()
        self._waiting = run
        run.is_wanted = self._has_news(history, dispatch.args)
        if run.is_due or run.is_wanted:
            self.catch_up()

    def _has_succeeded(self, run: Run) -> bool:
        """Waits for a run. That is the program's time, and any failure is the program's to meet."""
        try:
            with self._session.waiting():
                if run.reading:
                    run.reading.wait()
                    return True
                outs = jax.block_until_ready(run.dispatch.outs)
                return all(map(is_readable, outs))
        except Exception:
            return False

    def _is_user_written(self, params: Params) -> bool:
        sites = self._session.sites
        for jaxpr in jaxprs.inner(params):
            if any(sites.of_equation(e) or self._is_user_written(e.params) for e in jaxpr.eqns):
                return True
        return False

    def _has_news(self, history: History, args: Sequence[object]) -> bool:
        """Whether an argument has a fault that has yet to be followed through this operation."""
        helds = filter(None, map(self._outputs.held, args))
        return any(
            held.faults and not held.used and not held.places & history.bit for held in helds
        )

    def _is_surprising(self, run: Run) -> bool:
        history, look, site = run.history, run.look, run.dispatch.site
        alarms = look.alarms
        if alarms and alarms not in history.causes:
            if len(history.causes) < _MOST_SURPRISES or not self._session.findings:
                return True
            self._session.skip(site, "the causes of further nans and infs, after very many")
        is_cheap = len(history.looks) < _MOST_SURPRISES and not run.is_large
        is_cheap &= history.operations < budget.SURPRISE_OPERATIONS
        if is_cheap and look not in history.looks and not run.spans_processes:
            return True
        if not history.user_written:
            text = "an operation that ran very often, or on large arrays, was only sampled"
            self._session.note(site, text)
        elif not run.is_large:
            # The call is left out, as it holds on to all the variables of its frame.
            if run.dispatch.call:
                run.dispatch = replace(run.dispatch, call=None)
            self._last_skipped[history] = run
        # The same causes are taken to be at work as when the results last looked like this.
        self._follower.skip(run, history.causes.get(alarms, ()))
        return False

    def _follow(self, run: Run) -> None:
        session, dispatch, history = self._session, run.dispatch, run.history
        before = session.operations
        self._last_skipped.pop(history, None)
        if dispatch.count >= history.next_followed:
            # Set now, so that a replay that fails is not tried again at every step.
            history.next_followed = 2 * (dispatch.count + 1)
        history.looks.add(run.look)
        history.causes.setdefault(run.look.alarms, [])
        history.causes[run.look.alarms] = causes = self._follower.follow(run)
        history.holds_masks = masks.holds_masks(session, run)
        if run.look.has_births and not any(causes):
            session.skip(dispatch.site, "a new nan or inf beside known ones, which did not recur")
        cost = max(session.operations - before, 1)
        history.operations += cost
        if run.is_due:
            # A costly call gets fewer turns, which keeps a long run near its plain speed.
            allowed = budget.FUNCTION_OPERATIONS if history.user_written else budget.SITE_OPERATIONS
            is_early = history.operations < allowed and not run.is_large
            growth = 2 if cost < budget.LOOP_OPERATIONS // 2 else 8
            history.next_followed = (dispatch.count + 1) * (1 if is_early else growth)

    def _before_reading(self, array: jax.Array) -> None:
        self.catch_up()
        # What a callback reads in the middle of a compiled call is for the replay to explain.
        if threading.get_ident() not in self._running and dtypes.is_inexact(array.dtype):
            self._follower.notice_nans(array)


def _bound(primitive: core.Primitive | None, params: Params, args: Sequence[Any]) -> walk.Arrays:
    """Runs a compiled function again as the program did, so that nothing is compiled anew."""
    assert primitive is not None
    return list(primitive.bind(*args, **params))
