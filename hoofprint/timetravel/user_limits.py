"""What users and groups hold, against their limits."""

from collections.abc import Iterator
from typing import Literal

from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import ROOT, Limit
from hoofprint.output.answers import Answer
from hoofprint.projections.state import Cluster
from hoofprint.scheduler.limits import user_limit


class LimitUse(Answer, frozen=True):
    owner: Literal["user", "group"]
    name: str
    queue: str
    usage: Resources
    applications: int
    max: Resources
    max_applications: int | None


def limit_on(cluster: Cluster, path: str, owner: str, name: str) -> Limit | None:
    if (queue := cluster.queues.get(path)) is None:
        return None
    settings = queue.settings
    return settings.group_limits.get(name) if owner == "group" else user_limit(settings, name)


def limit_uses(cluster: Cluster) -> Iterator[LimitUse]:
    """One for each queue that limits a user or group that is active in it, or else for the root."""
    users, groups = cluster.trackers.users, cluster.trackers.groups
    owner: Literal["user", "group"]
    for owner in ("user", "group"):
        for name, tracker in sorted((users if owner == "user" else groups).items()):
            uses = []
            for path, level in sorted(tracker.items()):
                limit = limit_on(cluster, path, owner, name)
                if (level.usage or level.applications) and (limit or path == ROOT):
                    most = (limit.resources, limit.applications or None) if limit else ({}, None)
                    uses.append(
                        LimitUse(owner, name, path, level.usage, len(level.applications), *most)
                    )
            limited = [use for use in uses if use.max or use.max_applications]
            if limited and limited[0].usage == uses[0].usage:
                uses = limited  # the root would only repeat it
            yield from uses
