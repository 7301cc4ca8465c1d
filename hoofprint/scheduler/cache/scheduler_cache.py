"""Follows one partition's events, to know what is worth trying and when."""

from collections.abc import Iterator
from typing import Any

from hoofprint.domain import events as ev
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.resources import within
from hoofprint.domain.settings import ROOT, lineage
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.backlog import Backlog
from hoofprint.scheduler.cache.deadlines import Deadlines
from hoofprint.scheduler.cache.node_index import NodeIndex
from hoofprint.scheduler.cache.peer_changes import PeerChanges
from hoofprint.scheduler.cache.wake_keys import (
    ANY_EVENT,
    HEADROOM,
    LARGE_NODE,
    PEERS,
    ROOM,
    WakeKey,
)
from hoofprint.scheduler.filters import could_hold, has_room_for, is_open
from hoofprint.scheduler.preemption.attempts import attempt_is_due
from hoofprint.scheduler.transaction import PartitionTransaction


def _kinds(*bases: type[ev.Event]) -> frozenset[type[ev.Event]]:
    return frozenset(kind for kind in EVENT_TYPES.values() if issubclass(kind, bases))


_RESIZES_CLUSTER = _kinds(ev.NodeAdded, ev.NodeUpdated, ev.NodeRemoved)
_FREES_LIMITS = _kinds(ev.AllocationReleased, ev.AskResized, ev.AppStateChanged, ev.AppRemoved)
_TAKES_ROOM = _kinds(
    ev.AskAllocated, ev.NodeReserved, ev.SwapStarted, ev.SwapCompleted, ev.VictimMarked
)
_FREES_ROOM = _RESIZES_CLUSTER | _kinds(
    ev.AllocationReleased,
    ev.AskResized,
    ev.ReservationEnded,
    ev.SwapUndone,
    ev.ForeignAllocated,
    ev.ForeignReleased,
)
_ABOUT_ASK = _kinds(ev.AskEvent)
_ABOUT_APP = _kinds(ev.AppEvent, ev.AppRejected)


