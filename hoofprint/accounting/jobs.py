"""One record for each submission of an application."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple, cast

from msgspec import UNSET

from hoofprint.accounting.answers import JobAnswer
from hoofprint.accounting.meter import Consumption, Holding, Meter
from hoofprint.accounting.results import Causes, Results
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ENDED, JobResult
from hoofprint.domain.resources import Resources, add, canonical
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import to_datetime
from hoofprint.output.documents import in_seconds, unit_seconds
from hoofprint.projections.state import Gap
from hoofprint.query.moments import Period
from hoofprint.query.names import UnknownName
from hoofprint.query.provenance import Provenance, add_gap, gap_spans
from hoofprint.query.scope import Scope
from hoofprint.query.search import EventFilter, check_names, quoted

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
            started=None if self.started is None else to_datetime(self.started),
            ended=None if self.ended is None else to_datetime(self.ended),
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


class JobFilter(NamedTuple):
    app: str | None = None
    user: str | None = None
    group: str | None = None
    queue: str | None = None  # or any below it
    outcomes: Collection[str] = ()

    def admits(self, job: Job) -> bool:
        return (
            self.app in (None, job.app)
            and self.user in (None, job.user)
            and self.group in (None, job.group)
            and (self.queue is None or self.queue.lower() in lineage(job.queue or ""))
            and (
                not self.outcomes
                or shown_outcome(job) in self.outcomes
                or (job.outcome in self.outcomes and not _misreads_as_completed(job))
            )
        )


def _misreads_as_completed(job: Job) -> bool:
    """One that was preempted is found both as Preempted and by its state."""
    return job.outcome == "Completed" and job.result not in (None, "succeeded", "preempted")


def list_jobs(scope: Scope, wanted: JobFilter) -> Iterator[Job]:
    """Those alive in the period, as they stood at its end. Memory holds only the live ones.

    So they come in the order in which they leave the cluster, and then the rest, oldest first.
    """
    found = False
    for job in jobs_of(_events_about(scope, wanted), scope.period):
        if wanted.admits(job):
            found = True
            yield job
    if not found:
        _refuse_unknown_names(scope, wanted)


def jobs_of(events: Iterator[ev.Event], period: Period) -> Iterator[Job]:
    """As `list_jobs`, from the `JOB_TYPES` since the log's first event."""
    jobs = _JobTracker(period.end).follow(events)
    return (job for job in jobs if job.ended is None or job.ended >= period.start)


def job_answers(
    scope: Scope, wanted: JobFilter, order: str | None = None, limit: int | None = None
) -> Iterator[JobAnswer]:
    """Without an order they stream. A wrong name is refused before the first is asked for."""
    found: Iterable[Job] = list_jobs(scope, wanted)
    if order:
        found = sort_jobs(found, order, limit)
    else:
        found = islice(found, limit)
        found = chain(list(islice(found, 1)), found)
    log = scope.provenance()
    return (job.answer(scope.period, log) for job in found)


def _events_about(scope: Scope, wanted: JobFilter) -> Iterator[ev.Event]:
    role, name = ("app", wanted.app) if wanted.app else ("user", wanted.user)
    if not name:
        return scope.events(0, scope.period.upto, JOB_TYPES)
    # The search also finds the name in other roles, and so events of other applications.
    needles = [quoted(name), *Causes.NEEDLES, '"gap_reported"']
    found = scope.events(0, scope.period.upto, JOB_TYPES, needles)
    return (event for event in found if getattr(event, role, name) == name)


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
        start = self.starts.pop(event.key)
        if not event.ends_ask:
            self.job.allocations -= 1
        else:
            self.first_start = min(start, self.first_start or start)
            self.results.ended(event.key, event.at, result)

    def hold(self, change: Resources, times: int, now: int) -> None:
        if self.held:
            self.job.run += now - self.since
        self.held, self.since = add(self.held, change, times), now
        peak = self.job.peak
        peak.update({kind: n for kind, n in self.held.items() if n > peak.get(kind, 0)})

    def close(self, now: int) -> Job:
        job = self.job
        if not self.starts and job.outcome not in ("New", "Accepted", "Running", "Resuming"):
            job.result = self.results.overall()
        job.ended_by_preemption = (
            job.outcome in ("Completing", "Completed", "Removed")
            and not self.held
            and job.result != "succeeded"
            and (self.preempted_at == self.since or job.result == "preempted")
        )
        self.hold({}, 0, now)
        first = min(filter(None, (self.first_start, *self.starts.values())), default=None)
        job.started, run_before = first or (None, job.run)
        job.run -= run_before
        until = next(at for at in (job.started, self.completing_since, now) if at is not None)
        job.wait = until - job.submitted
        if self.eligible is not None:
            job.held = min(self.eligible, until) - self.first_asked
        return job


