"""A resolved configuration: defaults filled in, inheritance done, amounts in base units.

These are stored in events, so a field can be added, with a default, but never changed.
"""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from hoofprint.domain.resources import Resources
from hoofprint.domain.time import SECOND

ROOT = "root"
DEFAULT_PARTITION = "default"
WILDCARD = "*"


@lru_cache(maxsize=65536)
def lineage(path: str) -> tuple[str, ...]:
    """The queue itself, then each ancestor up to the root."""
    parent = path.rpartition(".")[0]
    return (path, *lineage(parent)) if parent else (path,)


@dataclass(frozen=True, kw_only=True)
class Acl:
    everyone: bool = False
    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Limit:
    resources: Resources = field(default_factory=dict)
    applications: int = 0  # 0 is unlimited


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What a queue's properties mean."""

    sort_policy: Literal["fifo", "fair"] = "fifo"
    sort_by_priority: bool = True
    priority_fence: bool = False
    priority_offset: int = 0
    preemption: Literal["default", "fence", "disabled"] = "default"
    preemption_delay: int = 30 * SECOND
    quota_delay: int | None = None
    backoff_after: int = 0  # 0 is off
    backoff_delay: int = 30 * SECOND


@dataclass(frozen=True, kw_only=True)
class QueueSettings:
    leaf: bool = True
    max: Resources | None = None  # keeps its zeros, which forbid a type
    guaranteed: Resources | None = None  # None unless some amount is above zero
    max_applications: int = 0  # 0 is unlimited
    submit_acl: Acl = Acl()
    admin_acl: Acl = Acl()
    properties: dict[str, str] = field(default_factory=dict)  # own and inherited, as written
    policy: Policy = Policy()
    user_limits: dict[str, Limit] = field(default_factory=dict)
    group_limits: dict[str, Limit] = field(default_factory=dict)  # in the file's order
    template: "QueueSettings | None" = None  # this queue's own, if not empty: a new leaf's settings


@dataclass(frozen=True, kw_only=True)
class NameList:
    """A filter's users or groups: exact names, or one RE2 pattern to search for."""

    names: tuple[str, ...] = ()
    pattern: str | None = None


@dataclass(frozen=True, kw_only=True)
class Filter:
    allow: bool = True
    users: NameList | None = None  # None where the file's list is empty
    groups: NameList | None = None


@dataclass(frozen=True, kw_only=True)
class PlacementRule:
    name: Literal["provided", "user", "tag", "fixed"]
    value: str = ""  # lower case
    create: bool = False
    filter: Filter = Filter()
    parent: "PlacementRule | None" = None


@dataclass(frozen=True, kw_only=True)
class PartitionSettings:
    queues: dict[str, QueueSettings]  # by lower-case path, each parent before its children
    placement_rules: tuple[PlacementRule, ...]  # never empty
    node_sort: Literal["fair", "binpacking"] = "fair"
    # Decimal text, because events hold no floats.
    node_weights: dict[str, str] = field(default_factory=lambda: {"memory": "1", "vcore": "1"})
    preemption_enabled: bool = True
    quota_preemption_enabled: bool = False
