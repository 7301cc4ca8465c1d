"""Each queue's load over a period, in a fixed number of steps however long the log is."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hoofprint.domain import events as ev
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import ROOT, lineage
from hoofprint.domain.time import DAY, HOUR, MILLISECOND, MINUTE, SECOND
from hoofprint.projections.queues import Queue, Queues, reducer
from hoofprint.query.scope import Scope

MOST_STEPS = 300
ROUND_DURATIONS = (
    *(n * MILLISECOND for n in (1, 2, 5, 10, 20, 50, 100, 200, 500)),
    *(n * unit for unit in (SECOND, MINUTE) for n in (1, 2, 5, 10, 15, 30)),
    *(n * HOUR for n in (1, 2, 3, 6, 12)),
    *(n * DAY for n in (1, 2, 7, 14, 28, 56, 91, 182)),
    *(365 * DAY * n for n in (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000)),
)
TIMELINE_TYPES = (
    *("configured", "partition_removed", "queue_created", "queue_quota_tagged", "queue_removed"),
    *("node_added", "node_updated", "node_removed"),
    *("ask_added", "ask_resized", "ask_withdrawn", "ask_allocated", "allocation_released"),
    *("swap_started", "swap_completed", "swap_undone", "victim_marked", "victim_spared"),
)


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

    def overlaps(self, since: int, until: int) -> Iterator[tuple[int, float]]:
        """Each step that this stretch of time touches, and what share of it."""
        while since < until:
            step = (since - self.start) // self.width
            edge = min(until, self.start + (step + 1) * self.width)
            yield step, (edge - since) / self.length(step)
            since = edge


class Load:
    """One type in one queue. Placeholders count, as they do against its limits."""

    def __init__(self, steps: int) -> None:
        # By step, and only for drawing: floats keep thousands of queues small.
        self.means = array("d", [0]) * steps
        self.peaks = array("d", [0]) * steps
        self.waiting = bytearray(steps)  # whether an ask was pending
        self.used = 0  # amount times time
        self.peak = 0
        self.waited = 0  # the time in which an ask was pending
        self.starved = 0  # of that time, how much was spent below the guarantee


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
        width = next(w for w in ROUND_DURATIONS if w * MOST_STEPS >= period.end - period.start)
        self._recorder = _Recorder(Steps(period.start, period.end, width))
        self._queues = scope.cluster.queues
        self._now, self._touched = period.start, set(self._queues)

    def read(self, event: Any) -> None:
        if event.at > self._now:  # so a state that lasted no time is never a peak
            self._recorder.record(self._queues, self._touched, self._now)
            self._now, self._touched = event.at, set()
        if type(event) is ev.Configured:
            if settings := event.partitions.get(self._partition):
                self._queues = reducer.configure(self._queues, settings)
                self._touched.update(settings.queues)
        elif type(event) is ev.PartitionRemoved:
            self._touched.update(self._queues)
            self._queues = reducer.empty
        else:
            self._queues = reducer(self._queues, event)
            paths = lineage(event.__dict__.get("queue", ROOT))
            self._touched.update(paths)
            if type(event) is ev.VictimMarked:
                self._recorder.mark(paths, self._now)

    def finish(self) -> Timeline:
        recorder, queues = self._recorder, self._queues
        recorder.record(queues, self._touched, self._now)
        recorder.record(queues, set(queues), recorder.steps.end)
        tree = sorted(recorder.histories, key=lambda path: path.split("."))
        histories = {path: recorder.histories[path] for path in tree}
        pending = queues[ROOT].pending if queues else {}
        return Timeline(recorder.steps, histories, recorder.capacity, pending)


class _Recorder:
    def __init__(self, steps: Steps) -> None:
        self.steps = steps
        self.histories: defaultdict[str, QueueHistory] = defaultdict(QueueHistory)
        self.capacity: Counter[str] = Counter()
        self._latest: dict[str, tuple[int, Queue]] = {}

    def record(self, queues: Queues, touched: set[str], now: int) -> None:
        for path in touched:
            if latest := self._latest.pop(path, None):
                self._add(*latest, now)
            if now == self.steps.end:
                continue
            if queue := queues.get(path):
                self._latest[path] = now, queue
                self._bound(path, Bounds(now, queue.settings.guaranteed or {}, queue.max or {}))
            elif latest:
                self._bound(path, Bounds(now, {}, {}))

    def mark(self, paths: tuple[str, ...], now: int) -> None:
        for path in paths:
            self.histories[path].victims.add(self.steps.containing(now))

    def _bound(self, path: str, bounds: Bounds) -> None:
        earlier = self.histories[path].bounds
        if earlier and earlier[-1][1:] == bounds[1:]:
            return
        if len(earlier) > 1 and bounds.since - earlier[-2].since < self.steps.width:
            earlier.pop()
        earlier.append(bounds)

    def _add(self, since: int, queue: Queue, until: int) -> None:
        if queue.path == ROOT:
            for kind, amount in (queue.max or {}).items():
                self.capacity[kind] += amount * (until - since)
        loads, guaranteed = self.histories[queue.path].loads, queue.settings.guaranteed or {}
        for kind in queue.allocated.keys() | queue.pending.keys():
            load = loads.get(kind) or loads.setdefault(kind, Load(self.steps.number))
            amount, waiting = queue.allocated.get(kind, 0), kind in queue.pending
            load.used += amount * (until - since)
            load.peak = max(amount, load.peak)
            if waiting:
                load.waited += until - since
                if amount < guaranteed.get(kind, 0):
                    load.starved += until - since
            for step, share in self.steps.overlaps(since, until):
                load.means[step] += amount * share
                load.peaks[step] = max(amount, load.peaks[step])
                load.waiting[step] |= waiting
