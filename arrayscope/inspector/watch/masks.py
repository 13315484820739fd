"""Asks whether a run made a nan or an inf that a mask or a placeholder would hide."""

from collections.abc import Callable

from arrayscope.engine import fetch, jaxprs, placement
from arrayscope.inspector.session import Session
from arrayscope.inspector.watch.programs import Program
from arrayscope.inspector.watch.runs import Run, is_readable

ProgramOf = Callable[[Run], Program | None]


def has_births(session: Session, run: Run, program_of: ProgramOf) -> bool:
    """Whether the run's own arithmetic is known to have made a nan or an inf in its results.

    Asking compiles the program again, so it is done only where no replay is going to tell.
    """
    history, look = run.history, run.look
    if not any(nan or inf for nan, inf, _ in look.symptoms):
        return False
    born = history.causes.get(look._replace(has_births=True).alarms)
    if born and any(born) and session.findings:
        return True
    is_new = born is None and look.alarms not in history.causes
    if run.is_due or run.is_wanted or is_new:
        # The replay comes first for a large call's nan, which is seldom a placeholder.
        is_asked = _has_loop(run) and not _is_large_with_nan(run)
    else:
        is_asked = history.holds_masks = holds_masks(session, run)
    return is_asked and _ask(session, run, program_of(run))


def replay_missed_births(session: Session, run: Run, program_of: ProgramOf) -> bool:
    """After the replay of a large call whose nans had no fault behind them: whether its arithmetic
    made others, in the steps of a loop that the replay jumped over."""
    is_open = run.history.holds_masks and not run.look.has_births and _is_large_with_nan(run)
    return is_open and _has_loop(run) and _ask(session, run, program_of(run))


def _ask(session: Session, run: Run, program: Program | None) -> bool:
    if program is None:
        return False
    try:
        if run.spans_processes:
            raise jaxprs.UnreadableError("arrays that span processes")
        if not all(map(is_readable, run.dispatch.outs)):
            raise jaxprs.UnreadableError("results that were donated at once")
        with placement.unconstrained():
            return bool(fetch.to_host(program.birth_check(run.arguments(), [*run.dispatch.outs])))
    except jaxprs.UnreadableError as reason:
        session.skip(run.dispatch.site, f"new nans and infs beside known ones, in {reason}")
        return False


def holds_masks(session: Session, run: Run) -> bool:
    """Whether a result has nans or infs, apart from those of a fault that is being reported."""
    causes = run.history.causes.get(run.look.alarms) if session.findings else None
    return any(
        (nan or inf) and not (causes and causes[position])
        for position, (nan, inf, _) in enumerate(run.look.symptoms)
    )


def _has_loop(run: Run) -> bool:
    """A replay jumps over most steps of a loop."""
    names = {run.dispatch.name, *jaxprs.primitives_in(run.dispatch.params)}
    return not names.isdisjoint(("scan", "while"))


def _is_large_with_nan(run: Run) -> bool:
    return run.is_large and any(nan for nan, *_ in run.look.symptoms)
