"""Each queue's load over a period, in a fixed number of steps however long the log is."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources, canonical
from hoofprint.domain.settings import ROOT, lineage
from hoofprint.domain.time import DAY, HOUR, MILLISECOND, MINUTE, SECOND
from hoofprint.projections.queues import reducer
from hoofprint.query.scope import Scope

MOST_STEPS = 300
ROUND_DURATIONS = (
    *(n * MILLISECOND for n in (1, 2, 5, 10, 20, 50, 100, 200, 500)),
    *(n * unit for unit in (SECOND, MINUTE) for n in (1, 2, 5, 10, 15, 30)),
    *(n * HOUR for n in (1, 2, 3, 6, 12)),
    *(n * DAY for n in (1, 2, 7, 14, 28, 56, 91, 182)),
    *(365 * DAY * n for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)),
)
_BOUND_TYPES = (
    *("configured", "partition_removed", "queue_created", "queue_quota_tagged", "queue_removed"),
    *("node_added", "node_updated", "node_removed"),
)
_MOVES = {  # what an event's amount is multiplied by, for the allocated and the pending total
    "ask_added": (0, 1),
    "ask_withdrawn": (0, -1),
    "ask_allocated": (1, -1),
    "swap_started": (0, -1),
    "swap_undone": (0, 1),
    "swap_completed": (1, 0),
}
TIMELINE_TYPES = (*_BOUND_TYPES, *_MOVES, "allocation_released", "ask_resized", "victim_marked")


class Steps(NamedTuple):
    """A period cut into equal steps. The last may be shorter."""

    start: int
    end: int
    width: int

    @property
    def number(self) -> int:
        return -((self.start - self.end) // self.width)

    @property
    def extent(self) -> float:
        """As `number`, but the last counts only for its part."""
        return (self.end - self.start) / self.width

    def length(self, step: int) -> int:
        return min(self.width, self.end - self.start - step * self.width)

    def containing(self, instant: int) -> int:
        return min((instant - self.start) // self.width, self.number - 1)


def round_steps(start: int, end: int, most: int = MOST_STEPS) -> Steps:
    return Steps(start, end, next(w for w in ROUND_DURATIONS if w * most >= end - start))


class Load:
    """One type in one queue. Placeholders count, as they do against its limits."""

    def __init__(self, steps: Steps) -> None:
        # By step, and only for drawing: floats keep thousands of queues small.
        self.means = array("d", [0]) * steps.number
        self.peaks = array("d", [0]) * steps.number
        self.waiting = bytearray(steps.number)  # whether an ask was pending
        self.used = 0  # amount times time
        self.peak = 0
        self.waited = 0  # the time in which an ask was pending
        self.starved = 0  # of that time, how much was spent below the guarantee
        self.allocated = self.pending = self.guaranteed = 0  # from `_since` on
        self._steps, self._since = steps, steps.start

    def count_up_to(self, now: int) -> None:
        """A state that lasted no time is never a peak."""
        since, self._since = self._since, now
        amount = self.allocated
        if since == now or not (amount or self.pending):
            return
        self.used += amount * (now - since)
        if amount > self.peak:
            self.peak = amount
        if self.pending:
            self.waited += now - since
            if amount < self.guaranteed:
                self.starved += now - since
        start, end, width = self._steps
        while since < now:
            step = (since - start) // width
            left = start + step * width
            right = min(left + width, end)
            self.means[step] += amount * ((min(now, right) - since) / (right - left))
            if amount > self.peaks[step]:
                self.peaks[step] = amount
            if self.pending:
                self.waiting[step] = True
            since = right


class Bounds(NamedTuple):
    since: int
    guaranteed: Resources
    max: Resources


@dataclass(slots=True)
class QueueHistory:
    loads: dict[str, Load] = field(default_factory=dict)  # only the types that were asked for
    bounds: list[Bounds] = field(default_factory=list)  # at most two for each step
    victims: set[int] = field(default_factory=set)  # the steps in which it lost an allocation


class Timeline(NamedTuple):
    steps: Steps
    queues: dict[str, QueueHistory]  # each parent before its children
    capacity: Counter[str]  # of all nodes, times time
    pending: Resources  # at the end


class QueueFollower:
    """Reads the `TIMELINE_TYPES` of the period."""

    def __init__(self, scope: Scope) -> None:
        period, self._partition = scope.period, scope.partition
        self._steps = round_steps(period.start, period.end)
        self._histories: defaultdict[str, QueueHistory] = defaultdict(QueueHistory)
        self._queues = scope.cluster.queues  # only their bounds are kept up to date
        self._now, self._changed = period.start, set(self._queues)
        self._capacity: Counter[str] = Counter()
        self._capacity_since = period.start
        for path, queue in self._queues.items():
            self._move([path], queue.allocated, 1, 0)
            self._move([path], queue.pending, 0, 1)

    def read(self, event: Any) -> None:
        if event.at > self._now:
            if self._changed:
                self._record_bounds()
            self._now = event.at
        if factors := _MOVES.get(event.type):
            self._move(lineage(event.queue), event.resources, *factors)
        elif type(event) is ev.AllocationReleased:
            self._move(lineage(event.queue), event.resources, -1, not event.ends_ask)
        elif type(event) is ev.AskResized:
            factors = event.state == "allocated", event.state == "pending"
            self._move(lineage(event.queue), event.growth, *factors)
        elif type(event) is ev.VictimMarked:
            for path in lineage(event.queue):
                self._histories[path].victims.add(self._steps.containing(self._now))
        else:
            self._change_bounds(event)

    def finish(self) -> Timeline:
        if self._now < self._steps.end:
            self._record_bounds()
        self._now = self._steps.end
        self._count_capacity()
        pending = canonical({k: load.pending for k, load in self._histories[ROOT].loads.items()})
        queues = {}
        for path in sorted(self._histories, key=lambda path: path.split(".")):
            history = self._histories[path]
            for load in history.loads.values():
                load.count_up_to(self._now)
            history.loads = {
                k: load for k, load in history.loads.items() if load.used or load.waited
            }
            if history.bounds or history.victims:
                queues[path] = history
        return Timeline(self._steps, queues, self._capacity, pending)

    def _move(self, paths: Iterable[str], amounts: Resources, allocated: int, pending: int) -> None:
        for path in paths:
            loads = self._histories[path].loads
            for kind, amount in amounts.items():
                if (load := loads.get(kind)) is None:
                    load = loads[kind] = Load(self._steps)
                    load.guaranteed = self._bounds(path).guaranteed.get(kind, 0)
                load.count_up_to(self._now)
                load.allocated += amount * allocated
                load.pending += amount * pending

    def _change_bounds(self, event: ev.Event) -> None:
        self._count_capacity()
        if type(event) is ev.Configured:
            if settings := event.partitions.get(self._partition):
                self._queues = reducer.configure(self._queues, settings)
                self._changed.update(settings.queues)
        elif type(event) is ev.PartitionRemoved:
            self._changed.update(self._queues)
            self._queues = reducer.empty
        else:
            self._queues = reducer(self._queues, event)
            self._changed.add(getattr(event, "queue", ROOT))

    def _count_capacity(self) -> None:
        for kind, amount in self._bounds(ROOT).max.items():
            self._capacity[kind] += amount * (self._now - self._capacity_since)
        self._capacity_since = self._now

    def _bounds(self, path: str) -> Bounds:
        if queue := self._queues.get(path):
            return Bounds(self._now, queue.settings.guaranteed or {}, queue.max or {})
        return Bounds(self._now, {}, {})

    def _record_bounds(self) -> None:
        """Only the last of an instant count."""
        for path in self._changed:
            history, bounds = self._histories[path], self._bounds(path)
            for kind, load in history.loads.items():
                load.count_up_to(self._now)
                load.guaranteed = bounds.guaranteed.get(kind, 0)
            earlier = history.bounds
            if earlier[-1][1:] != bounds[1:] if earlier else path in self._queues:
                if len(earlier) > 1 and bounds.since - earlier[-2].since < self._steps.width:
                    earlier.pop()
                earlier.append(bounds)
        self._changed = set()
