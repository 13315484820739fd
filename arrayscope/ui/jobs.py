"""Runs a job for a page: shows its place in the queue, and cancels it if the visitor leaves."""

import threading
import time
import uuid
from collections.abc import Callable, Sequence

import streamlit as st

from arrayscope import runner
from arrayscope.runner.job import Job, Json, Outcome, Status
from arrayscope.ui import access

_POLL_SECONDS = 0.1
_QUIET_SECONDS = 0.4
# Long enough for a rerun that wants the same job, such as a reveal, to pick it up again.
_GRACE_SECONDS = 1.0


def run(
    job: Job, label: str = "Running", on_events: Callable[[Sequence[Json]], None] | None = None
) -> Outcome:
    """Waits for `job`. `on_events` gets all events so far, whenever there are new ones."""
    if not job.profile.trusted and (refusal := access.refusal()):
        return Outcome(Status.CANCELLED, refusal)
    status, shown, drawn = st.empty(), "", 0
    ticket, started = _ticket(job), time.monotonic()
    session = st.session_state
    abandoned = session["abandoned-jobs"]
    try:
        while (outcome := ticket.wait(_POLL_SECONDS)) is None:
            session.get("visitor")  # Streamlit can interrupt a script only when it is called.
            text = f"Waiting: number {place} in the queue" if (place := ticket.place) else label
            if text != shown and time.monotonic() - started > _QUIET_SECONDS:
                status.caption(f":material/hourglass_top: {text}…")
                shown = text
            if on_events and len(events := list(ticket.events)) != drawn:
                on_events(events)
                drawn = len(events)
    except BaseException:
        _abandon(ticket, abandoned)
        raise
    status.empty()
    return outcome


def _ticket(job: Job) -> runner.Ticket:
    abandoned: list[runner.Ticket] = st.session_state.setdefault("abandoned-jobs", [])
    visitor: str = st.session_state.setdefault("visitor", uuid.uuid4().hex)
    for ticket in list(abandoned):
        if ticket.job == job and not ticket.cancelled.is_set() and _claim(ticket, abandoned):
            return ticket
    # Quick work in a resident worker must not displace the visitor's long job.
    return runner.submit(job, None if job.profile.resident else visitor)


def _abandon(ticket: runner.Ticket, abandoned: list[runner.Ticket]) -> None:
    def cancel() -> None:
        if _claim(ticket, abandoned):
            ticket.cancel()

    abandoned.append(ticket)
    timer = threading.Timer(_GRACE_SECONDS, cancel)
    timer.daemon = True
    timer.start()


def _claim(ticket: runner.Ticket, abandoned: list[runner.Ticket]) -> bool:
    try:
        abandoned.remove(ticket)
    except ValueError:
        return False
    return True
