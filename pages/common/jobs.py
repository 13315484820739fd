"""Runs a job for a page: shows its place in the queue, and cancels it if the visitor leaves."""

import threading
import uuid
from dataclasses import dataclass

import streamlit as st

from arrayscope import runner
from arrayscope.runner.job import Job, Outcome, Status
from pages.common import access, look_ahead, waiting

# Long enough for a rerun that wants the same job, such as a reveal, to pick it up again.
_GRACE_SECONDS = 1.0
_KEY = "job"


@dataclass
class _Held:
    ticket: runner.Ticket
    runs: int = 0
    """How many runs of the script have waited for it."""


def visitor() -> str:
    """A name for this browser tab, by which the runner allows it one job at a time."""
    if look_ahead.is_for_nobody():
        raise look_ahead.NoVisitorError
    name: str = st.session_state.setdefault("visitor", uuid.uuid4().hex)
    return name


def run(job: Job, label: str = "Running", *, built_in: bool = False) -> Outcome:
    """Waits for `job`. A rerun that asks for the same job keeps its place in the queue.

    `built_in` vouches that the job's code is exactly an example that ships with Arrayscope. It then
    runs for every visitor, even where nothing can confine it. In a worker that is kept warm, it
    also runs for a page that is only drawn ahead.
    """
    if built_in and job.profile.resident and look_ahead.is_for_nobody():
        return runner.run(job)
    if not (built_in or job.profile.trusted) and (refusal := access.refusal()):
        return Outcome(Status.CANCELLED, refusal)
    held: _Held | None = st.session_state.get(_KEY)
    if held is None or held.ticket.job != job or held.ticket.cancelled.is_set():
        held = st.session_state[_KEY] = _Held(runner.submit(job, visitor()))
    held.runs = this_run = held.runs + 1
    ticket, slot = held.ticket, st.empty()
    try:
        waiting.block(ticket.wait, lambda: ticket.place, label, slot)
        slot.empty()
    except BaseException:  # Streamlit is ending this run.
        timer = threading.Timer(_GRACE_SECONDS, _cancel_if_left, (held, this_run))
        timer.daemon = True
        timer.start()
        raise
    st.session_state[_KEY] = None
    outcome = ticket.wait()
    assert outcome
    return outcome


def _cancel_if_left(held: _Held, last_run: int) -> None:
    if held.runs == last_run:
        held.ticket.cancel()
