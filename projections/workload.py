"""The records of the application projection."""

from immutables import Map

from hoofprint.domain.constraints import UNCONSTRAINED, Constraints
from hoofprint.domain.events import AskDetails
from hoofprint.domain.lifecycle import ENDED, AppState, AskState, GangStyle, ReleaseReason
from hoofprint.domain.resources import Resources, subtract
from hoofprint.projections.reducer import EMPTY, Names, Record


class Timer(Record, frozen=True):
    seq: int  # of the event that started it
    deadline: int


class Series(Record, frozen=True):
    """A failed try that repeats every `period`. Only its start and its end are events."""

    since: int
    period: int

    def next_after(self, instant: int) -> int:
        return self.since + ((instant - self.since) // self.period + 1) * self.period


class Reservation(Record, frozen=True):
    seq: int
    at: int
    node: str


class Ask(Record, frozen=True):
    key: str
    app: str
    seq: int  # of its arrival: its age, and the identity of this life of the key
    at: int
    resources: Resources
    priority: int = 0
    task_group: str | None = None
    placeholder: bool = False
    constraints: Constraints = UNCONSTRAINED
    allow_preempt_self: bool = True
    allow_preempt_other: bool = True
    originator: bool = False
    state: AskState = "pending"
    node: str | None = None
    allocated_at: int | None = None
    reservation: Reservation | None = None
    releasing: ReleaseReason | None = None
    partner: str | None = None  # the other end of a swap in flight
    victims: tuple[str, ...] = ()  # those that it has preempted, gone or not
    preempted_by: str | None = None
    attempts: Series | None = None  # at preemption
    next_attempt: int = 0  # the earliest, while there is no series
    details: AskDetails | None = None
    stopping: bool = False  # someone else is ending it
    message: str | None = None  # why it waits, as the observed scheduler says
    unbinds: int = 0
    not_before: int = 0  # after an unbind, the earliest time of its next try
    spared: Timer | None = None  # it is no victim while this runs

    @property
    def parked(self) -> str | None:
        """Why it is never tried."""
        facts = self.constraints.facts
        return facts.parked if facts else None

    def is_tried(self, now: int) -> bool:
        """Whether the passes look at it. Otherwise it raises no priority either."""
        return self.state == "pending" and now >= self.not_before and not self.parked

    @property
    def name(self) -> str | None:
        return self.details.name if self.details else None

    @property
    def required_node(self) -> str | None:
        return self.constraints.required_node

    @property
    def holds_quota(self) -> bool:
        """It has preempted, and waits on its reserved node for the room."""
        return bool(self.victims) and self.reservation is not None

    @property
    def victim(self) -> bool:
        return self.releasing == "PREEMPTED_BY_SCHEDULER"


class App(Record, frozen=True):
    name: str
    seq: int  # of its submission: its age, and the identity of this life of the name
    at: int
    user: str
    queue: str  # empty if it was rejected
    state: AppState
    pending: Resources
    allocated: Resources  # placeholders included
    in_placeholders: Resources
    peak: Resources  # of `allocated`, type by type
    gang_total: Resources
    placeholders: dict[str, int]  # how many each task group has, pending or held
    gang_style: GangStyle = "Soft"
    placeholder_timeout: int = 0
    groups: tuple[str, ...] = ()
    group: str | None = None  # the one that is charged, while `group_is_fixed`
    listed: bool = False  # in the trackers
    asks: Names = EMPTY
    replacing: int = 0
    state_timer: Timer | None = None
    placeholder_timer: Timer | None = None
    backoff: Series | None = None
    rejection: str | None = None

    @property
    def live(self) -> bool:
        return self.state not in ENDED

    @property
    def group_is_fixed(self) -> bool:
        return self.listed or bool(self.allocated)

    @property
    def real_allocated(self) -> Resources:
        return subtract(self.allocated, self.in_placeholders)


class Workload(Record, frozen=True):
    apps: Map[str, App] = EMPTY
    asks: Map[str, Ask] = EMPTY
    unconfirmed: Map[str, int] = EMPTY  # releases that were asked for, and the `seq` of each demand
    held: Map[str, Resources] = EMPTY  # by queue, at every level: the asks that `holds_quota`
