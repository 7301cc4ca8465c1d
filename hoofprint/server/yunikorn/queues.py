"""The queue tree, and what each user and group holds in it."""

from collections import defaultdict
from collections.abc import Callable

from msgspec.structs import replace

from hoofprint.domain.resources import headroom, tightest
from hoofprint.domain.settings import ROOT, Limit, QueueSettings, lineage
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster
from hoofprint.projections.trackers import Tracker
from hoofprint.scheduler.limits import user_limit
from hoofprint.scheduler.ordering import queue_priority
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.applications import highest_priority
from hoofprint.server.yunikorn.spelling import (
    NO_PRIORITY,
    go_duration,
    percentages,
)


def queue_document(path: str, partition: str, cluster: Cluster, *, subtree: bool) -> doc.QueueInfo:
    document = _tree(cluster.queues[path], partition, cluster)
    return document if subtree else replace(document, children=[])


def _tree(queue: Queue, partition: str, cluster: Cluster) -> doc.QueueInfo:
    settings, policy = queue.settings, queue.settings.policy
    children = sorted(queue.children)
    below = [_tree(cluster.queues[path], partition, cluster) for path in children]
    apps = [cluster.apps[name] for name in queue.apps]
    running = sum(app.state == "Running" for app in apps) + sum(b.running_apps for b in below)
    # These hold a slot, and do not run yet.
    starting = [app.name for app in apps if queue.apps[app.name] and app.state != "Running"]
    starting += [name for child in below for name in child.allocating_accepted_apps]
    own = highest_priority(cluster.asks[key] for app in apps if app.pending for key in app.asks)
    priority = max([own, *(child.current_priority for child in below)])
    if priority != NO_PRIORITY:
        priority = queue_priority(policy, priority)
    levels = (cluster.queues[path] for path in lineage(queue.path))
    return doc.QueueInfo(
        queuename=queue.path,
        partition=partition,
        status=queue.state,
        is_managed=not queue.dynamic,
        is_leaf=settings.leaf,
        current_priority=priority,
        sorting_policy=policy.sort_policy if settings.leaf else "fair",
        priority_sorting=policy.sort_by_priority,
        is_priority_fence=policy.priority_fence,
        preemption_enabled=policy.preemption != "disabled",
        is_preemption_fence=policy.preemption == "fence",
        preemption_delay=go_duration(policy.preemption_delay),
        quota_preemption_delay=go_duration(policy.quota_delay or 0),
        parent=queue.path.rpartition(".")[0],
        guaranteed_resource=settings.guaranteed or {},
        max_resource=queue.max or {},
        max_running_apps=settings.max_applications,
        priority_offset=policy.priority_offset,
        properties=settings.properties,
        template=_template(settings),
        allocated_resource=queue.allocated,
        pending_resource=queue.pending,
        preempting_resource=queue.preempting,
        headroom=tightest(headroom(level.max or {}, level.allocated) for level in levels),
        abs_used_capacity=percentages(queue.allocated, queue.max),
        running_apps=running,
        allocating_accepted_apps=sorted(starting),
        child_names=children,
        children=below,
    )


def _template(settings: QueueSettings) -> doc.TemplateInfo | None:
    if not (template := settings.template):
        return None
    document = doc.TemplateInfo(
        max_applications=template.max_applications,
        max_resource=template.max or {},
        guaranteed_resource=template.guaranteed or {},
        properties=template.properties,
    )
    return None if document == doc.TemplateInfo() else document


def user_document(name: str, cluster: Cluster) -> doc.UserUsageInfo:
    tracker = cluster.trackers.users[name]
    apps = (cluster.apps[app] for app in tracker[ROOT].applications)
    return doc.UserUsageInfo(
        user_name=name,
        groups=dict(sorted((app.name, app.group) for app in apps if app.group)),
        queues=_usage(tracker, cluster, lambda settings: user_limit(settings, name)),
    )


def group_document(name: str, cluster: Cluster) -> doc.GroupUsageInfo:
    tracker = cluster.trackers.groups[name]
    return doc.GroupUsageInfo(
        group_name=name,
        applications=sorted(tracker[ROOT].applications),
        queues=_usage(tracker, cluster, lambda settings: settings.group_limits.get(name)),
    )


def _usage(
    tracker: Tracker, cluster: Cluster, limit_in: Callable[[QueueSettings], Limit | None]
) -> doc.QueueUsageInfo:
    children: dict[str, list[doc.QueueUsageInfo]] = defaultdict(list)
    for path, level in sorted(tracker.items(), reverse=True):  # each child before its parent
        limit = limit_in(cluster.queues[path].settings) or Limit()
        children[path.rpartition(".")[0]].append(
            doc.QueueUsageInfo(
                queue_path=path,
                resource_usage=level.usage,
                running_applications=sorted(level.applications),
                max_resources=limit.resources or {},
                max_applications=limit.applications or 0,
                children=children[path][::-1],
            )
        )
    return children[""][0]
