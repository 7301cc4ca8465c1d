"""All that a report says. Only its waits, a number for each application, grow with the log."""

from collections import Counter, deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple, cast

from hoofprint.accounting.usage import Usage, measure_usage
from hoofprint.audit.auditing import audit
from hoofprint.audit.verdicts import Audit
from hoofprint.configuration.revisions import Revision, revisions
from hoofprint.domain.events import PreemptionKind, VictimMarked
from hoofprint.eventstore import EventStore
from hoofprint.query.moments import find_period
from hoofprint.query.scope import Scope, find_scope
from hoofprint.report.timeline import Steps, Timeline, follow_queues
from hoofprint.report.waits import Waits, measure_waits

_LATEST = 10

Progress = Callable[[str, int], AbstractContextManager[Callable[[int], None]]]
"""Given a task and its size, it gives a function to call with how much is done."""


class Flow(NamedTuple):
    donor: str
    claimant: str
    kind: PreemptionKind


class Preemptions(NamedTuple):
    flows: Counter[Flow]  # how many victims
    latest: list[VictimMarked]  # newest first


class Changes(NamedTuple):
    """Of the configuration. Setting the first is no change, but it is among the latest."""

    accepted: int
    rejected: int
    instants: list[int]  # of those accepted: one for each step of the timeline
    latest: list[Revision]  # newest first
    earlier: int


class Report(NamedTuple):
    audit: Audit
    scope: Scope  # it ends before the first bad event
    timeline: Timeline
    usage: Usage
    waits: Waits
    preemptions: Preemptions
    changes: Changes


def gather_report(
    store: EventStore, start: str | None, end: str | None, partition: str | None, progress: Progress
) -> Report:
    find_period(store, start, end)  # refuse a mistyped time before the long work
    with progress("Auditing", store.head().seq) as reached:
        found = audit(store, progress=reached)
    bad = [verdict.seq for verdict in (found.intact, found.consistent) if verdict.seq is not None]
    trusted = max(0, min(bad) - 1 if bad else found.head.seq)
    scope = find_scope(store, start, end, partition, horizon=trusted)
    with progress("Following queues", scope.period.upto) as reached:
        timeline = follow_queues(scope._replace(progress=reached))
    with progress("Adding up", scope.horizon) as reached:
        usage = measure_usage(scope._replace(progress=reached), "user")
    with progress("Measuring waits", scope.period.upto) as reached:
        waits = measure_waits(scope._replace(progress=reached))
    changes = _changes(scope, timeline.steps)
    return Report(found, scope, timeline, usage, waits, _preemptions(scope), changes)


def _preemptions(scope: Scope) -> Preemptions:
    flows: Counter[Flow] = Counter()
    latest: deque[VictimMarked] = deque(maxlen=_LATEST)
    for event in scope.events(scope.period.after, scope.period.upto, ["victim_marked"]):
        victim = cast(VictimMarked, event)
        flows[Flow(victim.queue, victim.claimant.queue, victim.kind)] += 1
        latest.appendleft(victim)
    return Preemptions(flows, list(latest))


def _changes(scope: Scope, steps: Steps) -> Changes:
    accepted = rejected = number = 0
    instants: dict[int, int] = {}
    latest: deque[Revision] = deque(maxlen=_LATEST)
    for revision in revisions(scope.store, scope.period.after, scope.period.upto):
        number += 1
        latest.appendleft(revision)
        if revision.rejection is not None:
            rejected += 1
        elif revision.previous:
            accepted += 1
            instants[steps.containing(revision.event.at)] = revision.event.at
    return Changes(accepted, rejected, list(instants.values()), list(latest), number - len(latest))
