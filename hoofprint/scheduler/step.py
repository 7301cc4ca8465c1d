"""One scheduling step: the three passes, each over the turns that the agenda offers."""

from collections.abc import Iterator
from typing import cast

from hoofprint.scheduler import reservations
from hoofprint.scheduler.agenda.agenda import CANDIDATE, HEADROOM, ROOM, Agenda, topic_of
from hoofprint.scheduler.agenda.backlog import OTHER_NODES, TIME_OUT, Want
from hoofprint.scheduler.agenda.lineup import Line, Lineup, Turn
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.limits import Blocker, slot_blocker
from hoofprint.scheduler.normal_pass import try_ask, visit_app
from hoofprint.scheduler.preemption.attempts import attempts_of
from hoofprint.scheduler.swaps import try_swap
from projections.workload import Ask


def step(draft: Draft, agenda: Agenda) -> bool:
    """Make at most one decision, and tell whether one was made."""
    backlog = agenda.backlog
    return (
        (not backlog.reservations.exhausted and _retry_reservations(draft, agenda))
        or (not backlog.swaps.exhausted and _swap_placeholders(draft, agenda))
        or (not backlog.normal.exhausted and _normal_pass(draft, agenda))
    )


def _lines(draft: Draft, agenda: Agenda, lineup: Lineup) -> Iterator[Line]:
    return lineup.open_lines(agenda.backlog.order.leaves(draft.cluster.queues))


def _retry_reservations(draft: Draft, agenda: Agenda) -> bool:
    lineup = agenda.backlog.reservations
    for line in _lines(draft, agenda, lineup):
        turn = line.turns[0]
        blocker = _retry(draft, agenda, turn)
        if blocker is None:
            return True
        if draft.unseen:
            # A cancellation or a preemption. The step goes on from here, never back.
            leaves = list(agenda.backlog.order.leaves(draft.cluster.queues))
            later = lineup.turns_after(turn, line.leaf, leaves)
            decided = any(_retry(draft, agenda, turn) is None for turn in later)
            agenda.sync(draft)
            return decided
        if turn[1] == OTHER_NODES:
            _set_aside(lineup, line, blocker, draft.cluster.workload.asks[turn[-1]], ROOM)
        else:
            lineup.sleep(line, topic_of(blocker))
    return False


def _retry(draft: Draft, agenda: Agenda, turn: Turn) -> Blocker | None:
    _, where, _, action, key = turn
    ask = draft.cluster.workload.asks[key]
    if ask.reservation is None:
        return reservations.NO_NODE
    if action == TIME_OUT:
        reservations.time_out(draft, ask)
        return reservations.NO_NODE
    if where != OTHER_NODES:
        return reservations.retry_own_node(draft, ask)
    if draft.unseen:
        agenda.sync(draft)
    return reservations.retry_other_nodes(draft, ask, agenda.nodes)


def _swap_placeholders(draft: Draft, agenda: Agenda) -> bool:
    for line in _lines(draft, agenda, agenda.backlog.swaps):
        waiting = agenda.backlog.apps[line.turns[0][-1]]
        if try_swap(draft, waiting.real_asks(), waiting.placeholders_of, agenda.nodes):
            return True
        agenda.backlog.swaps.sleep(line, ROOM)
    return False


def _normal_pass(draft: Draft, agenda: Agenda) -> bool:
    lineup = agenda.backlog.normal
    for line in _lines(draft, agenda, lineup):
        workload = draft.cluster.workload
        ask = workload.asks[agenda.backlog.key_of(line.turns[0])]
        app, want = workload.apps[ask.app], cast("Want | None", line.demand.key)
        if want is None:
            pending = (rank[-1] for rank in agenda.backlog.apps[app.name].asks)
            blocker = visit_app(draft, app, pending, agenda.nodes)
        else:
            blocker = slot_blocker(draft.cluster, app) or try_ask(draft, app, ask, agenda.nodes)
        if blocker is None:
            return True
        if want and not want.attempt_due:
            _set_aside(lineup, line, blocker, ask, CANDIDATE if want.may_reserve else ROOM)
        elif want and attempts_of(ask.key) in draft.repeated:
            agenda.reconsider(ask)  # it has had its attempt, and the next in line has not
            agenda.sync(draft)
        else:
            lineup.sleep(line, topic_of(blocker))
    return False


def _set_aside(lineup: Lineup, line: Line, blocker: Blocker, ask: Ask, node_topic: str) -> None:
    if blocker is reservations.NO_NODE:
        lineup.close(line.demand, node_topic, ask)
    elif blocker.code == "cluster_full":
        lineup.close(line.demand, HEADROOM, ask)
    else:
        lineup.sleep(line, topic_of(blocker))
