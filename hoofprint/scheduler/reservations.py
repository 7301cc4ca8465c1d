"""Making and retrying reservations."""

from domain.resources import fits
from domain.time import HOUR, SECOND
from hoofprint.scheduler.allocation import allocate, end_reservation, reserve
from hoofprint.scheduler.draft import Draft
from hoofprint.scheduler.fitting import NodeSearch, could_hold
from hoofprint.scheduler.limits import Blocker, headroom_blocker, slot_blocker
from hoofprint.scheduler.preemption.required_node import preempt_for_required_node
from projections.workload import Ask

RESERVATION_DELAY = 2 * SECOND
# YuniKorn names 60 minutes but applies them twice.
RESERVATION_TIMEOUT = 2 * HOUR

NO_NODE = Blocker("no_node_fits")


def may_reserve(ask: Ask, now: int) -> bool:
    if ask.reservation:
        return False
    return ask.required_node is not None or now >= ask.at + RESERVATION_DELAY


def is_overdue(ask: Ask, now: int) -> bool:
    return ask.reservation is not None and now >= ask.reservation.at + RESERVATION_TIMEOUT


def claim_required_node(draft: Draft, ask: Ask, name: str) -> Blocker | None:
    node = draft.cluster.nodes.get(name)
    if node is None or not could_hold(node, ask):
        return Blocker("required_node", name=name)
    draft.cause = ask.seq
    for key in node.reservations:
        if (holder := draft.cluster.asks[key]).required_node is None:
            end_reservation(draft, holder, "node_required")
    unreserved = not draft.cluster.nodes[name].reservations
    if fits(ask.resources, node.available) and (unreserved or ask.reservation):
        allocate(draft, ask, name)
    elif ask.reservation:
        return Blocker("reserved", name=name)
    else:
        reserve(draft, ask, name)
    return None


def time_out(draft: Draft, ask: Ask) -> None:
    """Cancel a reservation that is overdue and has no headroom."""
    assert ask.reservation
    cluster, app = draft.cluster, draft.cluster.apps[ask.app]
    if (
        is_overdue(ask, draft.now)
        and not slot_blocker(cluster, app)
        and headroom_blocker(cluster, app, ask)
    ):
        draft.cause = ask.reservation.seq
        end_reservation(draft, ask, "timed_out")


def retry_own_node(draft: Draft, ask: Ask) -> Blocker | None:
    """None if the ask was allocated."""
    assert ask.reservation
    node = draft.cluster.nodes[ask.reservation.node]
    has_room = fits(ask.resources, node.available)
    if has_room or (ask.required_node and not ask.victims):
        if blocker := _held_back(draft, ask):
            return blocker
        if has_room:
            allocate(draft, ask, node.name)
            return None
        preempt_for_required_node(draft, ask, node)
    return Blocker("reserved", name=node.name)


def retry_other_nodes(draft: Draft, ask: Ask, nodes: NodeSearch) -> Blocker | None:
    """None if the ask was allocated."""
    if blocker := _held_back(draft, ask):
        return blocker
    node = nodes.first_fit(ask)
    if node is None:
        return NO_NODE
    allocate(draft, ask, node.name)
    return None


def _held_back(draft: Draft, ask: Ask) -> Blocker | None:
    app = draft.cluster.workload.apps[ask.app]
    return slot_blocker(draft.cluster, app) or headroom_blocker(draft.cluster, app, ask)


def review_reservations(draft: Draft, name: str) -> None:
    """End those that the node can no longer honour."""
    node = draft.cluster.nodes[name]
    for key in node.reservations:
        ask = draft.cluster.asks[key]
        if not node.schedulable and ask.required_node is None:
            end_reservation(draft, ask, "node_cordoned")
        elif not fits(ask.resources, node.capacity):
            end_reservation(draft, ask, "node_too_small")
