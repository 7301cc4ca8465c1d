"""What dashboards show of the past and no decision needs, so that the state does not hold it."""

import re
from collections import deque
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.codec import TYPE_NAMES
from hoofprint.domain.lifecycle import AppState
from hoofprint.domain.resources import Resources, add
from hoofprint.domain.settings import DEFAULT_PARTITION, lineage
from hoofprint.domain.time import DAY, MINUTE
from hoofprint.eventstore import EventStore
from hoofprint.projections.reducer import EMPTY, Names, Record, Reducer

FINAL_STATES = ("Completed", "Failed")

# YuniKorn counts these rejections of an ask as scheduling errors too.
_SCHEDULING_ERROR = re.compile(
    r"there is no (application|node) |application .* has ended: |it asks for nothing|the amount of",
    re.DOTALL,
)
_ALLOCATIONS = {"ask_allocated": 1, "swap_completed": 1, "allocation_released": -1}


class TaskGroup(Record, frozen=True):
    """The placeholders that one task group has ever had."""

    size: Resources
    asked: int = 0
    replaced: int = 0
    lost: int = 0


class AppHistory(Record, frozen=True):
    states: tuple[tuple[int, AppState], ...] = ()  # when it entered each one after New
    task_groups: Map[str, TaskGroup] = EMPTY


class PartitionHistory(Record, frozen=True):
    """One partition. An entry goes when its queue, application or allocation leaves the state."""

    since: int = 0
    apps: Map[str, AppHistory] = EMPTY
    placeholders: Map[str, str] = EMPTY  # the task group of each
    swapped_in: Names = EMPTY
    foreign_since: Map[str, int] = EMPTY
    types: Map[str, frozenset[str]] = EMPTY  # all that were ever asked of each queue
    entered: Map[str, dict[str, int]] = EMPTY  # by leaf, how often each application state was
    ended: Map[str, dict[str, int]] = EMPTY  # the same for final states; it outlives the queue


class Sample(NamedTuple):
    at: int
    running: int  # applications
    allocations: int


class DashboardHistory(Record, frozen=True):
    seq: int
    partitions: dict[str, PartitionHistory]
    totals: dict[str, int]  # of events by type, application states entered, and kinds of rejection
    samples: tuple[Sample, ...]  # the last change in each minute, for a day and one before it

    def each_minute(self, end: int) -> list[Sample]:
        """The whole minutes of the day before `end` that the log covers, and `end` itself."""
        if not self.samples:
            return []
        start = max(self.samples[0].at, end - DAY + MINUTE)
        ahead = deque(self.samples)
        result = []
        for at in (*range(_next_minute(start), end, MINUTE), end):
            while len(ahead) > 1 and ahead[1].at <= at:
                ahead.popleft()
            result.append(ahead[0]._replace(at=at))
        return result


def _next_minute(instant: int) -> int:
    return instant + -instant % MINUTE


def read_on(store: EventStore, known: DashboardHistory, upto: int) -> DashboardHistory:
    partitions, totals, samples = dict(known.partitions), dict(known.totals), deque(known.samples)
    event: Any
    for event in store.events(known.seq, upto, types=_TYPES):
        kind = type(event)
        counted = event.state if kind is ev.AppStateChanged else event.type
        totals[counted] = totals.get(counted, 0) + 1
        if kind in _evolve.handlers:
            partitions[event.partition] = _evolve(partitions[event.partition], event)
        elif kind is ev.Configured:
            partitions = {
                name: PartitionHistory(event.at) for name in event.partitions
            } | partitions
        elif kind is ev.PartitionRemoved:
            del partitions[event.partition]
        elif kind is ev.CommandRejected:
            totals = add(totals, dict.fromkeys(_kinds_of_rejection(event, partitions), 1))
        _sample(samples, event)
    return DashboardHistory(upto, partitions, totals, tuple(samples))


def _kinds_of_rejection(event: ev.CommandRejected, partitions: Container[object]) -> Iterator[str]:
    op = event.command.get("op")
    if op in ("ask", "foreign"):
        yield "allocation_rejected"
    if op == "ask" and _SCHEDULING_ERROR.match(event.reason):
        yield "allocation_error"
    if op == "add_node" and event.command.get("partition", DEFAULT_PARTITION) not in partitions:
        yield "node_failed"


def _sample(samples: deque[Sample], event: Any) -> None:
    kind, running, allocations = type(event), 0, _ALLOCATIONS.get(event.type, 0)
    if kind is ev.AppStateChanged:
        running = (event.state == "Running") - (event.previous == "Running")
    elif kind is ev.AppRemoved:
        running = -(event.state == "Running")
    if not samples:
        samples.append(Sample(event.at, 0, 0))
    if running or allocations:
        last = samples[-1]
        if _next_minute(last.at) >= event.at:
            samples.pop()
        samples.append(Sample(event.at, last.running + running, last.allocations + allocations))
        while len(samples) > 1 and samples[1].at <= event.at - DAY:
            samples.popleft()


