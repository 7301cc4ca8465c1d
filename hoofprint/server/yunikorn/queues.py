"""The queue tree, and what each user and group holds in it."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from hoofprint.domain.resources import headroom, tightest
from hoofprint.domain.settings import ROOT, Limit, QueueSettings, lineage
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster
from hoofprint.projections.trackers import Tracker
from hoofprint.scheduler.limits import user_limit
from hoofprint.scheduler.ordering import queue_priority
from hoofprint.server.yunikorn.applications import highest_priority
from hoofprint.server.yunikorn.spelling import (
    NO_PRIORITY,
    Document,
    go_duration,
    percentages,
    sparse,
)


class _Branch(NamedTuple):
    """A queue's document, and what its parent's is summed from."""

    document: Document
    priority: int
    running: int
    starting: list[str]  # applications that hold a slot and do not run yet


def queue_document(path: str, partition: str, cluster: Cluster, *, subtree: bool) -> Document:
    document = _branch(cluster.queues[path], partition, cluster).document
    if not subtree:
        document.pop("children", None)
    return document


def _branch(queue: Queue, partition: str, cluster: Cluster) -> _Branch:
    children = sorted(queue.children)
    below = [_branch(cluster.queues[path], partition, cluster) for path in children]
    apps = [cluster.apps[name] for name in queue.apps]
    running = sum(app.state == "Running" for app in apps) + sum(b.running for b in below)
    starting = [app.name for app in apps if queue.apps[app.name] and app.state != "Running"]
    starting += [name for branch in below for name in branch.starting]
    own = highest_priority(cluster.asks[key] for app in apps if app.pending for key in app.asks)
    priority = max([own, *(branch.priority for branch in below)])
    if priority != NO_PRIORITY:
        priority = queue_priority(queue.settings.policy, priority)
    levels = (cluster.queues[path] for path in lineage(queue.path))
    document = {
        "queuename": queue.path,
        "partition": partition,
        "isManaged": not queue.dynamic,
        "currentPriority": priority,
        **_settings(queue.settings),
        **sparse(
            status=queue.state,
            parent=queue.path.rpartition(".")[0],
            maxResource=queue.max,
            allocatedResource=queue.allocated,
            pendingResource=queue.pending,
            preemptingResource=queue.preempting,
            headroom=tightest(headroom(level.max or {}, level.allocated) for level in levels),
            absUsedCapacity=percentages(queue.allocated, queue.max),
            runningApps=running,
            allocatingAcceptedApps=sorted(starting),
            childNames=children,
            children=[branch.document for branch in below],
        ),
    }
    return _Branch(document, priority, running, starting)


def _settings(settings: QueueSettings) -> Document:
    policy, template = settings.policy, settings.template
    return {
        "isLeaf": settings.leaf,
        "sortingPolicy": policy.sort_policy if settings.leaf else "fair",
        "prioritySorting": policy.sort_by_priority,
        "isPriorityFence": policy.priority_fence,
        "preemptionEnabled": policy.preemption != "disabled",
        "isPreemptionFence": policy.preemption == "fence",
        "preemptionDelay": go_duration(policy.preemption_delay),
        "quotaPreemptionDelay": go_duration(policy.quota_delay or 0),
        **sparse(
            guaranteedResource=settings.guaranteed,
            maxRunningApps=settings.max_applications,
            priorityOffset=policy.priority_offset,
            properties=settings.properties,
            template=template
            and sparse(
                maxApplications=template.max_applications,
                maxResource=template.max,
                guaranteedResource=template.guaranteed,
                properties=template.properties,
            ),
        ),
    }


def user_document(name: str, cluster: Cluster) -> Document:
    tracker = cluster.trackers.users[name]
    apps = (cluster.apps[app] for app in tracker[ROOT].applications)
    return sparse(
        userName=name,
        groups=dict(sorted((app.name, app.group) for app in apps if app.group)),
        queues=_usage(tracker, cluster, lambda settings: user_limit(settings, name)),
    )


def group_document(name: str, cluster: Cluster) -> Document:
    tracker = cluster.trackers.groups[name]
    return sparse(
        groupName=name,
        applications=sorted(tracker[ROOT].applications),
        queues=_usage(tracker, cluster, lambda settings: settings.group_limits.get(name)),
    )


def _usage(
    tracker: Tracker, cluster: Cluster, limit_in: Callable[[QueueSettings], Limit | None]
) -> Document:
    children: dict[str, list[Document]] = defaultdict(list)
    for path, level in sorted(tracker.items(), reverse=True):  # each child before its parent
        limit = limit_in(cluster.queues[path].settings) or Limit()
        children[path.rpartition(".")[0]].append(
            sparse(
                queuePath=path,
                resourceUsage=level.usage,
                runningApplications=sorted(level.applications),
                maxResources=limit.resources,
                maxApplications=limit.applications,
                children=children[path][::-1],
            )
        )
    return children[""][0]
