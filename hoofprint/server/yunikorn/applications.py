"""Applications, with their asks and allocations."""

from collections.abc import Iterable

from msgspec.structs import replace

from hoofprint.domain.time import MILLISECOND, format_instant
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask
from hoofprint.server.dashboard_history import PartitionHistory
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.spelling import NO_PRIORITY, nanoseconds


def application_document(
    app: App, partition: str, cluster: Cluster, history: PartitionHistory, now: int
) -> doc.ApplicationInfo:
    past = history.apps[app.name]
    asks = sorted((cluster.asks[key] for key in app.asks), key=lambda ask: ask.seq)
    reservations = [ask.key for ask in asks if ask.reservation]
    states = past.states or ((app.at, "New"),)  # or the web UI dates its last change to 1970
    started = next((at for at, state in past.states if state == "Running"), 0)
    return doc.ApplicationInfo(
        application_id=app.name,
        partition=partition,
        queue_name=app.queue,
        submission_time=nanoseconds(app.at),
        resource_history={},
        finished_time=None if app.live else nanoseconds(past.states[-1][0]),
        application_state=app.state,
        user=app.user,
        groups=list(app.groups),
        used_resource=app.real_allocated,
        max_used_resource=app.peak,
        pending_resource=app.pending,
        requests=[_request(ask) for ask in asks if ask.state == "pending"],
        allocations=[allocation_document(a, history) for a in asks if a.state == "allocated"],
        rejected_message=app.rejection or "",
        state_log=[doc.StateChange(nanoseconds(at), state) for at, state in states],
        placeholder_data=[
            doc.PlaceholderInfo(name, group.asked, group.size, group.replaced, group.lost)
            for name, group in sorted(past.task_groups.items())
        ],
        has_reserved=bool(reservations),
        reservations=reservations,
        max_request_priority=highest_priority(asks),
        start_time=started // MILLISECOND,
        backoff_deadline=format_instant(app.backoff.next_after(now)) if app.backoff else "",
    )


def highest_priority(asks: Iterable[Ask]) -> int:
    return max((ask.priority for ask in asks if ask.state == "pending"), default=NO_PRIORITY)


def allocation_document(ask: Ask, history: PartitionHistory) -> doc.AskInfo:
    """One that is still replacing its placeholder has no `allocationTime` yet."""
    return replace(
        _ask(ask),
        node_id=ask.node or "",
        allocation_time=nanoseconds(ask.allocated_at or 0),
        allocation_delay=nanoseconds(ask.allocated_at - ask.at) if ask.allocated_at else 0,
        placeholder_used=ask.state == "replacing" or ask.key in history.swapped_in,
        preempted=bool(ask.victim),
    )


def _request(ask: Ask) -> doc.AskInfo:
    node = ask.required_node or ""
    return replace(_ask(ask), required_node_id=node, triggered_preemption=bool(ask.victims))


def _ask(ask: Ask) -> doc.AskInfo:
    return doc.AskInfo(
        allocation_key=ask.key,
        application_id=ask.app,
        request_time=nanoseconds(ask.at),
        resource=ask.resources,
        priority=str(ask.priority),
        placeholder=ask.placeholder,
        task_group_name=ask.task_group or "",
        originator=ask.originator,
    )
