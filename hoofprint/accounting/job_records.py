"""One record for each submission of an application, folded from its events."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec import UNSET

from hoofprint.accounting.answers import JobAnswer
from hoofprint.accounting.meter import Consumption, Meter
from hoofprint.accounting.results import Causes, Results
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ENDED, JobResult
from hoofprint.domain.resources import Resources, add, canonical, largest_of
from hoofprint.domain.time import to_datetime
from hoofprint.output.documents import datetime_or_none, in_seconds, unit_seconds
from hoofprint.projections.state import Gap
from hoofprint.query.moments import Period
from hoofprint.query.provenance import Provenance, add_gap, gap_spans

JOB_TYPES = (
    *(*Meter.TYPES, *Meter.GROUP_TYPES, *Causes.TYPES),
    *("app_rejected", "ask_added", "ask_withdrawn", "gap_reported"),
)
_SHOWN: dict[JobResult | None, str] = {
    "succeeded": "Completed",
    "failed": "Failed",
    "cancelled": "Cancelled",
    "timeout": "Timeout",
    "preempted": "Preempted",
    "node_lost": "NodeLost",
}


@dataclass(slots=True)
class Job:
    app: str
    seq: int  # of its submission, since a name can be used again
    user: str
    submitted: int
    queue: str | None = None  # None if it was rejected, like `group`
    group: str | None = None  # the last that its usage went to
    outcome: str = "New"  # its state, or Removed
    started: int | None = None  # its first real allocation
    ended: int | None = None
    wait: int = 0  # until it started, or else until it ended or the period did
    run: int = 0  # the time in which it held a real allocation
    allocations: int = 0  # real ones
    preempted: int = 0  # of those
    peak: Resources = field(default_factory=dict)
    usage: Consumption = field(default_factory=dict)
    ended_by_preemption: bool = False
    result: JobResult | None = None
    held: int = 0  # the part of its wait in which none of its asks was eligible yet
    gaps: Sequence[Gap] = ()  # those that touch its life

    def answer(self, period: Period, log: Provenance) -> JobAnswer:
        return JobAnswer(
            app=self.app,
            seq=self.seq,
            user=self.user,
            group=self.group,
            queue=self.queue,
            outcome=self.outcome,
            submitted=to_datetime(self.submitted),
            started=datetime_or_none(self.started),
            ended=datetime_or_none(self.ended),
            wait_s=in_seconds(self.wait),
            run_s=in_seconds(self.run),
            allocations=self.allocations,
            preempted=self.preempted,
            peak=canonical(self.peak),
            usage=unit_seconds(self.usage),
            ended_by_preemption=self.ended_by_preemption,
            result=self.result,
            held_s=in_seconds(self.held),
            provenance=Provenance(log.history, log.source, gap_spans(self.gaps)),
            counted_to=to_datetime(period.end) if self.ended is None else UNSET,
            ending=period.ending if self.ended is None else UNSET,
        )


def shown_outcome(job: Job | JobAnswer) -> str:
    """The scheduler calls an application Completed once it holds nothing, whatever the reason."""
    return "Failed" if job.outcome == "Failed" else _SHOWN.get(job.result, job.outcome)


@dataclass(slots=True)
class _LiveJob:
    job: Job
    first_group: str
    held: Resources = field(default_factory=dict)  # real allocations only
    since: int = 0  # when `held` last changed
    completing_since: int | None = None  # when it entered Completing, while it stays there
    preempted_at: int | None = None  # when it last lost an allocation, if it got none since
    results: Results = field(default_factory=Results)
    first_asked: int = 0
    eligible: int | None = None  # when the first of its asks was
    # When each allocation began, and the run until then. One that is unbound never started.
    starts: dict[str, tuple[int, int]] = field(default_factory=dict)
    first_start: tuple[int, int] | None = None  # of those that were released

    def asked(self, event: ev.AskAdded) -> None:
        self.results.asked(event)
        eligible = event.at + ((event.details and event.details.held) or 0)
        if self.eligible is None:
            self.first_asked, self.eligible = event.at, eligible
        self.eligible = min(self.eligible, eligible)

    def allocated(self, event: ev.AskEvent) -> None:
        self.job.allocations += 1
        self.preempted_at = None
        self.results.started()
        self.hold(event.resources, 1, event.at)
        self.starts[event.key] = event.at, self.job.run

    def released(self, event: ev.AllocationReleased, result: JobResult | None) -> None:
        self.hold(event.resources, -1, event.at)
        if event.victim:
            self.preempted_at = event.at
        start = self.starts.pop(event.key)
        if not event.ends_ask:
            self.job.allocations -= 1
        else:
            self.first_start = min(start, self.first_start or start)
            self.results.ended(event.key, event.at, result)

    def hold(self, change: Resources, times: int, now: int) -> None:
        self.count_up_to(now)
        self.held = add(self.held, change, times)
        self.job.peak = largest_of([self.job.peak, self.held])

    def count_up_to(self, now: int) -> None:
        if self.held:
            self.job.run += now - self.since
            self.job.usage = add(self.job.usage, self.held, now - self.since)
        self.since = now

    def close(self, now: int, gaps: list[Gap]) -> Job:
        job = self.job
        if not self.starts and job.outcome not in ("New", "Accepted", "Running", "Resuming"):
            job.result = self.results.overall()
        job.ended_by_preemption = (
            job.outcome in ("Completing", "Completed", "Removed")
            and not self.held
            and job.result != "succeeded"
            and (self.preempted_at == self.since or job.result == "preempted")
        )
        self.count_up_to(now)
        first = self.first_start
        for start in self.starts.values():
            first = min(start, first or start)
        job.started, run_before = first or (None, job.run)
        job.run -= run_before
        until = self.completing_since if job.started is None else job.started
        if until is None:
            until = now
        job.wait = until - job.submitted
        if self.eligible is not None:
            job.held = min(self.eligible, until) - self.first_asked
        return _with_gaps(job, now if job.ended is None else job.ended, gaps)


def jobs_of(events: Iterable[ev.Event], period: Period) -> Iterator[Job]:
    """Those alive in the period, from the `JOB_TYPES` since the log's first event."""
    tracker = JobTracker(period)
    yield from tracker.follow(events)
    yield from tracker.still_alive()


