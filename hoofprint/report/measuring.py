"""A period's timeline, usage and waits, in one pass over its events."""

from collections.abc import Iterable, Iterator, Sequence

from hoofprint.accounting.job_records import JOB_TYPES, JobTracker
from hoofprint.accounting.meter import Meter
from hoofprint.accounting.usage import Usage, UsageMeter
from hoofprint.domain.events import Event
from hoofprint.query.scope import Scope
from hoofprint.report.timeline import TIMELINE_TYPES, QueueFollower, Timeline
from hoofprint.report.waits import Waits, WaitTally

_OF_METER, _OF_TIMELINE, _OF_JOBS = map(frozenset, (Meter.TYPES, TIMELINE_TYPES, JOB_TYPES))


class Measurement:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._follower, self._meter = QueueFollower(scope), UsageMeter(scope, "user")
        self._jobs, self._waits = JobTracker(scope.period), WaitTally(scope.period.start)
        self._seq = 0  # the last event that has been read

    def offer(self, events: Sequence[Event]) -> None:
        """Consecutive events that were decoded anyway. They are used if they come next."""
        if events and events[0].seq == self._seq + 1:
            wanted, partition = events[: self.scope.period.upto - self._seq], self.scope.partition
            self._read(e for e in wanted if getattr(e, "partition", partition) == partition)
            self._seq += len(wanted)

    def finish(self, scope: Scope) -> tuple[Timeline, Usage, Waits]:
        """Reads what was not offered. `scope` may differ from the first in its `progress`."""
        after = max(self._seq, scope.period.after)
        self._read(scope.events(self._seq, after, _OF_JOBS))
        self._read(scope.events(after, scope.period.upto, _OF_TIMELINE | _OF_JOBS))
        self._waits.add(self._jobs.still_alive())
        return self._follower.finish(), self._meter.finish(), self._waits.finish()

    def _read(self, events: Iterable[Event]) -> None:
        after, meter, follower = self.scope.period.after, self._meter, self._follower

        def of_jobs() -> Iterator[Event]:
            for event in events:
                if event.type in _OF_METER and event.seq > after:
                    meter.read(event)
                if event.type in _OF_TIMELINE and event.seq > after:
                    follower.read(event)
                if event.type in _OF_JOBS:
                    yield event

        self._waits.add(self._jobs.follow(of_jobs()))
