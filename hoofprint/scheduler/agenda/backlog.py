"""Files the pending asks of each application into the lineups of the three passes."""

from bisect import insort
from collections import defaultdict
from collections.abc import Hashable, Iterator
from heapq import merge
from typing import NamedTuple

from hoofprint.scheduler.agenda.lineup import Lineup
from hoofprint.scheduler.agenda.node_index import shape_of
from hoofprint.scheduler.agenda.queue_order import QueueOrder
from hoofprint.scheduler.agenda.sorted_list import unsort
from hoofprint.scheduler.limits import standing_of
from hoofprint.scheduler.ordering import Rank, app_rank, ask_rank
from hoofprint.scheduler.reservations import is_overdue, may_reserve
from projections.state import Cluster
from projections.workload import App, Ask

# The turns of a reservation, as they follow each other within an application.
OWN_NODE, OTHER_NODES = 1, 2
TIME_OUT, RETRY = 1, 2


class Want(NamedTuple):
    """All that the normal pass looks at in an ask."""

    shape: Hashable
    may_reserve: bool
    attempt_due: bool


_Run = tuple[Want, str | None]  # and the task group whose placeholders it would wait for


class Waiting:
    """One application's pending asks in order, whole and split into runs that fare alike."""

    __slots__ = ("asks", "counted", "idle", "place", "reserved", "runs", "touched")

    def __init__(self) -> None:
        self.asks: list[Rank] = []
        self.runs: dict[_Run, list[Rank]] = {}
        self.reserved: set[str] = set()
        self.idle: dict[str, list[tuple[int, str]]] = {}  # placeholders that can be swapped
        self.touched: set[_Run | str] = set()  # runs and reserved keys to line up again
        self.counted: tuple[str, int] | None = None  # its leaf and priority in the queue order
        self.place: _Place | None = None

    def real_asks(self) -> Iterator[str]:
        """Those that have a placeholder to swap with, in order."""
        runs = [run for (_, group), run in self.runs.items() if group in self.idle]
        return (rank[-1] for rank in (runs[0] if len(runs) == 1 else merge(*runs)))

    def placeholders_of(self, ask: Ask) -> Iterator[str]:
        return (key for _, key in self.idle[ask.task_group or ""])


class _Place(NamedTuple):
    """What an application's turns have in common. When it changes, they all move."""

    rank: Rank
    leaf: str
    standing: Hashable
    held_groups: tuple[str, ...]
    whole: bool  # it may back off, so its asks are visited together


class Backlog:
    def __init__(self) -> None:
        self.order = QueueOrder()
        self.reservations, self.swaps, self.normal = Lineup(), Lineup(), Lineup()
        self.apps: dict[str, Waiting] = defaultdict(Waiting)
        self._pending: dict[str, tuple[str, Rank, _Run]] = {}
        self._idle: dict[str, tuple[str, str, int]] = {}

    def remove_ask(self, key: str) -> None:
        if pending := self._pending.pop(key, None):
            name, rank, run = pending
            waiting = self.apps[name]
            unsort(waiting.asks, rank)
            unsort(waiting.runs[run], rank)
            if not waiting.runs[run]:
                del waiting.runs[run]
            waiting.touched.add(run)
            if key in waiting.reserved:
                waiting.reserved.remove(key)
                for turn in ((OWN_NODE, TIME_OUT), (OWN_NODE, RETRY), (OTHER_NODES, RETRY)):
                    self.reservations.drop((key, turn))
        elif idle := self._idle.pop(key, None):
            name, group, seq = idle
            groups = self.apps[name].idle
            unsort(groups[group], (seq, key))
            if not groups[group]:
                del groups[group]

    def add_pending(self, ask: Ask, now: int, attempt_due: bool) -> None:
        want = Want(shape_of(ask), may_reserve(ask, now), attempt_due)
        run, rank = (want, None if ask.placeholder else ask.task_group), ask_rank(ask)
        self._pending[ask.key] = ask.app, rank, run
        waiting = self.apps[ask.app]
        insort(waiting.asks, rank)
        insort(waiting.runs.setdefault(run, []), rank)
        waiting.touched.add(run)
        if ask.reservation:
            waiting.reserved.add(ask.key)
            waiting.touched.add(ask.key)

    def add_idle_placeholder(self, ask: Ask) -> None:
        assert ask.task_group
        self._idle[ask.key] = ask.app, ask.task_group, ask.seq
        insort(self.apps[ask.app].idle.setdefault(ask.task_group, []), (ask.seq, ask.key))

    def line_up(self, cluster: Cluster, name: str, now: int) -> None:
        """Bring the application's turns up to date, after its asks are."""
        waiting = self.apps.get(name)
        if waiting is None:
            return
        app = cluster.workload.apps[name] if waiting.asks else None
        self._count(waiting, app)
        place = _place(cluster, app, waiting) if app else None
        if place != waiting.place:
            waiting.touched.update(waiting.runs, waiting.reserved)
            self.normal.drop(name)
            waiting.place = place
        for touched in waiting.touched:
            if not isinstance(touched, str):
                self._line_up_run(name, waiting, touched)
            elif touched in waiting.reserved:
                assert app and place
                self._line_up_reservation(app, place, cluster.workload.asks[touched], now)
        waiting.touched.clear()
        if place and place.whole:
            self.normal.put_alone(name, (place.rank, *waiting.asks[0]), place.leaf)
        if place and waiting.idle and any(group in waiting.idle for _, group in waiting.runs):
            self.swaps.put_alone(name, (place.rank, *waiting.asks[0]), place.leaf)
        else:
            self.swaps.drop(name)
        if not (waiting.asks or waiting.idle):
            del self.apps[name]

    def _count(self, waiting: Waiting, app: App | None) -> None:
        counted = (app.queue, -waiting.asks[0][0]) if app else None
        if counted != waiting.counted:
            if waiting.counted:
                self.order.count_app(*waiting.counted, -1)
            if counted:
                self.order.count_app(*counted, 1)
            waiting.counted = counted

    def _line_up_run(self, name: str, waiting: Waiting, run: _Run) -> None:
        place, asks = waiting.place, waiting.runs.get(run)
        if place and asks and not place.whole and run[1] not in place.held_groups:
            self.normal.put((name, run), (place.rank, *asks[0]), place.leaf, place.standing, run[0])
        else:
            self.normal.drop((name, run))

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
    leaf = cluster.queues[app.queue]
    may_back_off = 0 < leaf.settings.policy.backoff_after < len(waiting.asks)
    return _Place(
        app_rank(app, -waiting.asks[0][0], leaf),
        app.queue,
        standing_of(cluster, app),
        tuple(app.placeholders),
        may_back_off or app.backoff is not None,
    )
