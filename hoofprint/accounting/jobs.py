"""One record for each life of an application."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from hoofprint.accounting.meter import Consumption, Holding, Meter
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import ENDED
from hoofprint.domain.resources import Resources, add
from hoofprint.domain.settings import lineage
from hoofprint.query.names import UnknownName
from hoofprint.query.scope import Scope
from hoofprint.query.search import EventFilter, check_names, quoted

_TYPES = (*Meter.TYPES, *Meter.GROUP_TYPES, "app_rejected")


@dataclass(slots=True)
class Job:
    app: str
    seq: int  # of its submission, which tells the lives of one name apart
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
            and (not self.outcomes or job.outcome in self.outcomes)
        )


def list_jobs(scope: Scope, wanted: JobFilter) -> Iterator[Job]:
    """Those alive in the period, as they stood at its end. Memory holds only the live ones.

    So they come in the order in which they leave the cluster, and then the rest, oldest first.
    """
    period, ledger, found = scope.period, _Ledger(scope.period.end), False
    for job in ledger.follow(_events_about(scope, wanted)):
        if (job.ended is None or job.ended >= period.start) and wanted.admits(job):
            found = True
            yield job
    if not found:
        _refuse_unknown_names(scope, wanted)


def _events_about(scope: Scope, wanted: JobFilter) -> Iterator[ev.Event]:
    role, name = ("app", wanted.app) if wanted.app else ("user", wanted.user)
    if not name:
        return scope.events(0, scope.period.upto, _TYPES)
    # The search also finds the name in other roles, and so scraps of other lives.
    found = scope.events(0, scope.period.upto, _TYPES, [quoted(name)])
    return (event for event in found if getattr(event, role) == name)


@dataclass(slots=True)
class _Life:
    job: Job
    first_group: str
    held: Resources = field(default_factory=dict)  # real allocations only
    since: int = 0  # when `held` last changed
    retired: int | None = None  # when it entered Completing, while it stays there

    def hold(self, change: Resources, times: int, now: int) -> None:
        if self.held:
            self.job.run += now - self.since
        self.held, self.since = add(self.held, change, times), now
        peak = self.job.peak
        peak.update({kind: n for kind, n in self.held.items() if n > peak.get(kind, 0)})

    def close(self, now: int) -> Job:
        job = self.job
        self.hold({}, 0, now)
        until = next(at for at in (job.started, self.retired, now) if at is not None)
        job.wait = until - job.submitted
        return job


class _Ledger:
    def __init__(self, end: int) -> None:
        self._end = end
        self._live: dict[str, _Life] = {}
        self._meter = Meter(0, end, self._bill)

    def follow(self, events: Iterator[Any]) -> Iterator[Job]:
        for event in events:
            if type(event) is ev.AppRejected:
                yield _submitted(event, outcome="Rejected", ended=event.at)
            elif type(event) is ev.AppPlaced:
                job = _submitted(event, queue=event.queue, group=event.groups[0])
                self._live[job.app] = _Life(job, event.groups[0])
            elif life := self._live.get(event.app):
                self._meter.read(event)
                if _update(life, event):
                    life.job.ended = event.at if life.retired is None else life.retired
                    yield self._live.pop(event.app).close(event.at)
        self._meter.stop()
        for life in self._live.values():
            yield life.close(self._end)

    def _bill(self, holding: Holding) -> None:
        if not holding.placeholder:
            job = self._live[holding.app].job
            job.preempted += holding.victim
            for consumed in holding.consumed.values():
                job.usage = add(job.usage, consumed)


def _submitted(event: ev.AppPlaced | ev.AppRejected, **known: Any) -> Job:
    return Job(event.app, event.cause or event.seq, event.user, event.at, **known)


def outcome_of_removal(event: ev.AppRemoved) -> str:
    """A resource manager often removes an application as soon as its work is over."""
    return {"Completing": "Completed", "Failing": "Failed"}.get(event.state, "Removed")


def _update(life: _Life, event: Any) -> bool:
    """True if the event ends this life."""
    job, kind = life.job, type(event)
    if kind is ev.AppStateChanged:
        job.outcome = event.state
        if event.state in ENDED:
            return True
        life.retired = event.at if event.state == "Completing" else None
    elif kind is ev.AppRemoved:
        job.outcome = outcome_of_removal(event)
        return True
    elif kind is ev.AppRegrouped:
        job.group = event.group or life.first_group
    elif kind is ev.AskAllocated or kind is ev.SwapCompleted:
        job.group = event.group or life.first_group
        if not event.placeholder:
            job.allocations += 1
            job.started = event.at if job.started is None else job.started
            life.hold(event.resources, 1, event.at)
    elif kind is ev.AllocationReleased and not event.placeholder:
        life.hold(event.resources, -1, event.at)
    elif kind is ev.AskResized and event.state == "allocated" and not event.placeholder:
        life.hold(event.growth, 1, event.at)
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
