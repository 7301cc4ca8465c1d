"""The result of `whatif`."""

from datetime import datetime
from typing import Generic, TypeVar

from msgspec import field

from hoofprint.output.answers import Answer, Exact
from hoofprint.simulator.answers import Waits

T = TypeVar("T")

ASKS_ARE_REPLAYED = (
    "Each ask arrives when it did and runs as long as it did, whatever it depended on."
)


class Sides(Answer, Generic[T], frozen=True):
    recorded: T
    whatif: T


class Outcome(Answer, frozen=True):
    jobs: int
    started: int
    rejected: int  # applications
    wait_s: Waits | None
    usage: dict[str, Exact]
    utilisation: dict[str, float]
    preemptions: int


class Comparison(Answer, frozen=True):
    partition: str
    start: datetime = field(name="from")
    end: Sides[datetime] = field(name="to")
    differs: bool
    total: Sides[Outcome]
    queues: dict[str, Sides[Outcome]]
    users: dict[str, Sides[Outcome]]
    unschedulable_reasons: dict[str, int]  # of simulated jobs, under the other configuration
    assumptions: list[str]

    @property
    def counts_asks(self) -> bool:
        """Whether `jobs` are the asks of a live log, and not simulated jobs."""
        return ASKS_ARE_REPLAYED in self.assumptions
