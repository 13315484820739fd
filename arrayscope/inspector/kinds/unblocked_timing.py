"""A timer was stopped without waiting for the work that it was timing."""

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Check
from arrayscope.inspector.watch.timers import Interval
from arrayscope.links import Link

_MEANS_DISPATCH = r"dispatch|enqueue|launch"


class UnblockedTiming(Check):
    kind = "unblocked-timing"

    def ended(self) -> None:
        timers = self.session.timers
        for interval in timers.intervals:
            start, stop = interval.start, interval.stop
            work = timers.work[start.dispatches : stop.dispatches]
            pending = timers.work[max(start.dispatches, stop.awaited) : stop.dispatches]
            if 2 * sum(job.cost for job in pending) <= sum(job.cost for job in work):
                continue
            if interval.site.says(_MEANS_DISPATCH) and self._is_also_awaited(interval):
                continue
            largest = max(pending, key=lambda job: job.cost)
            self.report(
                stop.line,
                f"The timer read {evidence.duration(interval.seconds)}, but nothing had waited "
                f"for the result of line {largest.line}. JAX returns before the work is done, so "
                "this times handing it over.",
                "Call `jax.block_until_ready` on the result before reading the clock.",
                Link("dispatch", {"view": "stopwatches"}),
            )

    def _is_also_awaited(self, interval: Interval) -> bool:
        return any(
            other.stop.awaited >= interval.stop.dispatches
            for other in self.session.timers.intervals
        )
