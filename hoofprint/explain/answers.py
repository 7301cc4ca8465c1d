"""What `explain` answers. Amounts are in base units; `message` and `details` are for people."""

from datetime import datetime
from typing import Literal

from msgspec import UNSET, UnsetType, field

from hoofprint.domain.events import PreemptionKind, Preemptor, QueueFigures
from hoofprint.domain.lifecycle import JobResult, Mode, ReleaseReason, StopCause
from hoofprint.domain.resources import Resources
from hoofprint.output.answers import Answer, Exact
from hoofprint.query.moments import Ending
from hoofprint.query.provenance import Provenance

WaitEnd = Literal["started", "waiting", "ended"]
"""`ended` is without having started."""


ForecastOutcome = Literal[
    "started", "starts", "gathers", "unknown", "never", "timed_out", "too_far", "not_waiting"
]


class Holder(Answer, frozen=True):
    """Who has what a waiting ask needs. `resources` has only the types that fall short."""

    kind: Literal["application", "foreign"]
    name: str
    user: str | None
    queue: str | None
    resources: Resources


class NearestNode(Answer, frozen=True):
    node: str
    room: Resources


class Finding(Answer, frozen=True):
    """One reason for waiting. Which figures it has depends on its code."""

    code: str
    message: str
    never: bool
    details: list[str] | UnsetType = UNSET
    victims: list[str] | UnsetType = UNSET
    placeholders: list[str] | UnsetType = UNSET
    timeout: datetime | UnsetType | None = UNSET
    queue: str | UnsetType = UNSET
    user: str | UnsetType = UNSET
    group: str | UnsetType = UNSET
    node: str | UnsetType = UNSET
    since: datetime | UnsetType = UNSET
    asked: Resources | UnsetType = UNSET
    available: Resources | UnsetType = UNSET
    limit: int | Resources | UnsetType = UNSET
    running: int | UnsetType = UNSET
    used: Resources | UnsetType = UNSET
    holders: list[Holder] | UnsetType = UNSET
    more_holders: int | UnsetType = UNSET
    held_for: list[str] | UnsetType = UNSET  # the preemptors for which freed quota is held
    nodes: dict[str, int] | UnsetType = UNSET
    short_of: dict[str, int] | UnsetType = UNSET
    nearest: NearestNode | UnsetType = UNSET
    next_visit: datetime | UnsetType = UNSET
    until: datetime | UnsetType = UNSET
    asks: int | UnsetType = UNSET


class Outlook(Answer, frozen=True):
    code: Literal["not_yet", "never"]
    message: str


class Budget(Answer, frozen=True):
    """A guarantee, and its use once the preemptions that are under way have finished."""

    queue: str
    guaranteed: Resources
    used: Resources


class PreemptionOutlook(Answer, frozen=True):
    """What an attempt to preempt would do as things stand."""

    code: str
    message: str
    details: list[str]
    next_attempt: datetime | None
    victims: list[str]
    guarantees: list[Budget]
    spared: dict[str, dict[str, int]]  # by rule, then by queue


class WaitingAsks(Answer, frozen=True):
    """Asks that wait for the same reasons. The figures are those of the oldest."""

    asks: list[str]
    message: str
    outlook: Outlook
    reasons: list[Finding]
    preemption: PreemptionOutlook | None
    reported: str | None = None  # why it waits, in the observed scheduler's words


class Milestone(Answer, frozen=True):
    message: str
    seq: int
    at: datetime


class Cause(Milestone, frozen=True):
    """A command, such as a change of configuration, and who sent it."""

    actor: str | None


class Span(Answer, frozen=True):
    """A part of a wait in which `explain` gives `code` as the first reason."""

    start: datetime = field(name="from")
    end: datetime = field(name="to")
    seconds: Exact
    code: str
    message: str
    mostly_held_by: str | None  # the leaf queue with most of what was lacking
    changes: list[Cause]  # of the limit in the way, or of its own queues during the span


class Split(Answer, frozen=True):
    message: str
    waited_s: Exact
    by_code: dict[str, Exact]  # seconds, the longest first
    spans: list[Span]  # they tile the wait


class Placement(Milestone, frozen=True):
    node: str
    wait_s: Exact


class AskEnd(Milestone, frozen=True):
    details: list[str]
    reason: ReleaseReason
    result: JobResult | None = None


class Stop(Milestone, frozen=True):
    """The cluster's word that something else ended an ask."""

    cause: StopCause
    preemptor: str | None


class QuotaWarning(Answer, frozen=True):
    """Its queue is over its maximum, and quota preemption is due."""

    message: str
    queue: str
    due: datetime
    victims: list[str]  # its own, as things stand
    cause: Cause | None


class Awaited(Answer, frozen=True):
    """An allocation that must end first."""

    message: str
    key: str
    application: str
    node: str | None
    resources: Resources
    ends_at: datetime | None  # None without an estimate


class Victim(Answer, frozen=True):
    message: str
    details: list[str]
    summary: str
    seq: int
    at: datetime
    key: str
    application: str
    node: str
    resources: Resources
    rule: PreemptionKind
    by: Preemptor | None
    claimant: QueueFigures
    donor: QueueFigures
    cause: Cause | None = None  # what put a queue over its quota


class About(Answer, frozen=True):
    """The moment and the subject. `summary` is the answer in one line."""

    seq: int
    at: datetime
    partition: str
    ending: Ending
    mode: Mode
    provenance: Provenance  # with the gaps since its arrival
    kind: Literal["ask", "application"]
    name: str
    summary: str


class Waited(About, frozen=True):
    """What `explain --wait` answers. The other fields are those of `Split`."""

    outcome: WaitEnd
    waited_s: Exact
    by_code: dict[str, Exact]
    spans: list[Span]


class Eta(About, frozen=True):
    """What `explain --eta` answers."""

    outcome: ForecastOutcome
    starts_at: datetime | None
    node: str | None
    waits_for: list[Awaited]  # in the order in which they end
    assumptions: list[str]


class Explanation(About, frozen=True):
    """An ask or application at one moment. Which of the other fields it has depends on `kind`."""

    state: str
    message: str
    reasons: list[Finding]
    details: list[str] | UnsetType = UNSET
    pod: str | UnsetType = UNSET  # NAMESPACE/NAME
    reported: str | UnsetType = UNSET  # why it waits, in the observed scheduler's words
    application: str | UnsetType = UNSET
    user: str | UnsetType = UNSET
    queue: str | UnsetType | None = UNSET
    resources: Resources | UnsetType = UNSET
    arrived: datetime | UnsetType = UNSET
    submitted: datetime | UnsetType = UNSET
    outlook: Outlook | UnsetType | None = UNSET
    preemption: PreemptionOutlook | UnsetType | None = UNSET
    placed: Placement | UnsetType | None = UNSET
    wait: Split | UnsetType = UNSET  # if it started after waiting
    warning: QuotaWarning | UnsetType = UNSET
    last_waiting_seq: int | UnsetType | None = UNSET
    preempted: Victim | list[Victim] | UnsetType | None = UNSET  # an application's is a list
    releasing: Milestone | UnsetType | None = UNSET
    ended: AskEnd | datetime | UnsetType | None = UNSET  # an application's is a time
    stops: list[Stop] | UnsetType = UNSET
    setbacks: list[Milestone] | UnsetType = UNSET  # failed binds, and preemptions taken back
    results: dict[JobResult, int] | UnsetType = UNSET  # of an application's asks
    asks: dict[str, int] | UnsetType = UNSET
    waiting: list[WaitingAsks] | UnsetType = UNSET
    evicted: list[Victim] | UnsetType = UNSET
