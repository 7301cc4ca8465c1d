"""The result of `whatif`."""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import UNSET, UnsetType, field

from hoofprint.output.answers import Answer, Exact
from hoofprint.query.provenance import Provenance
from hoofprint.simulator.answers import Waits

T = TypeVar("T")


class Sides(Answer, Generic[T], frozen=True):
    recorded: T
    whatif: T
    control: T | UnsetType = UNSET  # on an observed log: the replay with nothing changed


class Outcome(Answer, frozen=True):
    jobs: int  # applications
    started: int
    rejected: int
    wait_s: Waits | None  # of those that started, from submission to the first real allocation
    usage: dict[str, Exact]
    utilisation: dict[str, float]
    preemptions: int  # allocations
    asks: int  # real ones, retries included
    asks_started: int
    ask_wait_s: Waits | None


class AppOutcome(Answer, frozen=True):
    wait_s: Exact  # until it started, or else until it ended or the period did
    started: datetime | None
    rejected: bool
    preemptions: int


class AppComparison(Answer, frozen=True):
    name: str
    user: str
    recorded: AppOutcome
    whatif: AppOutcome
    control: AppOutcome | UnsetType = UNSET


class Comparison(Answer, frozen=True):
    partition: str
    start: datetime = field(name="from")
    end: Sides[datetime] = field(name="to")
    differs: bool
    total: Sides[Outcome]
    queues: dict[str, Sides[Outcome]]
    users: dict[str, Sides[Outcome]]
    unschedulable_reasons: dict[str, int]  # of simulated jobs, in the replay
    assumptions: list[str]
    provenance: Provenance
    changed: bool  # whether any change was asked for
    app: AppComparison | UnsetType = UNSET
    paid_by: list[AppComparison] | UnsetType = UNSET  # others that are worse off, the worst first
    saved: str | UnsetType = UNSET
