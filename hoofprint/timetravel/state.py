"""The state of one partition, as `state --json` and `GET /v1/state` give it."""

from msgspec import UNSET

from hoofprint.domain.resources import Resources
from hoofprint.domain.time import to_datetime
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import Cluster, State
from hoofprint.projections.trackers import Owners
from hoofprint.query.names import find_partition
from hoofprint.timetravel import answers
from hoofprint.timetravel.provenance import provenance_at


def describe_state(
    state: State,
    partition: str | None = None,
    view: str | None = None,
    store: EventStore | None = None,
) -> answers.State:
    """With the `store` that the state comes from, the answer has its `provenance`."""
    return describe_cluster(state, *find_partition(state, partition), view, store)


def describe_cluster(
    state: State,
    partition: str,
    cluster: Cluster,
    view: str | None = None,
    store: EventStore | None = None,
) -> answers.State:
    """Also for a partition that does not exist at this moment."""
    return answers.State(
        state.seq,
        to_datetime(state.at),
        partition,
        state.mode,
        provenance_at(store, state) if store else UNSET,
        totals=_totals(cluster) if view in (None, "partition") else UNSET,
        nodes=_nodes(cluster) if view in (None, "nodes") else UNSET,
        queues=_queues(cluster) if view in (None, "queues") else UNSET,
        applications=_applications(cluster) if view in (None, "apps") else UNSET,
        asks=_asks(cluster) if view in (None, "asks") else UNSET,
        foreign=_foreign(cluster) if view in (None, "nodes") else UNSET,
        users=_trackers(cluster.trackers.users) if view in (None, "users") else UNSET,
        groups=_trackers(cluster.trackers.groups) if view in (None, "users") else UNSET,
    )


def _sorted(resources: Resources) -> Resources:
    return dict(sorted(resources.items()))


def _totals(cluster: Cluster) -> answers.Totals:
    partition = cluster.partition
    return answers.Totals(
        capacity=_sorted(partition.capacity),
        allocated=_sorted(partition.allocated),
        allocations=partition.allocations,
        placeholders=partition.placeholders,
        reservations=partition.reservations,
        releases=partition.releases,
        preemptions=partition.preemptions,
    )


def _nodes(cluster: Cluster) -> dict[str, answers.Node]:
    return {
        name: answers.Node(
            capacity=_sorted(node.capacity),
            allocated=_sorted(node.allocated),
            occupied=_sorted(node.occupied),
            available=_sorted(node.available),
            schedulable=node.schedulable,
            attributes=node.attributes,
            reserved_for=list(node.reservations),
        )
        for name, node in sorted(cluster.nodes.items())
    }


def _queues(cluster: Cluster) -> dict[str, answers.Queue]:
    return {
        path: answers.Queue(
            state=queue.state,
            allocated=_sorted(queue.allocated),
            pending=_sorted(queue.pending),
            preempting=_sorted(queue.preempting),
            max=queue.max and _sorted(queue.max),
            guaranteed=queue.settings.guaranteed and _sorted(queue.settings.guaranteed),
            leaf=queue.settings.leaf,
            dynamic=queue.dynamic,
            running_applications=queue.slots,
            max_applications=queue.settings.max_applications or None,
        )
        for path, queue in sorted(cluster.queues.items(), key=lambda item: item[0].split("."))
    }


def _applications(cluster: Cluster) -> dict[str, answers.Application]:
    return {
        name: answers.Application(
            state=app.state,
            queue=app.queue or None,
            user=app.user,
            group=app.group,
            submitted=to_datetime(app.at),
            allocated=_sorted(app.allocated),
            pending=_sorted(app.pending),
            peak=_sorted(app.peak),
        )
        for name, app in sorted(cluster.apps.items())
    }


def _asks(cluster: Cluster) -> dict[str, answers.Ask]:
    return {
        key: answers.Ask(
            application=ask.app,
            state=ask.state,
            node=ask.node,
            reserved_node=ask.reservation.node if ask.reservation else None,
            releasing=ask.releasing,
            resources=ask.resources,
            priority=ask.priority,
            placeholder=ask.placeholder,
            task_group=ask.task_group,
            name=ask.name or UNSET,
        )
        for key, ask in sorted(cluster.asks.items())
    }


def _foreign(cluster: Cluster) -> dict[str, answers.Foreign]:
    return {
        key: answers.Foreign(foreign.node, foreign.resources, foreign.name or UNSET)
        for key, foreign in sorted(cluster.partition.foreign.items())
    }


def _trackers(owners: Owners) -> answers.Usages:
    return {
        name: {
            path: answers.Usage(_sorted(level.usage), sorted(level.applications))
            for path, level in sorted(tracker.items())
        }
        for name, tracker in sorted(owners.items())
    }
