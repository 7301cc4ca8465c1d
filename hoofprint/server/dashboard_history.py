"""What dashboards show of the past and no decision needs, so that the state does not hold it."""

from collections import deque
from typing import Any, NamedTuple

from immutables import Map
from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import AppState
from hoofprint.domain.resources import Resources, add
from hoofprint.domain.settings import lineage
from hoofprint.domain.time import DAY, MINUTE
from hoofprint.eventstore import EventStore
from hoofprint.projections.reducer import EMPTY, Names, Record, Reducer

_FIRST_SPACING = 5000  # events between checkpoints
_MOST_CHECKPOINTS = 64
_RECENT = 8
_ALLOCATIONS = {"ask_allocated": 1, "swap_completed": 1, "allocation_released": -1}


class TaskGroup(Record, frozen=True):
    """The placeholders that one task group has ever had."""

    size: Resources
    asked: int = 0
    replaced: int = 0
    lost: int = 0


class Life(Record, frozen=True):
    states: tuple[tuple[int, AppState], ...] = ()  # when it entered each one after New
    task_groups: Map[str, TaskGroup] = EMPTY


class PartitionHistory(Record, frozen=True):
    """One partition. An entry goes when its queue, application or allocation leaves the state."""

    since: int = 0
    lives: Map[str, Life] = EMPTY
    placeholders: Map[str, str] = EMPTY  # the task group of each
    swapped_in: Names = EMPTY
    foreign_since: Map[str, int] = EMPTY
    types: Map[str, frozenset[str]] = EMPTY  # all that were ever asked of each queue
    entered: Map[str, dict[str, int]] = EMPTY  # by leaf, how often each application state was


class Sample(NamedTuple):
    at: int
    running: int  # applications
    allocations: int


class DashboardHistory(Record, frozen=True):
    seq: int
    partitions: dict[str, PartitionHistory]
    totals: dict[str, int]  # of events by type, and of application states entered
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


class DashboardHistoryCache:
    """Reads the log once, then only what is new."""

    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._spacing = _FIRST_SPACING
        self._checkpoints = [DashboardHistory(0, {}, {}, ())]
        self._recent: deque[DashboardHistory] = deque(maxlen=_RECENT)

    def at(self, seq: int) -> DashboardHistory:
        while (due := self._checkpoints[-1].seq + self._spacing) <= seq:
            self._checkpoints.append(_read_on(self._store, self._nearest(due), due))
            if len(self._checkpoints) > _MOST_CHECKPOINTS:
                del self._checkpoints[1::2]
                self._spacing *= 2
        chronicle = self._nearest(seq)
        if chronicle.seq < seq:
            chronicle = _read_on(self._store, chronicle, seq)
            self._recent.append(chronicle)
        return chronicle

    def _nearest(self, seq: int) -> DashboardHistory:
        earlier = (known for known in (*self._checkpoints, *self._recent) if known.seq <= seq)
        return max(earlier, key=lambda known: known.seq)


def _read_on(store: EventStore, known: DashboardHistory, upto: int) -> DashboardHistory:
    partitions, totals, samples = dict(known.partitions), dict(known.totals), deque(known.samples)
    event: Any
    for event in store.events(known.seq, upto, types=_TYPES):
        kind = type(event)
        counted = event.state if kind is ev.AppStateChanged else event.type
        totals[counted] = totals.get(counted, 0) + 1
        if kind in _annals.handlers:
            partitions[event.partition] = _annals(partitions[event.partition], event)
        elif kind is ev.Configured:
            partitions = {
                name: PartitionHistory(event.at) for name in event.partitions
            } | partitions
        elif kind is ev.PartitionRemoved:
            del partitions[event.partition]
        _sample(samples, event)
    return DashboardHistory(upto, partitions, totals, tuple(samples))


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


_annals = Reducer(PartitionHistory())


@_annals.on(ev.AppPlaced)
def _placed(annals: PartitionHistory, event: ev.AppPlaced) -> PartitionHistory:
    return replace(annals, lives=annals.lives.set(event.app, Life()))