class _JobTracker:
    def __init__(self, end: int) -> None:
        self._end = end
        self._live: dict[str, _LiveJob] = {}
        self._meter = Meter(0, end, self._bill)
        self._causes = Causes()
        self._gaps: list[Gap] = []

    def follow(self, events: Iterator[Any]) -> Iterator[Job]:
        for event in events:
            kind = type(event)
            if kind is ev.ReleaseReceived:
                self._causes.latest = event
                if event.result and event.key is None and (live := self._live.get(event.app)):
                    live.results.ended(None, event.at, event.result)  # it may have no ask left
            elif kind is ev.NodeRemovalRequested:
                self._causes.latest = event
            elif kind is ev.GapReported:
                add_gap(self._gaps, event)
            elif kind is ev.AppRejected:
                yield self._with_gaps(_submitted(event, outcome="Rejected", ended=event.at))
            elif kind is ev.AppPlaced:
                job = _submitted(event, queue=event.queue, group=event.groups[0])
                self._live[job.app] = _LiveJob(job, event.groups[0])
            elif live := self._live.get(event.app):
                self._meter.read(event)
                if _update(live, event, self._causes):
                    live.job.ended = (
                        event.at if live.completing_since is None else live.completing_since
                    )
                    yield self._with_gaps(self._live.pop(event.app).close(event.at))
        self._meter.stop()
        for live in self._live.values():
            yield self._with_gaps(live.close(self._end))

    def _with_gaps(self, job: Job) -> Job:
        if gaps := self._gaps:
            end = self._end if job.ended is None else job.ended
            first = bisect_left(gaps, job.submitted, key=lambda gap: gap.end)
            job.gaps = gaps[first : bisect_right(gaps, end, key=lambda gap: gap.start)]
        return job

    def _bill(self, holding: Holding) -> None:
        if not holding.placeholder:
            live = self._live[holding.app]
            job = live.job
            if holding.victim:
                job.preempted += 1
                live.preempted_at = holding.since
            for consumed in holding.consumed.values():
                job.usage = add(job.usage, consumed)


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
    return False


def _refuse_unknown_names(scope: Scope, wanted: JobFilter) -> None:
    app, user, group, queue, _ = wanted
    check_names(
        scope.store, EventFilter(app=app, user=user, queue=queue, partition=scope.partition)
    )
    if group is not None and group not in (groups := set(_groups(scope))):
        raise UnknownName("group", group, groups)


def _groups(scope: Scope) -> Iterator[str]:
    for event in scope.events(0, scope.horizon, ["configured", "app_placed"]):
        if isinstance(event, ev.AppPlaced):
            yield from event.groups
        elif settings := cast(ev.Configured, event).partitions.get(scope.partition):
            for queue in settings.queues.values():
                yield from queue.group_limits


def allocated_types(scope: Scope) -> set[str]:
    """Every type that a job can have held by the period's end."""
    events = scope.events(0, scope.period.upto, ["ask_allocated", "swap_completed", "ask_resized"])
    return {kind for event in events for kind in cast(ev.AskEvent, event).resources}


def sort_jobs(jobs: Iterable[Job], by: str, limit: int | None) -> list[Job]:
    """The oldest first, or the longest `wait` or `run`. With a limit, only that many are held."""

    def key(job: Job) -> tuple[int, int]:
        return 0 if by == "submitted" else -getattr(job, by), job.seq

    return sorted(jobs, key=key) if limit is None else heapq.nsmallest(limit, jobs, key)
