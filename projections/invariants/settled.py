"""What holds of each record at the end of a batch. Each check looks at one record's neighbours."""

from collections.abc import Iterable, Iterator

from hoofprint.domain.lifecycle import ENDED, RETIRED, AppState
from hoofprint.domain.resources import exceeds, fits
from hoofprint.projections.nodes import Node
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask

_WITHOUT_ASKS: frozenset[AppState] = ENDED | {"New"}
_WITHOUT_SLOT: frozenset[AppState] = RETIRED | {"New"}


def unsettled_records(cluster: Cluster) -> Iterator[str]:
    queues = {*cluster.queues, *cluster.partition.settings.queues, *cluster.partition.quota_timers}
    return unsettled(cluster, cluster.apps, cluster.asks, cluster.nodes, queues)


def unsettled(
    cluster: Cluster,
    apps: Iterable[str],
    asks: Iterable[str],
    nodes: Iterable[str],
    queues: Iterable[str],
) -> Iterator[str]:
    """What is wrong with the records of these names. They need not exist any more."""
    workload = cluster.workload
    for name in apps:
        if (app := workload.apps.get(name)) and (problem := _unsettled_app(cluster, app)):
            yield f"application {name} {problem}"
    for name in asks:
        if (ask := workload.asks.get(name)) and (problem := _unsettled_ask(cluster, ask)):
            yield f"ask {name} {problem}"
    for name in nodes:
        if (node := cluster.nodes.get(name)) and (problem := _unsettled_node(cluster, node)):
            yield f"node {name} {problem}"
    for name in queues:
        if problem := _unsettled_queue(cluster, name):
            yield f"queue {name} {problem}"


def _unsettled_app(cluster: Cluster, app: App) -> str | None:
    if problem := _unfit_for_state(app) or _unfit_slot(cluster, app):
        return f"is {app.state}, but {problem}"
    if app.group is not None and not app.group_is_fixed:
        return f"is charged to group {app.group}, but is not listed and holds nothing"
    if app.placeholder_timer and not app.in_placeholders:
        return "has a placeholder timer, but holds no placeholder"
    return None


def _unfit_for_state(app: App) -> str | None:
    state = app.state
    if state in _WITHOUT_ASKS and app.asks:
        return "has asks"
    if state == "Running" and not app.asks:
        return "has no ask"
    if app.allocated != app.in_placeholders and not (state == "Running" and app.listed):
        return "has a real allocation" + ("" if app.listed else " without being listed")
    if state in ("Completing", "Failing") and (app.pending or app.replacing):
        return "has a waiting ask"
    if state in ("Failing", "Resuming") and not app.in_placeholders:
        return "holds no placeholder"
    if state in RETIRED:
        if app.listed:
            return "is listed under its user"
        if not (app.state_timer or app.in_placeholders):
            return "has no deadline"
    elif app.state_timer:
        return "has a deadline"
    return None


def _unfit_slot(cluster: Cluster, app: App) -> str | None:
    queue = cluster.queues.get(app.queue)
    slot = queue is not None and queue.apps.get(app.name, False)
    if slot and app.state in _WITHOUT_SLOT:
        return "holds a slot"
    return "holds no slot" if app.state == "Running" and not slot else None


def _unsettled_ask(cluster: Cluster, ask: Ask) -> str | None:
    if (ask.state == "pending") != (ask.node is None):
        return f"is {ask.state}, but its node is {ask.node}"
    if ask.reservation and ask.state != "pending":
        return f"is {ask.state}, but has a reservation"
    if ask.releasing and ask.state != "allocated":
        return f"is {ask.state}, but is being released"
    if ask.key in cluster.partition.foreign:
        return "shares its key with a foreign allocation"
    if ask.partner is None and ask.state != "replacing":
        return None
    partner = cluster.asks.get(ask.partner or "")
    if partner is None or partner.partner != ask.key:
        return "is in a swap that its other end does not know"
    real, placeholder = (partner, ask) if ask.placeholder else (ask, partner)
    if real.state != "replacing" or placeholder.releasing != "PLACEHOLDER_REPLACED":
        return "is in a swap whose ends are not a replacing ask and a releasing placeholder"
    if not fits(real.resources, placeholder.resources):
        return "is in a swap whose real ask is larger than the placeholder"
    return None


def _unsettled_node(cluster: Cluster, node: Node) -> str | None:
    for key in node.reservations:
        if (ask := cluster.asks.get(key)) is None:
            continue  # the recount reports that
        if not fits(ask.resources, node.capacity):
            return f"is reserved for {key}, which it could never hold"
        if ask.required_node is None and (len(node.reservations) > 1 or not node.schedulable):
            return f"is cordoned or reserved for others, and yet reserved for {key}"
    return None


def _unsettled_queue(cluster: Cluster, path: str) -> str | None:
    configured = cluster.partition.settings.queues.get(path)
    timed = path in cluster.partition.quota_timers
    if (queue := cluster.queues.get(path)) is None:
        return "is configured or has a quota timer, but is gone" if configured or timed else None
    if queue.dynamic or queue.state == "Draining":
        if configured:
            return "is configured, but dynamic or Draining"
        if not (queue.apps or queue.children):
            return "is empty and not configured, but was not removed"
    elif configured is not queue.settings and configured != queue.settings:
        return "does not have the settings of the configuration in force"
    if timed and not exceeds(queue.allocated, queue.max or {}):
        return "has a quota timer, but is within its maximum"
    return None