_evolve = Reducer(PartitionHistory())


@_evolve.on(ev.AppPlaced)
def _placed(history: PartitionHistory, event: ev.AppPlaced) -> PartitionHistory:
    return replace(history, apps=history.apps.set(event.app, AppHistory()))


@_evolve.on(ev.AppRejected)
def _rejected(history: PartitionHistory, event: ev.AppRejected) -> PartitionHistory:
    return replace(history, apps=history.apps.set(event.app, AppHistory(((event.at, "Rejected"),))))


@_evolve.on(ev.AppRemoved)
def _removed(history: PartitionHistory, event: ev.AppEvent) -> PartitionHistory:
    return replace(history, apps=history.apps.delete(event.app))


@_evolve.on(ev.AppStateChanged)
def _state_changed(history: PartitionHistory, event: ev.AppStateChanged) -> PartitionHistory:
    if event.state == "Expired":
        return _removed(history, event)
    past = history.apps[event.app]
    past = replace(past, states=(*past.states, (event.at, event.state)))
    entered = add(history.entered.get(event.queue, {}), {event.state: 1})
    if event.state in FINAL_STATES:
        ended = add(history.ended.get(event.queue, {}), {event.state: 1})
        history = replace(history, ended=history.ended.set(event.queue, ended))
    return replace(
        history,
        apps=history.apps.set(event.app, past),
        entered=history.entered.set(event.queue, entered),
    )


@_evolve.on(ev.QueueRemoved)
def _queue_removed(history: PartitionHistory, event: ev.QueueRemoved) -> PartitionHistory:
    types, entered = _without(history.types, event.queue), _without(history.entered, event.queue)
    return replace(history, types=types, entered=entered)


@_evolve.on(ev.AskResized)
def _note_types(history: PartitionHistory, event: ev.AskEvent) -> PartitionHistory:
    for path in lineage(event.queue):
        known = history.types.get(path, frozenset())
        if known.issuperset(event.resources):
            break
        history = replace(history, types=history.types.set(path, known.union(event.resources)))
    return history


@_evolve.on(ev.AskAdded)
def _asked(history: PartitionHistory, event: ev.AskAdded) -> PartitionHistory:
    if event.placeholder and event.task_group:
        history = replace(
            history, placeholders=history.placeholders.set(event.key, event.task_group)
        )
        history = _count_placeholder(history, event, "asked")
    return _note_types(history, event)


@_evolve.on(ev.AskWithdrawn, ev.AllocationReleased)
def _ended(
    history: PartitionHistory, event: ev.AskWithdrawn | ev.AllocationReleased
) -> PartitionHistory:
    if event.reason == "UNBOUND":  # the ask lives on
        return history
    if event.key in history.placeholders:
        fate = "replaced" if event.reason == "PLACEHOLDER_REPLACED" else "lost"
        history = _count_placeholder(history, event, fate)
        return replace(history, placeholders=history.placeholders.delete(event.key))
    if event.key in history.swapped_in:
        return replace(history, swapped_in=history.swapped_in.delete(event.key))
    return history


def _count_placeholder(
    history: PartitionHistory, event: ev.AskEvent, field: str
) -> PartitionHistory:
    past, name = history.apps[event.app], history.placeholders[event.key]
    group = past.task_groups.get(name) or TaskGroup(event.resources)
    group = replace(group, **{field: getattr(group, field) + 1})
    past = replace(past, task_groups=past.task_groups.set(name, group))
    return replace(history, apps=history.apps.set(event.app, past))


@_evolve.on(ev.SwapCompleted)
def _swapped(history: PartitionHistory, event: ev.SwapCompleted) -> PartitionHistory:
    return replace(history, swapped_in=history.swapped_in.set(event.key, None))


@_evolve.on(ev.ForeignAllocated)
def _foreign_allocated(history: PartitionHistory, event: ev.ForeignAllocated) -> PartitionHistory:
    since = history.foreign_since.get(event.key, event.at)
    return replace(history, foreign_since=history.foreign_since.set(event.key, since))


@_evolve.on(ev.ForeignReleased)
def _foreign_released(history: PartitionHistory, event: ev.ForeignReleased) -> PartitionHistory:
    return replace(history, foreign_since=history.foreign_since.delete(event.key))


def _without(entries: Map[str, Any], key: str) -> Map[str, Any]:
    return entries.delete(key) if key in entries else entries


_TYPES = [
    *(TYPE_NAMES[kind] for kind in _evolve.handlers),
    *("configured", "partition_removed", "ask_allocated", "app_submitted"),
    *("node_removed", "victim_marked", "command_rejected"),
]