@_annals.on(ev.AppRejected)
def _rejected(annals: PartitionHistory, event: ev.AppRejected) -> PartitionHistory:
    return replace(annals, lives=annals.lives.set(event.app, Life(((event.at, "Rejected"),))))


@_annals.on(ev.AppRemoved)
def _removed(annals: PartitionHistory, event: ev.AppEvent) -> PartitionHistory:
    return replace(annals, lives=annals.lives.delete(event.app))


@_annals.on(ev.AppStateChanged)
def _state_changed(annals: PartitionHistory, event: ev.AppStateChanged) -> PartitionHistory:
    if event.state == "Expired":
        return _removed(annals, event)
    life = annals.lives[event.app]
    life = replace(life, states=(*life.states, (event.at, event.state)))
    entered = add(annals.entered.get(event.queue, {}), {event.state: 1})
    return replace(
        annals,
        lives=annals.lives.set(event.app, life),
        entered=annals.entered.set(event.queue, entered),
    )


@_annals.on(ev.QueueRemoved)
def _queue_removed(annals: PartitionHistory, event: ev.QueueRemoved) -> PartitionHistory:
    types, entered = _without(annals.types, event.queue), _without(annals.entered, event.queue)
    return replace(annals, types=types, entered=entered)


@_annals.on(ev.AskResized)
def _note_types(annals: PartitionHistory, event: ev.AskEvent) -> PartitionHistory:
    for path in lineage(event.queue):
        known = annals.types.get(path, frozenset())
        if known.issuperset(event.resources):
            break
        annals = replace(annals, types=annals.types.set(path, known.union(event.resources)))
    return annals


@_annals.on(ev.AskAdded)
def _asked(annals: PartitionHistory, event: ev.AskAdded) -> PartitionHistory:
    if event.placeholder and event.task_group:
        annals = replace(annals, placeholders=annals.placeholders.set(event.key, event.task_group))
        annals = _count_placeholder(annals, event, "asked")
    return _note_types(annals, event)


@_annals.on(ev.AskWithdrawn, ev.AllocationReleased)
def _ended(
    annals: PartitionHistory, event: ev.AskWithdrawn | ev.AllocationReleased
) -> PartitionHistory:
    if event.key in annals.placeholders:
        fate = "replaced" if event.reason == "PLACEHOLDER_REPLACED" else "lost"
        annals = _count_placeholder(annals, event, fate)
        return replace(annals, placeholders=annals.placeholders.delete(event.key))
    if event.key in annals.swapped_in:
        return replace(annals, swapped_in=annals.swapped_in.delete(event.key))
    return annals


def _count_placeholder(
    annals: PartitionHistory, event: ev.AskEvent, field: str
) -> PartitionHistory:
    life, name = annals.lives[event.app], annals.placeholders[event.key]
    group = life.task_groups.get(name) or TaskGroup(event.resources)
    group = replace(group, **{field: getattr(group, field) + 1})
    life = replace(life, task_groups=life.task_groups.set(name, group))
    return replace(annals, lives=annals.lives.set(event.app, life))


@_annals.on(ev.SwapCompleted)
def _swapped(annals: PartitionHistory, event: ev.SwapCompleted) -> PartitionHistory:
    return replace(annals, swapped_in=annals.swapped_in.set(event.key, None))


@_annals.on(ev.ForeignAllocated)
def _foreign_allocated(annals: PartitionHistory, event: ev.ForeignAllocated) -> PartitionHistory:
    since = annals.foreign_since.get(event.key, event.at)
    return replace(annals, foreign_since=annals.foreign_since.set(event.key, since))


@_annals.on(ev.ForeignReleased)
def _foreign_released(annals: PartitionHistory, event: ev.ForeignReleased) -> PartitionHistory:
    return replace(annals, foreign_since=annals.foreign_since.delete(event.key))


def _without(entries: Map[str, Any], key: str) -> Map[str, Any]:
    return entries.delete(key) if key in entries else entries


_TYPES = [
    *(kind.model_fields["type"].default for kind in _annals.handlers),
    *("configured", "partition_removed", "ask_allocated", "app_submitted"),
    *("node_removed", "victim_marked", "command_rejected"),
]
