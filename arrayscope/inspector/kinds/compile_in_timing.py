"""A timer ran over a first call, and so measured tracing and compiling."""

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.watch.timers import Interval
from arrayscope.links import Link

_MEANS_COMPILING = r"compil|warm.?up|tracing"
_NOTABLE_SHARE = 0.1


class CompileInTiming(Check):
    kind = "compile-in-timing"

    def ended(self) -> None:
        session = self.session
        for interval in session.timers.intervals:
            start, stop = interval.start, interval.stop
            compilations = session.clock.compilations[start.compilations : stop.compilations]
            seconds = sum(compilation.seconds for compilation in compilations)
            if seconds <= _NOTABLE_SHARE * interval.seconds or self._is_meant(interval):
                continue
            longest = max(compilations, key=lambda compilation: compilation.seconds)
            line = longest.lines.get(stop.function, stop.line)
            if any(("retrace", at) in session.findings for at in longest.lines.values()):
                continue
            if ("unblocked-timing", stop.line) in session.findings and not self._is_jitted(
                interval
            ):
                continue
            self.report(
                line if start.line <= line <= stop.line else stop.line,
                f"Of the {evidence.duration(interval.seconds)} that the timer read, "
                f"{evidence.duration(seconds)} was compiling `{longest.name}`"
                f"{' and more' * (len({c.name for c in compilations}) > 1)}, which happens only on "
                "the first call.",
                "Call it once with the same shapes and dtypes before starting the timer.",
                Link("dispatch", {"view": "stopwatches"}),
            )

    def _is_jitted(self, interval: Interval) -> bool:
        work = self.session.timers.work[interval.start.dispatches : interval.stop.dispatches]
        return any(job.scripted for job in work)

    def _is_meant(self, interval: Interval) -> bool:
        """It is labelled as compiling, is left out of a statistic, or is a run's wall time."""
        if interval.set_aside or interval.site.says(_MEANS_COMPILING):
            return True
        work = self.session.timers.work[interval.start.dispatches : interval.stop.dispatches]
        return any(job.continues for job in work) and not interval.averaged
