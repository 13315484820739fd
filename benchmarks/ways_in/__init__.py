"""Times each feature through each way in, on a small input and on one ten times as large."""

from collections.abc import Iterator

from benchmarks.effort import sized
from benchmarks.figure import Figure
from benchmarks.ways_in import pages, processes
from benchmarks.ways_in.subject import Subject
from tests import live


def measure() -> Iterator[Figure]:
    """A function's baseline is its plain first call, and a command's is a plain process."""
    for subject in map(Subject, sized((3, 30), (1,))):
        first_call = processes.first_call_seconds(subject)
        yield from processes.in_python(subject, first_call)
        yield from processes.commands(subject)
        yield from processes.in_pytest(subject)
        with live.chromium() as browser, live.serving() as server:
            yield from pages.measure(browser, server, subject, first_call)
