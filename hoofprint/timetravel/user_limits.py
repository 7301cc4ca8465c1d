"""What users and groups hold, against their limits."""

from collections.abc import Iterator
from typing import Literal

from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import ROOT, WILDCARD
from hoofprint.output.answers import Answer
from hoofprint.projections.state import Cluster


class LimitUse(Answer, frozen=True):
    owner: Literal["user", "group"]
    name: str
    queue: str
    usage: Resources
    applications: int
    max: Resources
    max_applications: int | None


def limit_uses(cluster: Cluster) -> Iterator[LimitUse]:
    """One for each queue that limits a user or group that is active in it, or else for the root."""
    trackers = cluster.trackers
    owner: Literal["user", "group"]
    for owner in ("user", "group"):
        for name, tracker in sorted(
            (trackers.users if owner == "user" else trackers.groups).items()
        ):
            uses = []
            for path, level in sorted(tracker.items()):
                if not (level.usage or level.applications) or path not in cluster.queues:
                    continue
                settings = cluster.queues[path].settings
                if owner == "group":
                    limit = settings.group_limits.get(name)
                else:
                    limit = settings.user_limits.get(name) or settings.user_limits.get(WILDCARD)
                if limit or path == ROOT:
                    most = (limit.resources, limit.applications or None) if limit else ({}, None)
                    uses.append(
                        LimitUse(owner, name, path, level.usage, len(level.applications), *most)
                    )
            limited = [use for use in uses if use.max or use.max_applications]
            if limited and limited[0].usage == uses[0].usage:
                uses = limited  # the root would only repeat it
            yield from uses
