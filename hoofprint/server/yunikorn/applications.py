"""Applications, with their asks and allocations."""

from collections.abc import Iterable

from hoofprint.domain.time import MILLISECOND, format_instant
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App, Ask
from hoofprint.server.dashboard_history import Life, PartitionHistory
from hoofprint.server.yunikorn.spelling import NO_PRIORITY, Document, nanoseconds, sparse


def application_document(
    app: App, partition: str, cluster: Cluster, annals: PartitionHistory, now: int
) -> Document:
    life = annals.lives[app.name]
    asks = sorted((cluster.asks[key] for key in app.asks), key=lambda ask: ask.seq)
    reservations = [ask.key for ask in asks if ask.reservation]
    states = life.states or ((app.at, "New"),)  # or the web UI dates its last change to 1970
    started = next((at for at, state in life.states if state == "Running"), 0)
    return {
        "applicationID": app.name,
        "partition": partition,
        "queueName": app.queue,
        "submissionTime": nanoseconds(app.at),
        "resourceHistory": {},
        **({} if app.live else {"finishedTime": nanoseconds(life.states[-1][0])}),
        **sparse(
            applicationState=app.state,
            user=app.user,
            groups=app.groups,
            usedResource=app.real_allocated,
            maxUsedResource=app.peak,
            pendingResource=app.pending,
            requests=[_request(ask) for ask in asks if ask.state == "pending"],
            allocations=[allocation_document(a, annals) for a in asks if a.state == "allocated"],
            rejectedMessage=app.rejection,
            stateLog=[{"time": nanoseconds(at), "applicationState": s} for at, s in states],
            placeholderData=_task_groups(life),
            hasReserved=bool(reservations),
            reservations=reservations,
            maxRequestPriority=highest_priority(asks),
            startTime=started // MILLISECOND,
            backoffDeadline=app.backoff and format_instant(app.backoff.next_after(now)),
        ),
    }


def highest_priority(asks: Iterable[Ask]) -> int:
    return max((ask.priority for ask in asks if ask.state == "pending"), default=NO_PRIORITY)


def allocation_document(ask: Ask, annals: PartitionHistory) -> Document:
    """One that is still replacing its placeholder has no `allocationTime` yet."""
    return _ask(ask) | sparse(
        nodeId=ask.node,
        allocationTime=ask.allocated_at and nanoseconds(ask.allocated_at),
        allocationDelay=ask.allocated_at and nanoseconds(ask.allocated_at - ask.at),
        placeholderUsed=ask.state == "replacing" or ask.key in annals.swapped_in,
        preempted=ask.victim,
    )


def _request(ask: Ask) -> Document:
    preempted = bool(ask.victims)
    return _ask(ask) | sparse(requiredNodeId=ask.required_node, triggeredPreemption=preempted)


def _ask(ask: Ask) -> Document:
    return sparse(
        allocationKey=ask.key,
        applicationId=ask.app,
        requestTime=nanoseconds(ask.at),
        resource=ask.resources,
        priority=str(ask.priority),
        placeholder=ask.placeholder,
        taskGroupName=ask.task_group,
        originator=ask.originator,
    )


def _task_groups(life: Life) -> list[Document]:
    return [
        sparse(
            taskGroupName=name,
            count=group.asked,
            minResource=group.size,
            replaced=group.replaced,
            timedout=group.lost,
        )
        for name, group in sorted(life.task_groups.items())
    ]
