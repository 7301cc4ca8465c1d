"""What the accounts answer. Use is in base units (millicores, bytes) times seconds."""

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


class BillLine(Answer, frozen=True, kw_only=True):
    """It has those of the payer's fields that the bill is by."""

    period: str
    queue: str | UnsetType = UNSET
    user: str | UnsetType = UNSET
    group: str | UnsetType = UNSET
    app: str | UnsetType = UNSET
    tags: dict[str, str | None] | UnsetType = UNSET
    hours: ByType  # core-hours, GiB-hours or unit-hours
    cost: Exact | None
    usage: ByType  # what `hours` is rounded from


class Bill(Answer, frozen=True):
    """Without rates it has hours, but no currency, total or cost."""

    currency: str | None
    total: Exact | None  # the sum of the lines' costs
    lines: list[BillLine]
    hours: ByType
    by: list[str]
    partition: str
    start: datetime = field(name="from")
    end: datetime = field(name="to")
    zone: str  # of its months and days
    unpriced: list[str]  # the types that were used, and have no rate
    unused_rates: list[str]
    ending: Ending
    provenance: Provenance


class AllocationsExported(Answer, frozen=True):
    file: str
    rows: int
    seq: int
    counted_to: datetime  # for those that still run
    ending: Ending
    provenance: Provenance


def microseconds(seconds: Exact) -> int:
    return int(Fraction(seconds) * SECOND)
