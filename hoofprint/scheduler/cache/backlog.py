"""Keeps the pending asks of each application in the scheduling queues of the three passes."""

from bisect import insort
from collections import defaultdict
from collections.abc import Hashable, Iterator

from msgspec import Struct

from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler.cache.entries import (
    FIRST_ASK,
    OTHER_NODES,
    OWN_NODE,
    TIME_OUT,
    AskEntry,
    AskProfile,
    ReservationEntry,
    SwapEntry,
)
from hoofprint.scheduler.cache.queue_order import QueueOrder
from hoofprint.scheduler.cache.scheduling_queue import EquivalenceClass, SchedulingQueue
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.filters import shape_of
from hoofprint.scheduler.limits import limit_key_of
from hoofprint.scheduler.ordering import AskRank, Rank, app_rank, ask_rank
from hoofprint.scheduler.reservations import is_overdue, may_reserve


class _Position(Struct, frozen=True, gc=False):
    """What an application's entries have in common. When it changes, they all move."""

    rank: Rank
    leaf: str
    priority: int
    limit_key: Hashable
    held_groups: tuple[str, ...]
    whole: bool  # it may back off, so its asks are visited together
    uniform: bool  # its asks are one run


class _Run:
    """Pending asks of one application that must have the same result, in order."""

    __slots__ = ("asks", "group", "profile")

    def __init__(self, profile: AskProfile, group: str | None) -> None:
        self.profile = profile
        self.group = group  # whose placeholders they would wait for
        self.asks: list[AskRank] = []


class PendingAsks:
    """One application's pending asks in order, whole and split into runs."""

    __slots__ = ("asks", "idle", "position", "reserved", "runs", "touched")

    def __init__(self) -> None:
        self.asks: list[AskRank] = []
        self.runs: dict[tuple[AskProfile, str | None], _Run] = {}
        self.reserved: set[str] = set()
        self.idle: dict[str, list[tuple[int, str]]] = {}  # placeholders that can be swapped
        self.touched: set[_Run | str] = set()  # runs and reserved keys to enqueue again
        self.position: _Position | None = None

    def real_asks(self) -> list[str]:
        """The first of each run that has a placeholder to swap with, in order."""
        firsts = (run.asks[0] for run in self.runs.values() if run.group in self.idle)
        return [rank.key for rank in sorted(firsts)]

    def placeholders_of(self, ask: Ask) -> Iterator[str]:
        return (key for _, key in self.idle[ask.task_group or ""])


