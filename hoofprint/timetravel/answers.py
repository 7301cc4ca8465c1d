"""What `state`, `diff`, `story` and `when` answer. Amounts are in base units.

`provenance` is there if the log is observed or simulated, or if a gap touches the answer.
"""

from datetime import datetime
from typing import Annotated

from msgspec import UNSET, Meta, UnsetType, field

from hoofprint.domain.lifecycle import AppState, AskState, Mode, QueueState, ReleaseReason
from hoofprint.domain.resources import Resources
from hoofprint.output.answers import Answer, Exact
from hoofprint.output.diff.records import Change
from hoofprint.output.events import ShownEvent
from hoofprint.query.moments import Ending
from hoofprint.query.provenance import Provenance
from hoofprint.query.search import Kind


class Totals(Answer, frozen=True):
    capacity: Resources
    allocated: Resources
    allocations: int
    placeholders: int
    reservations: int
    releases: int
    preemptions: int


class Node(Answer, frozen=True):
    capacity: Resources
    allocated: Resources
    occupied: Annotated[Resources, Meta(description="By foreign allocations.")]
    available: Resources
    schedulable: bool
    attributes: dict[str, str]
    reserved_for: list[str]


class Queue(Answer, frozen=True):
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


class Application(Answer, frozen=True):
    state: AppState
    queue: str | None
    user: str
    group: str | None
    submitted: datetime
    allocated: Resources
    pending: Resources
    peak: Resources


class Ask(Answer, frozen=True):
    application: str
    state: AskState
    node: str | None
    reserved_node: str | None
    releasing: Annotated[ReleaseReason | None, Meta(description="Why it was told to stop.")]
    resources: Resources
    priority: int
    placeholder: bool
    task_group: str | None
    name: Annotated[str, Meta(description="A pod's NAMESPACE/NAME.")] | UnsetType = UNSET


class Foreign(Answer, frozen=True):
    node: str
    resources: Resources
    name: str | UnsetType = UNSET


class Usage(Answer, frozen=True):
    usage: Resources
    applications: list[str]


Usages = Annotated[dict[str, dict[str, Usage]], Meta(description="By name, then by queue.")]


class State(Answer, frozen=True):
    """One partition. Amounts are in base units: millicores for `vcore`, bytes for `memory`."""

    seq: int
    at: datetime
    partition: str
    mode: Mode = "decide"
    provenance: Provenance | UnsetType = UNSET
    # A view has only its own sections.
    totals: Totals | UnsetType = UNSET
    nodes: dict[str, Node] | UnsetType = UNSET
    queues: dict[str, Queue] | UnsetType = UNSET
    applications: dict[str, Application] | UnsetType = UNSET
    asks: dict[str, Ask] | UnsetType = UNSET
    foreign: dict[str, Foreign] | UnsetType = UNSET
    users: Usages | UnsetType = UNSET
    groups: Usages | UnsetType = UNSET


class Point(Answer, frozen=True):
    seq: int
    at: datetime


class Diff(Answer, frozen=True):
    """The records of `State` that differ."""

    start: Point = field(name="from")
    end: Point = field(name="to")
    partition: str
    configuration: list[str]  # the lines of a unified diff
    totals: Change
    queues: dict[str, Change]
    nodes: dict[str, Change]
    applications: dict[str, Change]
    asks: dict[str, Change]
    foreign: dict[str, Change]
    users: dict[str, dict[str, Change]]
    groups: dict[str, dict[str, Change]]
    other_partitions: list[str] | UnsetType = UNSET
    provenance: Provenance | UnsetType = UNSET


class Subject(Answer, frozen=True):
    kind: Kind
    name: str
    partition: str


class StoryEntry(Answer, frozen=True):
    life: int  # names are reused; this counts from 1
    event: ShownEvent
    because: list[ShownEvent]  # its causes outside the story, nearest first
    change: Change | None  # what a new configuration did to the subject


class Story(Subject, frozen=True):
    others: list[Subject]  # that have the same name
    provenance: Provenance | UnsetType = UNSET
    entries: list[StoryEntry] | UnsetType = UNSET  # unset while they are streamed


class Interval(Answer, frozen=True):
    """A period in which a condition held. An end that lies outside the search has no event."""

    start: datetime = field(name="from")
    end: datetime = field(name="to")
    duration_s: Exact
    began: ShownEvent | None
    ended: ShownEvent | None


class When(Answer, frozen=True):
    condition: str
    partition: str
    start: datetime = field(name="from")
    end: datetime = field(name="to")
    ending: Ending
    other_partitions: list[str] | UnsetType = UNSET
    provenance: Provenance | UnsetType = UNSET
    periods: list[Interval] | UnsetType = UNSET  # these two are unset while they are streamed
    total_s: Exact | UnsetType = UNSET
