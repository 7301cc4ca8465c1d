"""Choosing an application's queue."""

from functools import lru_cache
from typing import Any, NamedTuple

from hoofprint.domain.names import MAX_QUEUE_DEPTH, is_queue_name
from hoofprint.domain.settings import ROOT, Acl, Filter, NameList, PlacementRule, lineage
from hoofprint.projections.queues import Queues
from hoofprint.projections.state import Cluster
from hoofprint.scheduler.tags import Tags

RECOVERY_QUEUE = "root.@recovery@"
DEFAULT_QUEUE = "root.default"


class Applicant(NamedTuple):
    user: str
    groups: tuple[str, ...]
    queue: str | None
    tags: Tags


class Placement(NamedTuple):
    queue: str
    rule: str


class NotPlaced(Exception):
    """The application is Rejected, for this reason."""


def place(cluster: Cluster, applicant: Applicant) -> Placement:
    obstacles = []
    for number, rule in enumerate(cluster.partition.settings.placement_rules, start=1):
        label = f"rule {number} ({rule.name})"
        try:
            path = _run(rule, cluster.queues, applicant)
            _require_usable(cluster.queues, path, applicant)
        except _NoMatch as obstacle:
            obstacles.append(f"{label}: {obstacle}")
        else:
            return Placement(path, label)
    if applicant.tags.forced:
        return Placement(RECOVERY_QUEUE, "forced")
    if DEFAULT_QUEUE in cluster.queues:
        try:
            _require_usable(cluster.queues, DEFAULT_QUEUE, applicant)
        except _NoMatch as obstacle:
            obstacles.append(str(obstacle))
        else:
            return Placement(DEFAULT_QUEUE, "default")
    raise NotPlaced("no queue takes it: " + "; ".join(obstacles))


class _NoMatch(Exception):
    """Passes the application on to the next rule."""


def _run(rule: PlacementRule, queues: Queues, applicant: Applicant) -> str:
    name = _name(rule, applicant)
    if not name:
        raise _NoMatch(f"it has no tag {rule.value}" if rule.name == "tag" else "it names no queue")
    if not _passes(rule.filter, applicant):
        raise _NoMatch(f"the filter leaves out {applicant.user}")
    fixed = rule.name == "fixed"
    full = (rule.name != "user" and name.startswith("root.")) or (fixed and name == ROOT)
    levels = name.split(".") if full or fixed else [name.replace(".", "_dot_")]
    for level in levels:
        if not is_queue_name(level):
            raise NotPlaced(f"{level!r:.80} is not a legal queue name")
    if not full:
        parent = _run(rule.parent, queues, applicant) if rule.parent else ROOT
        if parent in queues and queues[parent].settings.leaf:
            raise _NoMatch(f"its parent {parent} is a leaf")
        levels.insert(0, parent)
    path = ".".join(levels).lower()
    if path.count(".") > MAX_QUEUE_DEPTH:
        raise NotPlaced(f"its queue would be more than {MAX_QUEUE_DEPTH} levels deep")
    if path not in queues and not rule.create:
        raise _NoMatch(f"there is no queue {path}")
    return path


def _name(rule: PlacementRule, applicant: Applicant) -> str | None:
    match rule.name:
        case "provided":
            return applicant.queue
        case "tag":
            return applicant.tags.get(rule.value)
        case "user":
            return applicant.user
        case "fixed":
            return rule.value


def _passes(rule_filter: Filter, applicant: Applicant) -> bool:
    if rule_filter.users is None and rule_filter.groups is None:
        return rule_filter.allow
    matches = _lists(rule_filter.users, applicant.user) or any(
        _lists(rule_filter.groups, group) for group in applicant.groups
    )
    return matches == rule_filter.allow


def _lists(names: NameList | None, name: str) -> bool:
    if names is None:
        return False
    return (
        name in names.names if names.pattern is None else bool(_compile(names.pattern).search(name))
    )


@lru_cache(maxsize=1024)
def _compile(pattern: str) -> Any:
    import re2

    return re2.compile(pattern)


def _require_usable(queues: Queues, path: str, applicant: Applicant) -> None:
    if RECOVERY_QUEUE in lineage(path):
        raise _NoMatch("the recovery queue cannot be asked for")
    existing = [queues[level] for level in lineage(path) if level in queues]
    deepest = existing[0]
    if deepest.path == path and not deepest.settings.leaf:
        raise _NoMatch(f"{path} is a parent queue")
    if deepest.path != path and deepest.settings.leaf:
        raise _NoMatch(f"{path} cannot be created under the leaf {deepest.path}")
    if deepest.state == "Draining":
        raise _NoMatch(f"{deepest.path} is Draining")
    for queue in reversed(existing):
        if _admits(queue.settings.submit_acl, applicant) or _admits(
            queue.settings.admin_acl, applicant
        ):
            return
    raise _NoMatch(f"{applicant.user} has no access to {deepest.path}")


def _admits(acl: Acl, applicant: Applicant) -> bool:
    return (
        acl.everyone
        or applicant.user in acl.users
        or any(g in acl.groups for g in applicant.groups)
    )