class Backlog:
    def __init__(self) -> None:
        self.order = QueueOrder()
        self.reservations = SchedulingQueue[ReservationEntry]()
        self.swaps = SchedulingQueue[SwapEntry]()
        self.normal = SchedulingQueue[AskEntry]()
        self.apps: dict[str, PendingAsks] = defaultdict(PendingAsks)
        self._pending: dict[str, tuple[PendingAsks, AskRank, _Run]] = {}
        self._idle: dict[str, tuple[PendingAsks, str, int]] = {}

    def key_of(self, entry: AskEntry) -> str:
        return entry.ask_rank.key or self.apps[entry.app].asks[0].key

    def class_of(self, key: str) -> EquivalenceClass[AskEntry] | None:
        """None if the normal pass does not try the ask, or only along with its application."""
        pending = self._pending.get(key)
        return self.normal.class_of(pending[2]) if pending else None

    def remove_ask(self, key: str) -> None:
        if pending := self._pending.pop(key, None):
            waiting, rank, run = pending
            unsort(waiting.asks, rank)
            unsort(run.asks, rank)
            if not run.asks:
                del waiting.runs[run.profile, run.group]
                self.normal.drop(run)
            elif not (waiting.position and waiting.position.uniform):
                waiting.touched.add(run)
            if key in waiting.reserved:
                waiting.reserved.remove(key)
                for attempt in (TIME_OUT, OWN_NODE, OTHER_NODES):
                    self.reservations.drop((key, attempt))
        elif idle := self._idle.pop(key, None):
            waiting, group, seq = idle
            unsort(waiting.idle[group], (seq, key))
            if not waiting.idle[group]:
                del waiting.idle[group]

    def add_pending(self, ask: Ask, now: int, attempt_due: bool) -> None:
        waiting, rank = self.apps[ask.app], ask_rank(ask)
        profile = AskProfile(shape_of(ask), may_reserve(ask, now), attempt_due, bool(ask.victims))
        alike = profile, None if ask.placeholder else ask.task_group
        if (run := waiting.runs.get(alike)) is None:
            run = waiting.runs[alike] = _Run(*alike)
        self._pending[ask.key] = waiting, rank, run
        insort(waiting.asks, rank)
        insort(run.asks, rank)
        waiting.touched.add(run)
        if ask.reservation:
            waiting.reserved.add(ask.key)
            waiting.touched.add(ask.key)

    def add_idle_placeholder(self, ask: Ask) -> None:
        assert ask.task_group
        waiting = self.apps[ask.app]
        self._idle[ask.key] = waiting, ask.task_group, ask.seq
        insort(waiting.idle.setdefault(ask.task_group, []), (ask.seq, ask.key))

    def enqueue(self, cluster: Cluster, name: str, now: int) -> None:
        """Bring the application's entries up to date, after its asks are."""
        waiting = self.apps.get(name)
        if waiting is None:
            return
        if not waiting.asks:
            self._move(name, waiting, None)
            if not waiting.idle:
                del self.apps[name]
            return
        app = cluster.workload.apps[name]
        position = _position_of(cluster, app, waiting)
        if position != waiting.position:
            self._move(name, waiting, position)
        for touched in waiting.touched:
            if isinstance(touched, _Run):
                self._enqueue_run(name, position, touched)
            elif touched in waiting.reserved:
                self._enqueue_reservation(app, position, cluster.workload.asks[touched], now)
        waiting.touched.clear()
        if position.whole:
            self.normal.put_alone(name, AskEntry(position.rank, FIRST_ASK, name), position.leaf)
        if waiting.idle and any(run.group in waiting.idle for run in waiting.runs.values()):
            self.swaps.put_alone(name, SwapEntry(position.rank, name), position.leaf)
        else:
            self.swaps.drop(name)

    def _move(self, name: str, waiting: PendingAsks, position: _Position | None) -> None:
        if old := waiting.position:
            self.order.count_app(old.leaf, old.priority, -1)
            self.normal.drop(name)
        if position:
            self.order.count_app(position.leaf, position.priority, 1)
        else:
            self.swaps.drop(name)
        waiting.position = position
        waiting.touched.update(waiting.runs.values())
        if old and position and old.limit_key != position.limit_key:
            waiting.touched.update(waiting.reserved)

    def _enqueue_run(self, name: str, position: _Position, run: _Run) -> None:
        if run.asks and not position.whole and run.group not in position.held_groups:
            entry = AskEntry(position.rank, FIRST_ASK if position.uniform else run.asks[0], name)
            self.normal.put(run, entry, position.leaf, position.limit_key, run.profile)
        else:
            self.normal.drop(run)

    def _enqueue_reservation(self, app: App, position: _Position, ask: Ask, now: int) -> None:
        assert ask.reservation
        key, age, leaf = ask.key, ask.reservation.seq, position.leaf
        own = ReservationEntry(app.seq, False, age, OWN_NODE, key)
        self.reservations.put_alone((key, OWN_NODE), own, leaf)
        for attempt, applies in (
            (TIME_OUT, is_overdue(ask, now)),
            (OTHER_NODES, not ask.required_node),
        ):
            if applies:
                entry = ReservationEntry(app.seq, attempt == OTHER_NODES, age, attempt, key)
                demand = attempt, shape_of(ask), bool(ask.victims)
                self.reservations.put((key, attempt), entry, leaf, position.limit_key, demand)


def _position_of(cluster: Cluster, app: App, waiting: PendingAsks) -> _Position:
    leaf, priority = cluster.queues[app.queue], -waiting.asks[0].minus_priority
    may_back_off = 0 < leaf.settings.policy.backoff_after < len(waiting.asks)
    return _Position(
        app_rank(app, priority, leaf),
        app.queue,
        priority,
        limit_key_of(cluster, app),
        tuple(app.placeholders),
        may_back_off or app.backoff is not None,
        len(waiting.runs) == 1,
    )
