"""Choosing and ordering the jobs of a period."""

import heapq
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, cast

from hoofprint.accounting.answers import JobAnswer
from hoofprint.accounting.job_records import JOB_TYPES, Job, jobs_of, shown_outcome
from hoofprint.accounting.results import Causes
from hoofprint.domain import events as ev
from hoofprint.domain.settings import lineage
from hoofprint.query.names import UnknownName
from hoofprint.query.scope import Scope
from hoofprint.query.search import EventFilter, check_names, quoted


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
