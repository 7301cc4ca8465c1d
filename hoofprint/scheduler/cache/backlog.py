"""Files the pending asks of each application into the lineups of the three passes."""

from bisect import insort
from collections import defaultdict
from collections.abc import Hashable, Iterator
from heapq import merge

from msgspec import Struct

from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask
from hoofprint.scheduler.cache.queue_order import QueueOrder
from hoofprint.scheduler.cache.scheduling_queue import SchedulingQueue, Turn
from hoofprint.scheduler.cache.sorted_list import unsort
from hoofprint.scheduler.filters import shape_of
from hoofprint.scheduler.limits import standing_of
from hoofprint.scheduler.ordering import Rank, app_rank, ask_rank
from hoofprint.scheduler.reservations import is_overdue, may_reserve

# The turns of a reservation, as they follow each other within an application.
OWN_NODE, OTHER_NODES = 1, 2
TIME_OUT, RETRY = 1, 2

_FIRST_ASK: Rank = ()
"""In a turn: whichever is the application's first ask. Such a turn stays put as asks leave."""


class Want(Struct, frozen=True, gc=False):
    """All that the normal pass looks at in an ask."""

    shape: Hashable
    may_reserve: bool
    attempt_due: bool


class _Place(Struct, frozen=True, gc=False):
    """What an application's turns have in common. When it changes, they all move."""

    rank: Rank
    leaf: str
    priority: int
    standing: Hashable
    held_groups: tuple[str, ...]
    whole: bool  # it may back off, so its asks are visited together
    uniform: bool  # its asks are one run


class _Run:
    """Pending asks of one application that fare alike, in order."""

    __slots__ = ("asks", "group", "want")

    def __init__(self, want: Want, group: str | None) -> None:
        self.want = want
        self.group = group  # whose placeholders they would wait for
        self.asks: list[Rank] = []


class Waiting:
    """One application's pending asks in order, whole and split into runs."""

    __slots__ = ("asks", "idle", "place", "reserved", "runs", "touched")

    def __init__(self) -> None:
        self.asks: list[Rank] = []
        self.runs: dict[tuple[Want, str | None], _Run] = {}
        self.reserved: set[str] = set()
        self.idle: dict[str, list[tuple[int, str]]] = {}  # placeholders that can be swapped
        self.touched: set[_Run | str] = set()  # runs and reserved keys to line up again
        self.place: _Place | None = None

    def real_asks(self) -> Iterator[str]:
        """Those that have a placeholder to swap with, in order."""
        runs = [run.asks for run in self.runs.values() if run.group in self.idle]
        return (rank[-1] for rank in (runs[0] if len(runs) == 1 else merge(*runs)))

    def placeholders_of(self, ask: Ask) -> Iterator[str]:
        return (key for _, key in self.idle[ask.task_group or ""])


