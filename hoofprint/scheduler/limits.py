"""What holds an ask back before nodes are considered. `explain` lists these same blockers."""

from collections.abc import Hashable, Iterator
from typing import Literal, NamedTuple

from hoofprint.domain.resources import Resources, add, subtract, within
from hoofprint.domain.settings import ROOT, WILDCARD, Limit, QueueSettings, lineage
from hoofprint.projections.queues import Queues
from hoofprint.projections.reducer import EMPTY
from hoofprint.projections.state import Cluster
from hoofprint.projections.trackers import IDLE, Level
from hoofprint.projections.workload import App, Ask


class Blocker(NamedTuple):
    code: Literal[
        "waiting_for_placeholder",
        "queue_max_applications",
        "user_max_applications",
        "group_max_applications",
        "user_limit",
        "group_limit",
        "queue_max",
        "cluster_full",
        "reserved",
        "required_node",
        "no_node_fits",
        "peers",
        "backoff",
    ]
    queue: str = ""  # where the maximum or limit is set
    name: str = ""  # of the user, group or node concerned
    held: bool = False  # there is room below the maximum, but it is a preemptor's


def choose_group(queues: Queues, app: App) -> str | None:
    for path in lineage(app.queue):
        if limits := queues[path].settings.group_limits:
            listed = [group for group in app.groups if group in limits]
            if len(listed) > 1:  # the first in the file, where a valid one has the wildcard last
                return next(group for group in limits if group in listed)
            if listed or WILDCARD in limits:
                return listed[0] if listed else WILDCARD
    return None


def group_of(cluster: Cluster, app: App) -> str | None:
    """The group that the application is charged to, or would be."""
    return app.group if app.group_is_fixed else choose_group(cluster.queues, app)


def user_limit(settings: QueueSettings, user: str) -> Limit | None:
    return settings.user_limits.get(user) or settings.user_limits.get(WILDCARD)


class Allowance(NamedTuple):
    """A limit that binds an application, beside what its owner has there."""

    kind: Literal["user", "group"]
    name: str
    queue: str
    limit: Limit
    level: Level


def allowances(cluster: Cluster, app: App) -> list[Allowance]:
    """The user's, then the group's; each from the leaf up."""
    of_user, of_group = [], []
    for path in lineage(app.queue):
        settings = cluster.queues[path].settings
        if settings.user_limits and (limit := user_limit(settings, app.user)):
            level = cluster.trackers.users.get(app.user, EMPTY).get(path, IDLE)
            of_user.append(Allowance("user", app.user, path, limit, level))
        if settings.group_limits and (group := group_of(cluster, app)) in settings.group_limits:
            level = cluster.trackers.groups.get(group, EMPTY).get(path, IDLE)
            of_group.append(Allowance("group", group, path, settings.group_limits[group], level))
    return of_user + of_group


def needs_queue_slot(cluster: Cluster, app: App) -> bool:
    return app.state == "Accepted" and not cluster.queues[app.queue].apps[app.name]


def needs_listing(app: App) -> bool:
    return app.state == "Accepted" and not app.listed


def limit_key_of(cluster: Cluster, app: App) -> Hashable:
    """Applications of one leaf with equal keys meet the same blockers."""
    user = group = None
    for path in lineage(app.queue):
        settings = cluster.queues[path].settings
        if settings.user_limits:
            user = app.user
        if settings.group_limits:
            group = group_of(cluster, app)
    return user, group, needs_queue_slot(cluster, app), needs_listing(app)


def slot_blockers(cluster: Cluster, app: App) -> Iterator[Blocker]:
    """Each `maxapplications` that keeps the application from starting."""
    if needs_queue_slot(cluster, app):
        for path in lineage(app.queue):
            queue = cluster.queues[path]
            if 0 < queue.settings.max_applications <= queue.slots:
                yield Blocker("queue_max_applications", path)
    if needs_listing(app):
        for kind, name, path, limit, level in allowances(cluster, app):
            if 0 < limit.applications <= len(level.applications):
                yield Blocker(_SLOT_CODES[kind], path, name)


def headroom_blockers(cluster: Cluster, app: App, amount: Resources) -> Iterator[Blocker]:
    """Each user limit, group limit and maximum, in that order, that `amount` more would exceed."""
    for kind, name, path, limit, level in allowances(cluster, app):
        if not within(amount, limit.resources, level.usage):
            yield Blocker(_LIMIT_CODES[kind], path, name)
    for path in lineage(app.queue):
        queue = cluster.queues[path]
        if queue.max and not within(amount, queue.max, queue.allocated):
            yield Blocker("cluster_full" if path == ROOT else "queue_max", path)


def slot_blocker(cluster: Cluster, app: App) -> Blocker | None:
    return next(slot_blockers(cluster, app), None) if app.state == "Accepted" else None


def settled_usage(cluster: Cluster, path: str) -> Resources:
    """As if every marked victim had left, and every ask that waits for one were running."""
    queue = cluster.queues[path]
    return add(subtract(queue.allocated, queue.preempting), cluster.workload.held.get(path, {}))


def held_quota_blockers(cluster: Cluster, app: App, ask: Ask, rules: int) -> Iterator[Blocker]:
    """Each maximum that the ask fits now, but only by taking what was freed for a preemptor."""
    if rules >= 2 and not ask.victims:
        for path in lineage(app.queue)[:-1]:
            queue = cluster.queues[path]
            if (
                queue.max
                and path in cluster.workload.held
                and within(ask.resources, queue.max, queue.allocated)
                and not within(ask.resources, queue.max, settled_usage(cluster, path))
            ):
                yield Blocker("queue_max", path, held=True)


def headroom_blocker(cluster: Cluster, app: App, ask: Ask, rules: int) -> Blocker | None:
    blocker = next(headroom_blockers(cluster, app, ask.resources), None)
    if blocker is None and cluster.workload.held:
        return next(held_quota_blockers(cluster, app, ask, rules), None)
    return blocker


def waits_for_placeholder(app: App, ask: Ask) -> bool:
    return not ask.placeholder and ask.task_group in app.placeholders


QUEUE_CODES = ("queue_max", "cluster_full")
_SLOT_CODES: dict[str, Literal["user_max_applications", "group_max_applications"]] = {
    "user": "user_max_applications",
    "group": "group_max_applications",
}
_LIMIT_CODES: dict[str, Literal["user_limit", "group_limit"]] = {
    "user": "user_limit",
    "group": "group_limit",
}
