"""The results of `demo` and `simulate`."""

from datetime import datetime
from typing import NamedTuple

from msgspec import field

from hoofprint.domain.resources import Resources
from hoofprint.output.answers import Answer, Exact


class Caption(Answer, frozen=True):
    at: datetime
    text: str


class Suggestion(Answer, frozen=True):
    command: str
    why: str


class Demo(Answer, frozen=True):
    events: int
    story: list[Caption]
    suggestions: list[Suggestion] = field(name="try")


class Waits(Answer, frozen=True):
    """In seconds."""

    median: float
    p95: float
    max: float


class Summary(Answer, frozen=True):
    """docs/simulation.md says what each field means."""

    jobs: int
    skipped: int
    finished: int
    unschedulable: int
    events: int
    format: str
    skipped_reasons: dict[str, int]
    unschedulable_reasons: dict[str, int]
    nodes: int
    capacity: Resources
    start: datetime = field(name="from")
    end: datetime = field(name="to")
    wait_s: Waits | None
    slowdown: float | None
    utilisation: dict[str, float]
    gangs: int
    resubmitted: int
    preemptions: int
    lost_work: dict[str, Exact]
    renamed: dict[str, dict[str, str]]
    warnings: list[str]


class Simulated(NamedTuple):
    """The summary, and what only the text for people adds to it."""

    summary: Summary
    examples: dict[str, str]  # the first unschedulable job for each reason
    location: str  # of the log, without a password
