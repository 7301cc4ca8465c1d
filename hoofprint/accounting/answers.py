"""What `usage` and `jobs` answer. Use is in base units (millicores, bytes) times seconds."""

from datetime import datetime
from fractions import Fraction

from msgspec import UNSET, UnsetType, field

from hoofprint.domain.lifecycle import JobResult
from hoofprint.domain.time import SECOND
from hoofprint.output.answers import Answer, Exact
from hoofprint.query.moments import Ending
from hoofprint.query.provenance import GapSpan, Provenance

ByType = dict[str, Exact]


class UsageTable(Answer, frozen=True):
    rows: dict[str, ByType]
    total: ByType


class UsageAnswer(Answer, frozen=True):
    """Who used how much in a period. `rows` and `total` are the real use."""

    by: str
    partition: str
    start: datetime = field(name="from")
    end: datetime = field(name="to")
    rows: dict[str, ByType]
    total: ByType
    preempted: UsageTable  # a part of the real use
    placeholder: UsageTable  # apart from it
    ending: Ending
    gaps: list[GapSpan]  # those that touch the period
    provenance: Provenance


class JobAnswer(Answer, frozen=True):
    """One submission of an application, as it stood at the period's end."""

    app: str
    seq: int
    user: str
    group: str | None
    queue: str | None
    outcome: str
    submitted: datetime
    started: datetime | None
    ended: datetime | None
    wait_s: Exact
    run_s: Exact
    allocations: int
    preempted: int
    peak: dict[str, int]
    usage: ByType
    ended_by_preemption: bool
    result: JobResult | None
    held_s: Exact  # a part of `wait_s`
    provenance: Provenance  # with the gaps that touch its life
    # Only of one that has not ended: up to when its wait, run and use are counted.
    counted_to: datetime | UnsetType = UNSET
    ending: Ending | UnsetType = UNSET


def microseconds(seconds: Exact) -> int:
    return int(Fraction(seconds) * SECOND)