class SchedulerCache:
    def __init__(self, txn: PartitionTransaction) -> None:
        cluster = txn.cluster
        self.settings = cluster.partition.settings
        self.mode = txn.batch.origin.mode
        self.backlog = Backlog()
        self.nodes = NodeIndex(self.settings)
        self.deadlines = Deadlines(txn.now)
        self._peer_changes = PeerChanges(cluster.peers)
        # What `sync` has yet to look at.
        self._asks: set[str] = set(cluster.asks)
        self._apps: set[str] = set(cluster.apps)
        self._nodes: set[str] = set(cluster.nodes)
        self._freed: set[str] = set()
        self._relieved: set[tuple[str, str, str | None]] = set()  # leaves, users and groups
        self._resized = False
        self._wake_keys: set[WakeKey] = set()
        self._unsynced: list[set[Any]] = [
            *(self._asks, self._apps, self._nodes),
            *(self._freed, self._relieved, self._wake_keys),
        ]
        txn.unseen.clear()
        self.sync_all(txn)

    def notice_time(self, txn: PartitionTransaction) -> None:
        """Time has moved on, which may have made an ask older, or a repeat due."""
        deadlines = self.deadlines
        if aged := deadlines.age_timers.take_due(txn.now):
            deadlines.last_change = txn.now
        for key in aged + deadlines.attempts.due(txn.now):
            self.reconsider(txn.cluster.workload.asks[key])
        self._wake_keys.update([WakeKey("app", name) for name in deadlines.backoffs.due(txn.now)])

    def reconsider(self, ask: Ask) -> None:
        self._asks.add(ask.key)
        self._apps.add(ask.app)

    def sync_all(self, txn: PartitionTransaction) -> None:
        """As `sync`, and the deadlines too."""
        self.sync(txn)
        self.deadlines.update(txn.cluster, txn.now)

    def sync(self, txn: PartitionTransaction) -> None:
        """Bring all that a step reads up to date."""
        cluster, deadlines = txn.cluster, self.deadlines
        if txn.unseen:
            deadlines.last_change = txn.now
            self._wake_keys.add(ANY_EVENT)
            for event in txn.unseen:
                self._notice(event, cluster)
            if cluster.peers is not self._peer_changes.peers or self._resized:
                self._notice_peers(txn)
            self.nodes.notice(cluster, txn.unseen)
            txn.unseen.clear()
        deadlines.changed_apps |= self._apps
        if self.mode == "decide":  # otherwise only the applications' timers matter
            deadlines.changed_asks |= self._asks
            self._refile(txn)
            self._wake(cluster)
        else:
            self.backlog.order.changed.clear()
        for seen in self._unsynced:
            seen.clear()

    def _refile(self, txn: PartitionTransaction) -> None:
        cluster, backlog = txn.cluster, self.backlog
        asks = cluster.workload.asks
        for key in self._asks:
            backlog.remove_ask(key)
            if (ask := asks.get(key)) is None:
                continue
            if ask.node is not None:
                if ask.placeholder and not ask.releasing:
                    backlog.add_idle_placeholder(ask)
            elif ask.is_tried(txn.now):
                leaf = cluster.workload.apps[ask.app].queue
                delay = self.deadlines.preemption_delay(cluster, leaf)
                backlog.add_pending(ask, txn.now, attempt_is_due(txn, ask, delay))
        for name in self._apps:
            backlog.enqueue(cluster, name, txn.now)
        for name in self._nodes:
            self.nodes.update(name, cluster.nodes.get(name))

    def _notice(self, event: Any, cluster: Cluster) -> None:
        kind = type(event)
        if kind in _ABOUT_APP:
            self._apps.add(event.app)
        if kind in _ABOUT_ASK:
            self._asks.add(event.key)
            self.backlog.order.changed.add(event.queue)
        if kind in _TAKES_ROOM:
            self._nodes.add(event.node)
            if kind is ev.SwapStarted:
                self._asks.add(event.placeholder_key)
            elif kind is ev.VictimMarked and event.preemptor:
                self._asks.add(event.preemptor.key)
                self._apps.add(event.preemptor.app)
        elif kind in _FREES_ROOM and event.node is not None:
            self._nodes.add(event.node)
            self._freed.add(event.node)
        if kind in _FREES_LIMITS:
            self._relieved.add((event.queue, event.user, event.group))
        elif kind is ev.VictimMarked or kind is ev.ReservationEnded:
            self._wake_keys.update([WakeKey("held_quota", path) for path in lineage(event.queue)])
        elif kind in _RESIZES_CLUSTER:
            self._resized = True
            self._wake_keys.add(HEADROOM)
            self.backlog.order.rescale()
        elif kind is ev.VictimSpared or kind is ev.SpareEnded:
            self._nodes.add(event.node)
            if kind is ev.VictimSpared and (
                preemptor := cluster.asks.get(event.preemptor_key or "")
            ):
                self.reconsider(preemptor)
                leaf = cluster.apps[preemptor.app].queue  # it holds no quota now
                self._wake_keys.update([WakeKey("held_quota", path) for path in lineage(leaf)])
        elif kind is ev.QueueRemoved:
            self.deadlines.forget_queue(event.queue)
        elif kind is ev.QueueQuotaTagged:
            self._requeue(cluster, event.queue)

    def _notice_peers(self, txn: PartitionTransaction) -> None:
        may_help = self._peer_changes.take(txn.cluster.peers, txn.unseen)
        if self._resized:
            self.backlog.normal.reopen(PEERS, lambda _: True)
        self._resized = False
        if may_help:
            for queue in (self.backlog.reservations, self.backlog.normal):
                queue.reopen(ROOM, may_help)
            for wake_key in (LARGE_NODE, PEERS):
                self.backlog.normal.reopen(wake_key, may_help)
            self._wake_keys.add(ROOM)

    def _requeue(self, cluster: Cluster, leaf: str) -> None:
        self.deadlines.forget_queue(leaf)
        self._wake_keys.update((WakeKey("queue", leaf), WakeKey("held_quota", leaf)))
        self.backlog.order.rescale()
        for name in cluster.queues[leaf].apps if leaf in cluster.queues else ():
            self._apps.add(name)
            self._asks.update(cluster.apps[name].asks)

    def _wake(self, cluster: Cluster) -> None:
        backlog = self.backlog
        if backlog.reservations.asleep or backlog.swaps.asleep or backlog.normal.asleep:
            self._wake_keys.update(self._implied_wake_keys())
            for queue in (backlog.reservations, backlog.swaps, backlog.normal):
                queue.wake(self._wake_keys)
        if backlog.reservations.has_closed or backlog.normal.has_closed:
            self._reopen(cluster)

    def _implied_wake_keys(self) -> Iterator[WakeKey]:
        if self._freed:
            yield ROOM
        for name in self._nodes:
            yield WakeKey("node", name)
        for leaf, user, group in self._relieved:
            yield from (WakeKey("user", user), WakeKey("group", group))
            for path in lineage(leaf):
                yield from (WakeKey("queue", path), WakeKey("held_quota", path))

    def _reopen(self, cluster: Cluster) -> None:
        queues = self.backlog.reservations, self.backlog.normal
        if nodes := [n for name in self._freed if (n := cluster.nodes.get(name)) and is_open(n)]:
            for queue in queues:
                queue.reopen(ROOM, lambda ask: any(has_room_for(node, ask) for node in nodes))
            self.backlog.normal.reopen(
                LARGE_NODE, lambda ask: any(could_hold(node, ask) for node in nodes)
            )
        if self._relieved or HEADROOM in self._wake_keys:
            root = cluster.queues[ROOT]
            for queue in queues:
                queue.reopen(
                    HEADROOM, lambda ask: within(ask.resources, root.max or {}, root.allocated)
                )
