"""The shapes of what the reading routes answer. Tests hold the answers to them."""

from typing import Annotated, Union

from pydantic import BaseModel, Field

from domain.codec import EVENT_TYPES
from domain.lifecycle import AppState, AskState, QueueState, ReleaseReason
from domain.resources import Resources


class Totals(BaseModel):
    capacity: Resources
    allocated: Resources
    allocations: int
    placeholders: int
    reservations: int
    releases: int
    preemptions: int


class Node(BaseModel):
    capacity: Resources
    allocated: Resources
    occupied: Resources = Field(description="By foreign allocations.")
    available: Resources
    schedulable: bool
    attributes: dict[str, str]
    reserved_for: list[str]


class Queue(BaseModel):
    state: QueueState
    allocated: Resources
    pending: Resources
    preempting: Resources
    max: Resources | None
    guaranteed: Resources | None
    leaf: bool
    dynamic: bool
    running_applications: int
    max_applications: int | None


class Application(BaseModel):
    state: AppState
    queue: str | None
    user: str
    group: str | None
    submitted: str
    allocated: Resources
    pending: Resources
    peak: Resources


class Ask(BaseModel):
    application: str
    state: AskState
    node: str | None
    reserved_node: str | None
    releasing: ReleaseReason | None = Field(description="The reason of an unconfirmed stop.")
    resources: Resources
    priority: int
    placeholder: bool
    task_group: str | None


class Foreign(BaseModel):
    node: str
    resources: Resources


class Usage(BaseModel):
    usage: Resources
    applications: list[str]


class State(BaseModel):
    """Amounts are in base units: millicores for `vcore`, bytes for `memory`."""

    seq: int
    at: str
    partition: str
    totals: Totals
    nodes: dict[str, Node]
    queues: dict[str, Queue]
    applications: dict[str, Application]
    asks: dict[str, Ask]
    foreign: dict[str, Foreign]
    users: dict[str, dict[str, Usage]] = Field(description="By name, then by queue.")
    groups: dict[str, dict[str, Usage]] = Field(description="By name, then by queue.")


_Event = Annotated[Union[*EVENT_TYPES.values()], Field(discriminator="type")]  # type: ignore[valid-type]


class EventPage(BaseModel):
    events: list[_Event]
    next: int | None = Field(description="The `after` of the next page; null on the last.")
