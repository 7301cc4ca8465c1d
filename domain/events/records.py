"""The first event of each command: what was asked, and by whom."""

from typing import Literal

from pydantic import JsonValue

from hoofprint.domain.events.base import AppEvent, AskEvent, CommandRecord, Fact, PartitionEvent
from hoofprint.domain.lifecycle import AskState, GangStyle, ReleaseReason
from hoofprint.domain.resources import Resources, subtract
from hoofprint.domain.settings import PartitionSettings


class CommandRejected(CommandRecord):
    type: Literal["command_rejected"] = "command_rejected"
    command: dict[str, JsonValue]
    reason: str


class Ticked(CommandRecord):
    type: Literal["ticked"] = "ticked"


class Configured(CommandRecord):
    type: Literal["configured"] = "configured"
    text: str
    partitions: dict[str, PartitionSettings]


class NodeAdded(CommandRecord, PartitionEvent):
    type: Literal["node_added"] = "node_added"
    node: str
    resources: Resources
    attributes: dict[str, str]
    schedulable: bool


class NodeUpdated(CommandRecord, PartitionEvent):
    type: Literal["node_updated"] = "node_updated"
    node: str
    resources: Resources | None  # None leaves it as it is
    schedulable: bool | None
    previous: Resources

    @property
    def growth(self) -> Resources:
        return {} if self.resources is None else subtract(self.resources, self.previous)


class NodeRemovalRequested(CommandRecord, PartitionEvent):
    type: Literal["node_removal_requested"] = "node_removal_requested"
    node: str


class GangTerms(Fact):
    resources: Resources
    style: GangStyle
    timeout: int | None


class AppSubmitted(CommandRecord, PartitionEvent):
    """`app_placed` or `app_rejected` follows."""

    type: Literal["app_submitted"] = "app_submitted"
    app: str
    user: str
    groups: tuple[str, ...]
    requested_queue: str | None
    tags: dict[str, str]
    gang: GangTerms | None


class AppRemovalRequested(CommandRecord, AppEvent):
    type: Literal["app_removal_requested"] = "app_removal_requested"


class AskAdded(CommandRecord, AskEvent):
    type: Literal["ask_added"] = "ask_added"
    priority: int
    task_group: str | None
    required_node: str | None
    node_selector: dict[str, tuple[str, ...]] | None
    allow_preempt_self: bool
    allow_preempt_other: bool
    originator: bool
    reported_node: str | None  # where it is said to run already


class AskResized(CommandRecord, AskEvent):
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


class ForeignAllocated(CommandRecord, PartitionEvent):
    type: Literal["foreign_allocated"] = "foreign_allocated"
    key: str
    node: str
    resources: Resources
    previous: Resources  # empty unless this is a resize
    priority: int
    static: bool


class ReleaseReceived(CommandRecord, PartitionEvent):
    type: Literal["release_received"] = "release_received"
    app: str | None
    key: str | None
    reason: ReleaseReason


class ConfirmReceived(CommandRecord, PartitionEvent):
    type: Literal["confirm_received"] = "confirm_received"
    key: str | None
