"""What the rules promise of the scheduler's decisions. Each function lists the broken promises."""

from collections.abc import Iterator

from hoofprint.domain.resources import fits
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.filters import first_failure, has_room_for, is_open
from hoofprint.scheduler.limits import headroom_blocker, slot_blocker, waits_for_placeholder
from hoofprint.scheduler.neighbours import Neighbours


def missed_chances(cluster: Cluster, rules: int, now: int = 0) -> Iterator[str]:
    """The asks that still wait at the end of a batch, although they could be placed."""
    for ask in cluster.asks.values():
        if not ask.is_tried(now):
            continue
        if node := _node_for(cluster, ask, rules):
            yield f"{ask.key} waits, but could be allocated on {node.name}"
        if placeholder := _placeholder_for(cluster, ask):
            yield f"{ask.key} waits, but could take the place of {placeholder.key}"


def _node_for(cluster: Cluster, ask: Ask, rules: int) -> Node | None:
    app = cluster.apps[ask.app]
    if not ask.reservation and (app.backoff or waits_for_placeholder(app, ask)):
        return None
    neighbours = Neighbours(cluster, ask)
    for node in cluster.nodes.values():
        admitted = is_open(node) or ask.required_node or ask.key in node.reservations
        if admitted and has_room_for(node, ask) and not first_failure(node, neighbours):
            held_back = slot_blocker(cluster, app) or headroom_blocker(cluster, app, ask, rules)
            return None if held_back else node
    return None


def _placeholder_for(cluster: Cluster, ask: Ask) -> Ask | None:
    app = cluster.apps[ask.app]
    for key in app.asks if waits_for_placeholder(app, ask) else ():
        held = cluster.asks[key]
        if held.placeholder and held.task_group == ask.task_group and held.node:
            node = cluster.nodes[held.node]
            in_place = node.schedulable and not first_failure(node, Neighbours(cluster, ask, [key]))
            if (
                in_place
                and not (held.releasing or held.stopping)
                and fits(ask.resources, held.resources)
            ):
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
        "peers": cluster.peers.members or cluster.peers.by_label or cluster.peers.by_anchor,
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
