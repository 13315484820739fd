"""Runs a job in a disposable, limited process. Knows nothing of topics or exercises."""

import atexit
import threading

from arrayscope.runner.job import Job, Outcome, Profile, Status
from arrayscope.runner.pool import Confinement
from arrayscope.runner.scheduler import Runner, Ticket

__all__ = [
    "Confinement",
    "Job",
    "Outcome",
    "Profile",
    "Status",
    "Ticket",
    "confinement_state",
    "prepare",
    "run",
    "shut_down",
    "submit",
]

_lock = threading.Lock()
_runner: Runner | None = None


def submit(job: Job, visitor: str | None = None) -> Ticket:
    return _shared().submit(job, visitor)


def run(job: Job) -> Outcome:
    return _shared().run(job)


def prepare(profile: Profile, module: str) -> None:
    """Starts a worker in the background for a coming job whose target is in `module`."""
    _shared().pool.prepare(profile, module)


def confinement_state() -> Confinement:
    try:
        return _shared().pool.confinement()
    except Exception as error:  # Whatever went wrong, confinement is not proven.
        return Confinement(False, f"its test did not finish ({error})")


@atexit.register
def shut_down() -> None:
    """Ends every worker. A later job starts the runner again."""
    global _runner
    with _lock:
        runner, _runner = _runner, None
    if runner:
        runner.close()


def _shared() -> Runner:
    global _runner
    with _lock:
        if _runner is None:
            _runner = Runner()
        return _runner
