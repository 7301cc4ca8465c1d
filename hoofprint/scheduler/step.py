"""One scheduling step: the three passes, each over the turns that the agenda offers."""

from collections.abc import Iterator
from typing import cast

from hoofprint.projections.workload import Ask
from hoofprint.scheduler import reservations
from hoofprint.scheduler.cache.backlog import OTHER_NODES, TIME_OUT, Want
from hoofprint.scheduler.cache.scheduler_cache import (
    CANDIDATE,
    HEADROOM,
    ROOM,
    SchedulerCache,
    topic_of,
)
from hoofprint.scheduler.cache.scheduling_queue import Line, SchedulingQueue, Turn
from hoofprint.scheduler.limits import Blocker, slot_blocker
from hoofprint.scheduler.normal_pass import try_ask, visit_app
from hoofprint.scheduler.preemption.attempts import attempts_of
from hoofprint.scheduler.swaps import try_swap
from hoofprint.scheduler.transaction import PartitionTransaction


def step(txn: PartitionTransaction, agenda: SchedulerCache) -> bool:
    """Make at most one decision, and tell whether one was made."""
    backlog = agenda.backlog
    return (
        (not backlog.reservations.exhausted and _retry_reservations(txn, agenda))
        or (not backlog.swaps.exhausted and _swap_placeholders(txn, agenda))
        or (not backlog.normal.exhausted and _normal_pass(txn, agenda))
    )


def _lines(
    txn: PartitionTransaction, agenda: SchedulerCache, lineup: SchedulingQueue
) -> Iterator[Line]:
    return lineup.open_lines(agenda.backlog.order.leaves(txn.cluster.queues))


def _retry_reservations(txn: PartitionTransaction, agenda: SchedulerCache) -> bool:
    lineup = agenda.backlog.reservations
    for line in _lines(txn, agenda, lineup):
        turn = line.turns[0]
        blocker = _retry(txn, agenda, turn)
        if blocker is None:
            return True
        if txn.unseen:
            # A cancellation or a preemption. The step goes on from here, never back.
            leaves = list(agenda.backlog.order.leaves(txn.cluster.queues))
            later = lineup.turns_after(turn, line.leaf, leaves)
            decided = any(_retry(txn, agenda, turn) is None for turn in later)
            agenda.sync(txn)
            return decided
        if turn[1] == OTHER_NODES:
            _set_aside(lineup, line, blocker, txn.cluster.workload.asks[turn[-1]], ROOM)
        else:
            lineup.sleep(line, topic_of(blocker))
    return False


def _retry(txn: PartitionTransaction, agenda: SchedulerCache, turn: Turn) -> Blocker | None:
    _, where, _, action, key = turn
    ask = txn.cluster.workload.asks[key]
    if ask.reservation is None:
        return reservations.NO_NODE
    if action == TIME_OUT:
        reservations.time_out(txn, ask)
        return reservations.NO_NODE
    if where != OTHER_NODES:
        return reservations.retry_own_node(txn, ask)
    if txn.unseen:
        agenda.sync(txn)
    return reservations.retry_other_nodes(txn, ask, agenda.nodes)


def _swap_placeholders(txn: PartitionTransaction, agenda: SchedulerCache) -> bool:
    for line in _lines(txn, agenda, agenda.backlog.swaps):
        waiting = agenda.backlog.apps[line.turns[0][-1]]
        if try_swap(txn, waiting.real_asks(), waiting.placeholders_of, agenda.nodes):
            return True
        agenda.backlog.swaps.sleep(line, ROOM)
    return False


def _normal_pass(txn: PartitionTransaction, agenda: SchedulerCache) -> bool:
    lineup = agenda.backlog.normal
    for line in _lines(txn, agenda, lineup):
        workload = txn.cluster.workload
        ask = workload.asks[agenda.backlog.key_of(line.turns[0])]
        app, want = workload.apps[ask.app], cast("Want | None", line.demand.key)
        if want is None:
            pending = (rank[-1] for rank in agenda.backlog.apps[app.name].asks)
            blocker = visit_app(txn, app, pending, agenda.nodes)
        else:
            blocker = slot_blocker(txn.cluster, app) or try_ask(txn, app, ask, agenda.nodes)
        if blocker is None:
            return True
        if want and not want.attempt_due:
            _set_aside(lineup, line, blocker, ask, CANDIDATE if want.may_reserve else ROOM)
        elif want and attempts_of(ask.key) in txn.repeated:
            agenda.reconsider(ask)  # it has had its attempt, and the next in line has not
            agenda.sync(txn)
        else:
            lineup.sleep(line, topic_of(blocker))
    return False


def _set_aside(
    lineup: SchedulingQueue, line: Line, blocker: Blocker, ask: Ask, node_topic: str
) -> None:
    if blocker is reservations.NO_NODE:
        lineup.close(line.demand, node_topic, ask)
    elif blocker.code == "cluster_full":
        lineup.close(line.demand, HEADROOM, ask)
    else:
        lineup.sleep(line, topic_of(blocker))