class Backlog:
    def __init__(self) -> None:
        self.order = QueueOrder()
        self.reservations, self.swaps, self.normal = (
            SchedulingQueue(),
            SchedulingQueue(),
            SchedulingQueue(),
        )
        self.apps: dict[str, Waiting] = defaultdict(Waiting)
        self._pending: dict[str, tuple[Waiting, Rank, _Run]] = {}
        self._idle: dict[str, tuple[Waiting, str, int]] = {}

    def key_of(self, turn: Turn) -> str:
        """The ask whose turn of the normal pass this is."""
        _, rank, app = turn
        key: str = (rank or self.apps[app].asks[0])[-1]
        return key

    def remove_ask(self, key: str) -> None:
        if pending := self._pending.pop(key, None):
            waiting, rank, run = pending
            unsort(waiting.asks, rank)
            unsort(run.asks, rank)
            if not run.asks:
                del waiting.runs[run.want, run.group]
                self.normal.drop(run)
            elif not (waiting.place and waiting.place.uniform):
                waiting.touched.add(run)
            if key in waiting.reserved:
                waiting.reserved.remove(key)
                for turn in ((OWN_NODE, TIME_OUT), (OWN_NODE, RETRY), (OTHER_NODES, RETRY)):
                    self.reservations.drop((key, turn))
        elif idle := self._idle.pop(key, None):
            waiting, group, seq = idle
            unsort(waiting.idle[group], (seq, key))
            if not waiting.idle[group]:
                del waiting.idle[group]

    def add_pending(self, ask: Ask, now: int, attempt_due: bool) -> None:
        waiting, rank = self.apps[ask.app], ask_rank(ask)
        want = Want(shape_of(ask), may_reserve(ask, now), attempt_due)
        alike = want, None if ask.placeholder else ask.task_group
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

    def line_up(self, cluster: Cluster, name: str, now: int) -> None:
        """Bring the application's turns up to date, after its asks are."""
        waiting = self.apps.get(name)
        if waiting is None:
            return
        if not waiting.asks:
            self._move(name, waiting, None)
            if not waiting.idle:
                del self.apps[name]
            return
        app = cluster.workload.apps[name]
        place = _place(cluster, app, waiting)
        if place != waiting.place:
            self._move(name, waiting, place)
        for touched in waiting.touched:
            if isinstance(touched, _Run):
                self._line_up_run(name, place, touched)
            elif touched in waiting.reserved:
                self._line_up_reservation(app, place, cluster.workload.asks[touched], now)
        waiting.touched.clear()
        if place.whole:
            self.normal.put_alone(name, (place.rank, _FIRST_ASK, name), place.leaf)
        if waiting.idle and any(run.group in waiting.idle for run in waiting.runs.values()):
            self.swaps.put_alone(name, (place.rank, name), place.leaf)
        else:
            self.swaps.drop(name)

    def _move(self, name: str, waiting: Waiting, place: _Place | None) -> None:
        if old := waiting.place:
            self.order.count_app(old.leaf, old.priority, -1)
            self.normal.drop(name)
        if place:
            self.order.count_app(place.leaf, place.priority, 1)
        else:
            self.swaps.drop(name)
        waiting.place = place
        waiting.touched.update(waiting.runs.values())
        if old and place and old.standing != place.standing:
            waiting.touched.update(waiting.reserved)

    def _line_up_run(self, name: str, place: _Place, run: _Run) -> None:
        if run.asks and not place.whole and run.group not in place.held_groups:
            turn = place.rank, _FIRST_ASK if place.uniform else run.asks[0], name
            self.normal.put(run, turn, place.leaf, place.standing, run.want)
        else:
            self.normal.drop(run)

    def _line_up_reservation(self, app: App, place: _Place, ask: Ask, now: int) -> None:
        assert ask.reservation
        key, age, leaf = ask.key, ask.reservation.seq, place.leaf
        own = (app.seq, OWN_NODE, age, RETRY, key)
        self.reservations.put_alone((key, (OWN_NODE, RETRY)), own, leaf)
        if is_overdue(ask, now):
            turn = (app.seq, OWN_NODE, age, TIME_OUT, key)
            demand = TIME_OUT, shape_of(ask)
            self.reservations.put((key, (OWN_NODE, TIME_OUT)), turn, leaf, place.standing, demand)
        if ask.required_node is None:
            turn = (app.seq, OTHER_NODES, age, RETRY, key)
            demand = RETRY, shape_of(ask)
            self.reservations.put((key, (OTHER_NODES, RETRY)), turn, leaf, place.standing, demand)


def _place(cluster: Cluster, app: App, waiting: Waiting) -> _Place:
    leaf, priority = cluster.queues[app.queue], -waiting.asks[0][0]
    may_back_off = 0 < leaf.settings.policy.backoff_after < len(waiting.asks)
    return _Place(
        app_rank(app, priority, leaf),
        app.queue,
        priority,
        standing_of(cluster, app),
        tuple(app.placeholders),
        may_back_off or app.backoff is not None,
        len(waiting.runs) == 1,
    )
