"""The shapes of what the reading routes answer. Tests hold the answers to them."""

from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, create_model

from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.events import Event
from hoofprint.domain.lifecycle import AppState, AskState, QueueState, ReleaseReason
from hoofprint.domain.resources import Resources
from hoofprint.output.events import INSTANTS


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


class Finding(BaseModel, extra="allow"):
    """Its other fields are the figures behind the message, and depend on the code."""

    code: str
    message: str


class Explanation(BaseModel, extra="allow"):
    """Its other fields tell the life of the ask or application."""

    seq: int
    at: str
    partition: str
    kind: Literal["ask", "application"]
    name: str
    state: str
    message: str
    reasons: list[Finding] = Field(description="Every reason that holds while it waits.")


def _as_shown(kind: type[Event]) -> type[BaseModel]:
    """With ISO times where the log stores microseconds."""
    times: dict[str, Any] = {
        name: str if field.annotation is int else str | None
        for name, field in kind.model_fields.items()
        if name in INSTANTS
    }
    fields: dict[str, Any] = {
        name: (times.get(name, field.annotation), field)
        for name, field in kind.model_fields.items()
    }
    return create_model(kind.__name__, __doc__=kind.__doc__, **fields)


_AnyEvent: Any = reduce(or_, map(_as_shown, EVENT_TYPES.values()))


class EventPage(BaseModel):
    events: list[Annotated[_AnyEvent, Field(discriminator="type")]]
    next: int | None = Field(description="The `after` of the next page; null on the last.")
