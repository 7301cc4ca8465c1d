"""A decision never takes a node, queue, user or group over its limit."""

from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import WILDCARD, Limit, lineage
from hoofprint.projections.invariants.legality.rules import Illegal
from hoofprint.projections.nodes import Node
from hoofprint.projections.reducer import EMPTY
from hoofprint.projections.state import Cluster
from hoofprint.projections.trackers import IDLE, Owners
from hoofprint.projections.workload import App, Ask


def due_group(cluster: Cluster, app: App) -> str | None:
    """The first of its groups that the nearest queue with a limit for one of them names."""
    for path in lineage(app.queue):
        for group in cluster.queues[path].settings.group_limits:
            if group == WILDCARD or group in app.groups:
                return group
    return None


def require_room(node: Node, ask: Ask) -> None:
    if node.reservations and ask.required_node is None:
        raise Illegal(f"node {node.name} is reserved for {node.reservations[0]}")
    for kind, amount in ask.resources.items():
        used = node.allocated.get(kind, 0) + node.occupied.get(kind, 0)
        if used + amount > (capacity := node.capacity.get(kind, 0)):
            raise Illegal(
                f"it takes node {node.name} over its capacity: "
                f"{used} + {amount} of {capacity} {kind}"
            )


def require_headroom(cluster: Cluster, app: App, group: str | None, amount: Resources) -> None:
    """Under each maximum and limit from the leaf up, for the amount and for the application."""
    leaf = cluster.queues[app.queue]
    takes_slot = app.state == "Accepted" and not leaf.apps[app.name]
    for path in lineage(app.queue):
        queue = cluster.queues[path]
        settings = queue.settings
        if queue.max and (excess := _excess(amount, queue.allocated, queue.max)):
            raise Illegal(f"it takes queue {path} over its maximum: {excess}")
        if takes_slot and 0 < settings.max_applications <= queue.slots:
            raise Illegal(f"it takes queue {path} over its maxapplications of {queue.slots}")
        if limits := settings.user_limits:
            limit = limits.get(app.user) or limits.get(WILDCARD)
            _require_allowance("user", cluster.trackers.users, app.user, path, limit, app, amount)
        if group is not None:
            limit = settings.group_limits.get(group)
            _require_allowance("group", cluster.trackers.groups, group, path, limit, app, amount)


def settled_amount(cluster: Cluster, path: str, kind: str) -> int:
    """The queue's usage once its victims have left and its preemptors run."""
    queue, held = cluster.queues[path], cluster.workload.held.get(path, {})
    return queue.allocated.get(kind, 0) - queue.preempting.get(kind, 0) + held.get(kind, 0)


def require_unheld_quota(cluster: Cluster, app: App, amount: Resources) -> None:
    for path in lineage(app.queue)[:-1]:
        used = {kind: settled_amount(cluster, path, kind) for kind in amount}
        if excess := _excess(amount, used, cluster.queues[path].max or {}):
            raise Illegal(f"it takes quota of {path} that is held for a preemptor: {excess}")


def _require_allowance(
    noun: str,
    owners: Owners,
    name: str,
    path: str,
    limit: Limit | None,
    app: App,
    amount: Resources,
) -> None:
    if limit is None:
        return
    level = owners.get(name, EMPTY).get(path, IDLE)
    excess = _excess(amount, level.usage, limit.resources)
    starts = app.state == "Accepted" and not app.listed
    if starts and 0 < limit.applications <= len(level.applications):
        excess = f"{len(level.applications)} + 1 of {limit.applications} applications"
    if excess:
        raise Illegal(f"it takes {noun} {name} over the limit in {path}: {excess}")


def _excess(amount: Resources, used: Resources, bound: Resources) -> str | None:
    for kind, quantity in amount.items():
        if kind in bound and used.get(kind, 0) + quantity > bound[kind]:
            return f"{used.get(kind, 0)} + {quantity} of {bound[kind]} {kind}"
    return None