class JobTracker:
    def __init__(self, period: Period) -> None:
        self._period, self._causes = period, Causes()
        self._live: dict[str, _LiveJob] = {}
        self._gaps: list[Gap] = []

    def follow(self, events: Iterable[Any]) -> Iterator[Job]:
        """The jobs that these events end."""
        by_name, causes, gaps, period = self._live, self._causes, self._gaps, self._period
        for event in events:
            kind = type(event)
            if kind is ev.ReleaseReceived:
                causes.latest = event
                if event.result and event.key is None and (live := by_name.get(event.app)):
                    live.results.ended(None, event.at, event.result)  # it may have no ask left
            elif kind is ev.NodeRemovalRequested:
                causes.latest = event
            elif kind is ev.GapReported:
                add_gap(gaps, event.at, event.until)
            elif kind is ev.AppRejected:
                if event.at >= period.start:
                    job = _submitted(event, outcome="Rejected", ended=event.at)
                    yield _with_gaps(job, event.at, gaps)
            elif kind is ev.AppPlaced:
                job = _submitted(event, queue=event.queue, group=event.groups[0])
                by_name[job.app] = _LiveJob(job, event.groups[0])
            elif (live := by_name.get(event.app)) and _update(live, event, causes):
                del by_name[event.app]
                ended = event.at if live.completing_since is None else live.completing_since
                if ended >= period.start:
                    live.job.ended = ended
                    yield live.close(event.at, gaps)

    def still_alive(self) -> Iterator[Job]:
        return (live.close(self._period.end, self._gaps) for live in self._live.values())


def _with_gaps(job: Job, end: int, gaps: list[Gap]) -> Job:
    if gaps:
        first = bisect_left(gaps, job.submitted, key=lambda gap: gap.end)
        job.gaps = gaps[first : bisect_right(gaps, end, key=lambda gap: gap.start)]
    return job


def _submitted(event: ev.AppPlaced | ev.AppRejected, **known: Any) -> Job:
    return Job(event.app, event.cause or event.seq, event.user, event.at, **known)


def outcome_of_removal(event: ev.AppRemoved) -> str:
    """A resource manager often removes an application as soon as its work is over."""
    return {"Completing": "Completed", "Failing": "Failed"}.get(event.state, "Removed")


def _update(live: _LiveJob, event: Any, causes: Causes) -> bool:
    """True if the event ends the application."""
    job, kind = live.job, type(event)
    if kind is ev.AppStateChanged:
        job.outcome = event.state
        if event.state in ENDED:
            return True
        live.completing_since = event.at if event.state == "Completing" else None
    elif kind is ev.AppRemoved:
        job.outcome = outcome_of_removal(event)
        return True
    elif kind is ev.AppRegrouped:
        job.group = event.group or live.first_group
    elif kind is ev.AskAllocated or kind is ev.SwapCompleted:
        job.group = event.group or live.first_group
        if not event.placeholder:
            live.allocated(event)
    elif kind is ev.AskAdded:
        live.asked(event)
    elif kind is ev.AllocationReleased and not event.placeholder:
        live.released(event, causes.result(event))
    elif kind is ev.AskWithdrawn and (result := causes.result(event)):
        live.results.ended(event.key, event.at, result)
    elif kind is ev.AskResized and event.state == "allocated" and not event.placeholder:
        live.hold(event.growth, 1, event.at)
    elif kind in (ev.VictimMarked, ev.VictimSpared) and not event.placeholder:
        job.preempted += 1 if kind is ev.VictimMarked else -1
    return False
