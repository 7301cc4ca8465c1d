"""One record for each submission of an application."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, NamedTuple, cast

from msgspec import UNSET

from hoofprint.accounting.answers import JobAnswer
from hoofprint.accounting.meter import Consumption, Holding, Meter
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ENDED
from hoofprint.domain.resources import Resources, add, canonical
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import to_datetime
from hoofprint.output.documents import in_seconds, unit_seconds
from hoofprint.query.moments import Period
from hoofprint.query.names import UnknownName
from hoofprint.query.scope import Scope
from hoofprint.query.search import EventFilter, check_names, quoted

_TYPES = (*Meter.TYPES, *Meter.GROUP_TYPES, "app_rejected")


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

    def answer(self, period: Period) -> JobAnswer:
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
            counted_to=to_datetime(period.end) if self.ended is None else UNSET,
            ending=period.ending if self.ended is None else UNSET,
        )


def shown_outcome(job: Job | JobAnswer) -> str:
    """The scheduler calls an application Completed once it holds nothing, whatever the reason."""
    return "Preempted" if job.ended_by_preemption else job.outcome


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
                or job.outcome in self.outcomes
                or shown_outcome(job) in self.outcomes
            )
        )


def list_jobs(scope: Scope, wanted: JobFilter) -> Iterator[Job]:
    """Those alive in the period, as they stood at its end. Memory holds only the live ones.

    So they come in the order in which they leave the cluster, and then the rest, oldest first.
    """
    period, tracker, found = scope.period, _JobTracker(scope.period.end), False
    for job in tracker.follow(_events_about(scope, wanted)):
        if (job.ended is None or job.ended >= period.start) and wanted.admits(job):
            found = True
            yield job
    if not found:
        _refuse_unknown_names(scope, wanted)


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
    return (job.answer(scope.period) for job in found)


def _events_about(scope: Scope, wanted: JobFilter) -> Iterator[ev.Event]:
    role, name = ("app", wanted.app) if wanted.app else ("user", wanted.user)
    if not name:
        return scope.events(0, scope.period.upto, _TYPES)
    # The search also finds the name in other roles, and so events of other applications.
    found = scope.events(0, scope.period.upto, _TYPES, [quoted(name)])
    return (event for event in found if getattr(event, role) == name)


@dataclass(slots=True)
class _LiveJob:
    job: Job
    first_group: str
    held: Resources = field(default_factory=dict)  # real allocations only
    since: int = 0  # when `held` last changed
    completing_since: int | None = None  # when it entered Completing, while it stays there
    preempted_at: int | None = None  # when it last lost an allocation, if it got none since

    def hold(self, change: Resources, times: int, now: int) -> None:
        if self.held:
            self.job.run += now - self.since
        self.held, self.since = add(self.held, change, times), now
        peak = self.job.peak
        peak.update({kind: n for kind, n in self.held.items() if n > peak.get(kind, 0)})

    def close(self, now: int) -> Job:
        job = self.job
        job.ended_by_preemption = (
            job.outcome in ("Completing", "Completed", "Removed")
            and not self.held
            and self.preempted_at == self.since
        )
        self.hold({}, 0, now)
        until = next(at for at in (job.started, self.completing_since, now) if at is not None)
        job.wait = until - job.submitted
        return job


class _JobTracker:
    def __init__(self, end: int) -> None:
        self._end = end
        self._live: dict[str, _LiveJob] = {}
        self._meter = Meter(0, end, self._bill)

    def follow(self, events: Iterator[Any]) -> Iterator[Job]:
        for event in events:
            if type(event) is ev.AppRejected:
                yield _submitted(event, outcome="Rejected", ended=event.at)
            elif type(event) is ev.AppPlaced:
                job = _submitted(event, queue=event.queue, group=event.groups[0])
                self._live[job.app] = _LiveJob(job, event.groups[0])
            elif live := self._live.get(event.app):
                self._meter.read(event)
                if _update(live, event):
                    live.job.ended = (
                        event.at if live.completing_since is None else live.completing_since
                    )
                    yield self._live.pop(event.app).close(event.at)
        self._meter.stop()
        for live in self._live.values():
            yield live.close(self._end)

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


def _update(live: _LiveJob, event: Any) -> bool:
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
            job.allocations += 1
            live.preempted_at = None
            job.started = event.at if job.started is None else job.started
            live.hold(event.resources, 1, event.at)
    elif kind is ev.AllocationReleased and not event.placeholder:
        live.hold(event.resources, -1, event.at)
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
