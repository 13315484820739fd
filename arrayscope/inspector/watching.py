"""Watches what this thread, and those that work for it, run between `start` and `stop`."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any, Self

import jax
from jax.extend import source_info_util

from arrayscope.engine import compatibility, coverage
from arrayscope.inspector import budget, kinds
from arrayscope.inspector.child_processes import ChildProcesses
from arrayscope.inspector.code import source
from arrayscope.inspector.code.sites import Site, Sites
from arrayscope.inspector.kinds.error import Error
from arrayscope.inspector.report import AREAS, KINDS, READ_FROM_PYTHON, ComparedSteps, Report, Stop
from arrayscope.inspector.session import Session
from arrayscope.inspector.training.history import History
from arrayscope.inspector.training.tracker import Tracker
from arrayscope.inspector.watch import threads
from arrayscope.inspector.watch.annotations import Annotator
from arrayscope.inspector.watch.dispatches import Dispatches
from arrayscope.inspector.watch.frames import Frames
from arrayscope.inspector.watch.gradients import Gradients
from arrayscope.inspector.watch.outputs import Outputs
from arrayscope.inspector.watch.timers import Timers

# JAX should name the user's lines in its messages, and not ours that they pass through.
source_info_util.register_exclusion(os.path.dirname(__file__))
source_info_util.register_exclusion(os.path.dirname(compatibility.__file__))


class Watch:
    """One watched run. The program runs once, and computes what it would unwatched.

    `annotate` also gets the numbers of the arrays on lines that are traced. That leaves probes in
    the cached jaxprs, which compute nothing but show if one is printed. `is_user_file` tells the
    user's code from libraries by its file name. `after_each` is called after every operation, and
    may end the program by raising.
    """

    def __init__(
        self,
        annotate: bool = False,
        is_user_file: Callable[[str], bool] = source.is_user_file,
        after_each: Callable[[], None] = lambda: None,
    ) -> None:
        self.session = session = Session(Sites(is_user_file))
        self._frames = Frames(
            session, budget.QUIET_SCRIPT_DISPATCHES if annotate else budget.QUIET_DISPATCHES
        )
        self._dispatches = Dispatches(session, self._frames)
        self._dispatches.after_each = after_each
        self._annotator = session.listener(Annotator)
        self._annotator.probes_tracers = annotate
        session.listener(Gradients)
        for check in kinds.CHECKS:
            session.listener(check)
        self._installed, self.is_ending = ExitStack(), False
        self._backend, self._children = "", ChildProcesses()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        """Functions that are already running are watched too, from their next statement on."""
        enter = self._installed.enter_context
        enter(compatibility.watching(self._observe))
        enter(compatibility.seeing_reads(self.session.listener(Outputs).read))
        enter(compatibility.seeing_compiled_calls())
        enter(compatibility.locating_backward_rules(self.session.sites.is_user_code))
        enter(threads.watching(self.session, self._observe))
        self._children.start()
        self._installed.callback(self._children.stop)
        enter(self.session.listener(Timers).seeing_compilations())
        self._frames.start()

    def stop(self, result: object = None) -> None:
        """The arrays in `result`, a pytree, count as outputs, as do all that were never used."""
        if self.session.is_over:
            return
        session = self.session
        self._frames.stop()
        self._installed.close()
        with session.looking():
            session.threads.clear()
            if misfit := compatibility.misfit():
                session.skip(session.sites.nowhere, f"this version of JAX, in which {misfit}")
        self._conclude(result, waits=True)

    def _conclude(self, result: object, waits: bool) -> None:
        """Unless it `waits`, work that the device has not finished is left unexamined."""
        session, outputs, self.is_ending = self.session, self.session.listener(Outputs), True
        with jax.core.eval_context():
            if waits or self._dispatches.is_idle:
                self._dispatches.finish()
            with session.looking():
                outputs.report(result)
            with session.looking():
                outputs.finish()
                session.digits.close()
            session.tell("ended")
        # Asking for the backend would start it.
        self._backend = jax.default_backend() if self._dispatches.has_seen_any else ""
        session.is_over = True

    def abandon(self) -> None:
        """Makes the findings final, from wherever a signal has interrupted the program."""
        if self.session.looker is None and not self.is_ending:
            self._frames.stop()
            self._conclude(None, waits=False)

    def site_of(self, error: BaseException) -> Site:
        """The innermost of the user's lines that an exception passed through."""
        return self.session.listener(Error).site_of(error)

    def explain(self, error: BaseException) -> None:
        """Adds a finding for the exception that ended the program."""
        with self.session.looking():
            self.session.listener(Error).explain(error)

    def report(self) -> Report:
        """What has been found so far. Any thread may ask."""
        session = self.session
        unfinished = None if self.session.is_over else Stop(0, "The program was still running.")
        gaps, compared = (*session.gaps(), *self._children.gaps()), self._dispatches.compared()
        return Report(
            session.current_findings(),
            self._annotator.annotations(),
            self._annotator.casts(),
            _checked(gaps, compared),
            gaps,
            jax_version=jax.__version__,
            backend=self._backend,
            digits=session.digits.all(),
            compared=compared,
            stopped=session.stopped or unfinished,
        )

    def histories(self) -> list[History]:
        """Of the loops that train or keep a state. Any thread may ask."""
        with self.session.looking():
            for loop in self.session.listener(Tracker).loops:
                loop.flush()
        return self.session.listener(Tracker).histories()

    def _observe(self, *operation: Any) -> Any:
        if self._children.is_in_fork:
            self._children.note_jax_in_fork()
            return operation[-1]()
        return self._dispatches.observe(*operation)


def _checked(gaps: Sequence[coverage.Gap], compared: Sequence[ComparedSteps]) -> tuple[str, ...]:
    """The kinds that were looked for in every part of the program."""
    if coverage.holes(gaps):
        return tuple(kind for kind in KINDS if kind in READ_FROM_PYTHON)
    uncompared = (
        AREAS["Rounding"].keys() - {"overflow"} if any(not c.steps for c in compared) else ()
    )
    return tuple(kind for kind in KINDS if kind not in uncompared)
