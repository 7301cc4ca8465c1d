"""What the rules promise of the scheduler's decisions. Each function lists the broken promises."""

from collections.abc import Iterator

from hoofprint.domain import events as ev
from hoofprint.domain.resources import fits
from hoofprint.domain.settings import lineage
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import has_room_for, is_open, passes
from hoofprint.scheduler.limits import headroom_blocker, slot_blocker, waits_for_placeholder

_ENDS_WAITING_ASKS = ev.ReleaseReceived, ev.AppRemovalRequested, ev.PlaceholderTimerFired


def unjust_victim(cluster: Cluster, event: ev.VictimMarked) -> Iterator[str]:
    """`cluster` is as it was just before. This shares no code with the choice of victims."""
    victim = cluster.asks[event.key]
    if victim.releasing:
        yield f"{victim.key} is marked, but was already releasing"
    if victim.required_node:
        yield f"{victim.key} is marked, but has a required node"
    if event.preemptor is None:
        return
    ask = cluster.asks[event.preemptor.key]
    if event.kind == "required_node":
        if victim.priority > ask.priority:
            yield f"{victim.key} is marked for {ask.key}, whose priority is lower"
        return
    asking, giving = event.preemptor.queue, event.queue
    if asking == giving or cluster.queues[giving].settings.policy.preemption == "disabled":
        yield f"{victim.key} is marked for {ask.key}, but {giving} gives nothing to {asking}"
    if not _is_surplus(cluster, ask, asking, victim, giving):
        yield f"{victim.key} is marked for {ask.key}, but {giving} has no such surplus"
    if not _is_outranked(cluster, ask, asking, victim, giving):
        yield f"{victim.key} is marked for {ask.key}, but fails the priority test"


def _is_surplus(cluster: Cluster, ask: Ask, asking: str, victim: Ask, giving: str) -> bool:
    shared = lineage(asking) if cluster.queues[asking].settings.guaranteed else ()
    surplus: dict[str, int] = {}
    for path in lineage(giving):
        guaranteed = {} if path in shared else cluster.queues[path].settings.guaranteed or {}
        for kind in guaranteed.keys() - surplus.keys():
            surplus[kind] = _settled_usage(cluster, path, kind, ask) - guaranteed[kind]
    in_common = victim.resources.keys() & ask.resources.keys()
    return not surplus or any(surplus.get(kind, 0) >= victim.resources[kind] for kind in in_common)


def _settled_usage(cluster: Cluster, queue: str, kind: str, preemptor: Ask) -> int:
    return sum(
        ask.resources.get(kind, 0)
        for ask in cluster.asks.values()
        if ask is not preemptor and queue in lineage(cluster.apps[ask.app].queue)
        if (ask.state == "allocated" and not ask.victim) or (ask.victims and ask.reservation)
    )


def _is_outranked(cluster: Cluster, ask: Ask, asking: str, victim: Ask, giving: str) -> bool:
    up = [path for path in lineage(asking) if path not in lineage(giving)]
    down = [path for path in reversed(lineage(giving)) if path not in lineage(asking)]
    priority, fenced = ask.priority, False
    for policy in (cluster.queues[path].settings.policy for path in up):
        priority = policy.priority_offset + (0 if policy.priority_fence else priority)
    for policy in (cluster.queues[path].settings.policy for path in down):
        if policy.priority_fence and policy.priority_offset > priority:
            return False
        fenced |= policy.priority_fence
        priority -= 0 if policy.priority_fence else policy.priority_offset
    return fenced or victim.priority <= priority


def lost_asks(batch: list[ev.Event]) -> Iterator[str]:
    """A waiting ask ends with its release, its application or its gang's time, and no other way."""
    by_seq = {event.seq: event for event in batch}
    for event in batch:
        if isinstance(event, ev.AskWithdrawn):
            cause = by_seq.get(event.cause or 0)
            if not (
                isinstance(cause, _ENDS_WAITING_ASKS)
                and cause.app == event.app
                and getattr(cause, "key", None) in (None, event.key)
            ):
                yield f"{event.key} has ended, and nothing called for that"


def missed_chances(cluster: Cluster) -> Iterator[str]:
    """The asks that still wait at the end of a batch, although they could be placed."""
    for ask in cluster.asks.values():
        if ask.state != "pending":
            continue
        if node := _node_for(cluster, ask):
            yield f"{ask.key} waits, but could be allocated on {node.name}"
        if placeholder := _placeholder_for(cluster, ask):
            yield f"{ask.key} waits, but could take the place of {placeholder.key}"


def _node_for(cluster: Cluster, ask: Ask) -> Node | None:
    app = cluster.apps[ask.app]
    if not ask.reservation and (app.backoff or waits_for_placeholder(app, ask)):
        return None
    for node in cluster.nodes.values():
        admitted = is_open(node) or ask.required_node or ask.key in node.reservations
        if admitted and has_room_for(node, ask):
            held_back = slot_blocker(cluster, app) or headroom_blocker(cluster, app, ask)
            return None if held_back else node
    return None


def _placeholder_for(cluster: Cluster, ask: Ask) -> Ask | None:
    app = cluster.apps[ask.app]
    for key in app.asks if waits_for_placeholder(app, ask) else ():
        held = cluster.asks[key]
        if held.placeholder and held.task_group == ask.task_group and held.node:
            node = cluster.nodes[held.node]
            in_place = node.schedulable and passes(node, ask)
            if in_place and not held.releasing and fits(ask.resources, held.resources):
                return held
    return None


def leftovers(cluster: Cluster) -> Iterator[str]:
    """What is still in the projections, once every application and node has been removed."""
    totals = cluster.partition
    projections = {
        "asks": cluster.asks or cluster.workload.unconfirmed,
        "applications": cluster.apps,
        "nodes": cluster.nodes or totals.capacity,
        "allocations": totals.allocated or totals.allocations or totals.placeholders,
        "foreign allocations": totals.foreign,
        "reservations": totals.reservations,
        "quota timers": totals.quota_timers,
    }
    yield from (f"{name} are left" for name, entries in projections.items() if entries)
    for path, queue in cluster.queues.items():
        in_use = queue.allocated or queue.pending or queue.preempting or queue.slots or queue.apps
        if in_use or path not in totals.settings.queues:
            yield f"queue {path} is left in use"
    for name, tracker in (*cluster.trackers.users.items(), *cluster.trackers.groups.items()):
        for path, level in tracker.items():
            if level.usage or level.applications or not level.limited:
                yield f"{name} is still tracked in {path}"
