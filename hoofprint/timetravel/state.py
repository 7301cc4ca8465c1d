"""The JSON of `state --json` and `GET /v1/state`."""

from hoofprint.domain.resources import Resources
from hoofprint.domain.time import format_instant
from hoofprint.output.documents import Document
from hoofprint.projections.state import Cluster, State
from hoofprint.projections.trackers import Owners

_SECTIONS = {
    "partition": ("totals",),
    "queues": ("queues",),
    "nodes": ("nodes", "foreign"),
    "apps": ("applications",),
    "asks": ("asks",),
    "users": ("users", "groups"),
}


def state_document(
    state: State, partition: str, cluster: Cluster, view: str | None = None
) -> Document:
    whole = {
        "seq": state.seq,
        "at": format_instant(state.at),
        "partition": partition,
        "totals": _totals(cluster),
        "nodes": _nodes(cluster),
        "queues": _queues(cluster),
        "applications": _applications(cluster),
        "asks": _asks(cluster),
        "foreign": _foreign(cluster),
        "users": _trackers(cluster.trackers.users),
        "groups": _trackers(cluster.trackers.groups),
    }
    keys = ("seq", "at", "partition", *_SECTIONS[view]) if view else whole
    return {key: whole[key] for key in keys}


def _sorted(resources: Resources | None) -> Resources | None:
    return None if resources is None else dict(sorted(resources.items()))


def _totals(cluster: Cluster) -> Document:
    partition = cluster.partition
    return {
        "capacity": _sorted(partition.capacity),
        "allocated": _sorted(partition.allocated),
        "allocations": partition.allocations,
        "placeholders": partition.placeholders,
        "reservations": partition.reservations,
        "releases": partition.releases,
        "preemptions": partition.preemptions,
    }


def _nodes(cluster: Cluster) -> Document:
    return {
        name: {
            "capacity": _sorted(node.capacity),
            "allocated": _sorted(node.allocated),
            "occupied": _sorted(node.occupied),
            "available": _sorted(node.available),
            "schedulable": node.schedulable,
            "attributes": node.attributes,
            "reserved_for": list(node.reservations),
        }
        for name, node in sorted(cluster.nodes.items())
    }


def _queues(cluster: Cluster) -> Document:
    return {
        path: {
            "state": queue.state,
            "allocated": _sorted(queue.allocated),
            "pending": _sorted(queue.pending),
            "preempting": _sorted(queue.preempting),
            "max": _sorted(queue.max),
            "guaranteed": _sorted(queue.settings.guaranteed),
            "leaf": queue.settings.leaf,
            "dynamic": queue.dynamic,
            "running_applications": queue.slots,
            "max_applications": queue.settings.max_applications or None,
        }
        for path, queue in sorted(cluster.queues.items(), key=lambda item: item[0].split("."))
    }


def _applications(cluster: Cluster) -> Document:
    return {
        name: {
            "state": app.state,
            "queue": app.queue or None,
            "user": app.user,
            "group": app.group,
            "submitted": format_instant(app.at),
            "allocated": _sorted(app.allocated),
            "pending": _sorted(app.pending),
            "peak": _sorted(app.peak),
        }
        for name, app in sorted(cluster.apps.items())
    }


def _asks(cluster: Cluster) -> Document:
    return {
        key: {
            "application": ask.app,
            "state": ask.state,
            "node": ask.node,
            "reserved_node": ask.reservation.node if ask.reservation else None,
            "releasing": ask.releasing,
            "resources": ask.resources,
            "priority": ask.priority,
            "placeholder": ask.placeholder,
            "task_group": ask.task_group,
        }
        for key, ask in sorted(cluster.asks.items())
    }


def _foreign(cluster: Cluster) -> Document:
    return {
        key: {"node": foreign.node, "resources": foreign.resources}
        for key, foreign in sorted(cluster.partition.foreign.items())
    }


def _trackers(owners: Owners) -> Document:
    return {
        name: {
            path: {"usage": _sorted(level.usage), "applications": sorted(level.applications)}
            for path, level in sorted(tracker.items())
        }
        for name, tracker in sorted(owners.items())
    }
