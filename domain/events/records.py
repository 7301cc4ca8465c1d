"""The first event of each command: what was asked, and by whom."""

from typing import Any, Literal, TypedDict

from hoofprint.domain.constraints import NO_NODE_FACTS, UNCONSTRAINED, Constraints, NodeTraits
from hoofprint.domain.events.base import AppRecord, AskRecord, GlobalRecord, PartitionRecord
from hoofprint.domain.fact import Fact
from hoofprint.domain.facts import AskFacts, NodeFacts
from hoofprint.domain.lifecycle import AskState, GangStyle, JobResult, ReleaseReason
from hoofprint.domain.resources import Resources, subtract
from hoofprint.domain.settings import PartitionSettings


class CommandRejected(GlobalRecord, frozen=True, kw_only=True):
    type: Literal["command_rejected"] = "command_rejected"
    command: dict[str, Any]
    reason: str


class Ticked(GlobalRecord, frozen=True, kw_only=True):
    type: Literal["ticked"] = "ticked"


class Configured(GlobalRecord, frozen=True, kw_only=True):
    type: Literal["configured"] = "configured"
    text: str
    partitions: dict[str, PartitionSettings]
    reason: str | None = None


class NodeAdded(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["node_added"] = "node_added"
    node: str
    resources: Resources
    attributes: dict[str, str]
    schedulable: bool
    facts: NodeFacts | None = None

    @property
    def traits(self) -> NodeTraits:
        return NodeTraits(self.attributes, self.facts or NO_NODE_FACTS)


class TraitFields(TypedDict):
    attributes: dict[str, str]
    facts: NodeFacts | None


def trait_fields(traits: NodeTraits) -> TraitFields:
    """What `NodeAdded.traits` reads back."""
    facts = None if traits.facts is NO_NODE_FACTS else traits.facts
    return {"attributes": traits.attributes, "facts": facts}


class NodeUpdated(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["node_updated"] = "node_updated"
    node: str
    resources: Resources | None  # None leaves it as it is
    schedulable: bool | None
    previous: Resources
    attributes: dict[str, str] | None = None
    facts: NodeFacts | None = None

    @property
    def growth(self) -> Resources:
        return {} if self.resources is None else subtract(self.resources, self.previous)


class NodeRemovalRequested(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["node_removal_requested"] = "node_removal_requested"
    node: str


class GangTerms(Fact, frozen=True, kw_only=True):
    resources: Resources
    style: GangStyle
    timeout: int | None


class AppSubmitted(PartitionRecord, frozen=True, kw_only=True):
    """`app_placed` or `app_rejected` follows."""

    type: Literal["app_submitted"] = "app_submitted"
    app: str
    user: str
    groups: tuple[str, ...]
    requested_queue: str | None
    tags: dict[str, str]
    gang: GangTerms | None


class AppRemovalRequested(AppRecord, frozen=True, kw_only=True):
    type: Literal["app_removal_requested"] = "app_removal_requested"


class AskDetails(Fact, frozen=True, omit_defaults=True):
    """What is known of an ask, and no decision reads. Durations are microseconds."""

    name: str | None = None
    expected: int | None = None  # the longest that it should run
    held: int | None = None  # the part of its wait in which it was not eligible
    retry_of: str | None = None


class AskAdded(AskRecord, frozen=True, kw_only=True):
    type: Literal["ask_added"] = "ask_added"
    priority: int
    task_group: str | None
    required_node: str | None
    node_selector: dict[str, tuple[str, ...]] | None
    allow_preempt_self: bool
    allow_preempt_other: bool
    originator: bool
    reported_node: str | None  # where it is said to run already
    details: AskDetails | None = None
    facts: AskFacts | None = None

    @property
    def constraints(self) -> Constraints:
        if self.required_node is None and not self.node_selector and self.facts is None:
            return UNCONSTRAINED
        selector = tuple((self.node_selector or {}).items())
        return Constraints(self.required_node, selector, self.facts)


class ConstraintFields(TypedDict):
    required_node: str | None
    node_selector: dict[str, tuple[str, ...]] | None
    facts: AskFacts | None


def constraint_fields(constraints: Constraints) -> ConstraintFields:
    """What `AskAdded.constraints` reads back."""
    return {
        "required_node": constraints.required_node,
        "node_selector": dict(constraints.node_selector) or None,
        "facts": constraints.facts,
    }


class AskResized(AskRecord, frozen=True, kw_only=True):
    """A known key was sent again, perhaps with the same size."""

    type: Literal["ask_resized"] = "ask_resized"
    previous: Resources
    state: AskState
    node: str | None  # the node that is charged for it
    victim: bool
    reported_node: str | None

    @property
    def growth(self) -> Resources:
        return subtract(self.resources, self.previous)


class ForeignAllocated(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["foreign_allocated"] = "foreign_allocated"
    key: str
    node: str
    resources: Resources
    previous: Resources  # empty unless this is a resize
    priority: int
    static: bool
    name: str | None = None
    facts: AskFacts | None = None


class ReleaseReceived(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["release_received"] = "release_received"
    app: str | None
    key: str | None
    reason: ReleaseReason
    result: JobResult | None = None


class ConfirmReceived(PartitionRecord, frozen=True, kw_only=True):
    type: Literal["confirm_received"] = "confirm_received"
    key: str | None
