"""User and group limits: each entry, each queue's list, and how they nest."""

from dataclasses import dataclass
from typing import NamedTuple

from immutables import Map

from hoofprint.domain.config.access import IS_LEGAL, Who
from hoofprint.domain.config.amounts import (
    Ceiling,
    above,
    comparison,
    excesses,
    lowered,
    read_amounts,
)
from hoofprint.domain.config.document import LimitSection
from hoofprint.domain.config.problems import RESOLVED_SIZE, Findings, quoted, shown
from hoofprint.domain.config.tree import Scalar
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import WILDCARD, Limit

_ENTRY_SIZE = 40  # about what a limit or an amount takes in an event, besides its name


class _Above(NamedTuple):
    """What the ancestors allow one name."""

    ceiling: Ceiling
    applications: int  # in the nearest entry
    queue: str  # of the nearest entry


AncestorLimits = Map[tuple[Who, str], _Above]


def same_limits(first: list[LimitSection], second: list[LimitSection]) -> bool:
    def written(entry: LimitSection) -> tuple[object, ...]:
        parts = entry.limit, entry.users, entry.groups, entry.maxresources, entry.maxapplications
        return tuple(part or None for part in parts)

    return list(map(written, first)) == list(map(written, second))


@dataclass
class QueueLimits:
    """Reads the limits of one queue."""

    path: str
    max: Resources
    max_applications: int
    ancestors: AncestorLimits
    findings: Findings

    def __post_init__(self) -> None:
        self.limits: dict[Who, dict[str, Limit]] = {"user": {}, "group": {}}
        self.for_children = self.ancestors

    def add(self, entry: LimitSection) -> None:
        limit = Limit(
            resources=read_amounts(entry.maxresources, self.findings),
            applications=entry.maxapplications or 0,
        )
        self._check_entry(entry, limit)
        size = _ENTRY_SIZE + sum(_ENTRY_SIZE + len(kind) for kind in limit.resources)
        listed: dict[Who, list[Scalar] | None] = {"user": entry.users, "group": entry.groups}
        for who, names in listed.items():
            total = sum(size + len(name) for name in names or ())
            self.findings.spend(RESOLVED_SIZE, total, entry.line)
            for name in names or ():
                self._check_name(who, name)
                self._check_against_ancestors(who, name, entry, limit)
                self._keep(who, str(name), limit)

    def _error(self, line: int, message: str) -> None:
        self.findings.error(line, f"{shown(self.path)}: {message}")

    def _check_entry(self, entry: LimitSection, limit: Limit) -> None:
        if not (entry.users or entry.groups or entry.unread("users", "groups")):
            self._error(entry.line, "the limit lists no user and no group")
        if entry.maxresources:
            if len(limit.resources) == len(entry.maxresources) and not any(
                limit.resources.values()
            ):
                self._error(entry.line_of("maxresources"), "maxresources has no amount above 0")
        elif not (limit.applications or entry.unread("maxresources", "maxapplications")):
            self._error(entry.line, "the limit has neither maxresources nor maxapplications")
        for kind in above(limit.resources, self.max):
            figures = comparison(kind, limit.resources[kind], self.max[kind])
            self._error(
                entry.line_of("maxresources"), f"maxresources exceeds the queue's max ({figures})"
            )
        if 0 < self.max_applications < limit.applications:
            self._error(
                entry.line_of("maxapplications"),
                "the limit's maxapplications exceeds the queue's"
                f" ({limit.applications} > {self.max_applications})",
            )

    def _check_name(self, who: Who, name: Scalar) -> None:
        earlier = self.limits[who]
        if name != WILDCARD and not IS_LEGAL[who](name):
            self._error(name.line, f"{quoted(name)} is not a legal {who} name")
        elif name in earlier:
            self._error(name.line, f"{who} {quoted(name)} appears twice in the queue's limits")
        elif WILDCARD in earlier:
            self._error(name.line, f"{who} {quoted(name)} follows '*', which must come last")
        elif (who, name) == ("group", WILDCARD) and not earlier:
            self._error(name.line, "group '*' needs a named group before it")

    def _check_against_ancestors(
        self, who: Who, name: str, entry: LimitSection, limit: Limit
    ) -> None:
        bound_name = name if (who, name) in self.ancestors else WILDCARD
        if (bounds := self.ancestors.get((who, bound_name))) is None:
            return
        subject, other = f"{who} {quoted(name)}", f"the limit of {who} {quoted(bound_name)}"
        for kind, bound in excesses(limit.resources, bounds.ceiling):
            figures = comparison(kind, limit.resources[kind], bound.amount)
            self._error(
                entry.line_of("maxresources"),
                f"maxresources of {subject} exceeds {other} on {shown(bound.queue)} ({figures})",
            )
        if entry.unread("maxapplications"):
            return
        if bounds.applications and not 0 < limit.applications <= bounds.applications:
            self._error(
                entry.line_of("maxapplications"),
                f"{subject} needs maxapplications from 1 to {bounds.applications},"
                f" {other} on {shown(bounds.queue)}, and has {limit.applications or 'none'}",
            )

    def _keep(self, who: Who, name: str, limit: Limit) -> None:
        self.limits[who][name] = limit
        higher = self.ancestors.get((who, name))
        ceiling = lowered(higher.ceiling if higher else Map(), limit.resources, self.path)
        self.for_children = self.for_children.set(
            (who, name), _Above(ceiling, limit.applications, self.path)
        )
