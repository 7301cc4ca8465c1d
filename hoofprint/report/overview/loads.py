"""A partition's use, backlog and capacity over any period, and what happened in it."""

from typing import Literal

from hoofprint.output.answers import Answer
from hoofprint.output.units import by_importance
from hoofprint.projections.state import Gap
from hoofprint.query.provenance import add_gap
from hoofprint.report.overview.building import Overview
from hoofprint.report.timeline import Steps

MarkKind = Literal["changed", "preempted", "lost"]
_MARK_KINDS: tuple[MarkKind, ...] = ("changed", "preempted", "lost")
_SPOTS = 100  # of each kind of mark, in a period


class StepLoad(Answer, frozen=True):
    """In base units, and only for drawing. All but `mean` are the highest in the step."""

    mean: float
    used: float
    waiting: float
    capacity: float


class Mark(Answer, frozen=True):
    """The first of `count` events that lie too close to be drawn apart."""

    kind: MarkKind
    seq: int
    at: int
    count: int


def resource_types(overview: Overview) -> dict[str, list[str]]:
    """All that each partition has ever had or been asked for."""
    found: dict[str, set[str]] = {}
    for partition, resource in overview.cache.execute("SELECT * FROM resources"):
        found.setdefault(partition, set()).add(resource)
    return {partition: by_importance(kinds) for partition, kinds in found.items()}


def find_loads(overview: Overview, partition: str, resource: str, steps: Steps) -> list[StepLoad]:
    series = "FROM levels WHERE partition = ? AND resource = ?"

    def level_at(instant: int) -> tuple[float, ...]:
        found = overview.cache.execute(
            f"SELECT area + used * (? - at), used, waiting, capacity {series} AND at <= ? "
            "ORDER BY at DESC LIMIT 1",
            (instant, partition, resource, instant),
        )
        return found.fetchone() or (0, 0, 0, 0)

    loads, (area, *opening) = [], level_at(steps.start)
    for step in range(steps.number):
        since = steps.start + step * steps.width
        until = since + steps.length(step)
        highest = overview.cache.execute(
            f"SELECT max(used), max(waiting), max(capacity) {series} AND at > ? AND at < ?",
            (partition, resource, since, until + (until == steps.end)),
        ).fetchone()
        used, waiting, capacity = (max(a, b or 0) for a, b in zip(opening, highest, strict=True))
        earlier, (area, *opening) = area, level_at(until)
        mean = min(max((area - earlier) / (until - since), 0), used)  # floats round
        loads.append(StepLoad(mean, used, waiting, capacity))
    return loads


def find_marks(overview: Overview, partition: str, start: int, end: int) -> list[Mark]:
    return [
        Mark(kind, *row)
        for kind in _MARK_KINDS
        for row in overview.cache.execute(
            "SELECT min(seq), min(at), count(*) FROM marks WHERE kind = ? AND at BETWEEN ? AND ? "
            "AND coalesce(partition = ?, 1) GROUP BY (at - ?) / ?",
            (kind, start, end, partition, start, (end - start) // _SPOTS + 1),
        )
    ]


def find_gaps(overview: Overview, start: int, end: int) -> list[Gap]:
    """Those that overlap are joined."""
    gaps: list[Gap] = []
    for row in overview.cache.execute("SELECT at, until FROM marks WHERE kind = 'gap' ORDER BY at"):
        add_gap(gaps, *row)
    return [gap for gap in gaps if gap.start <= end and gap.end >= start]


def find_configurations(overview: Overview) -> list[int]:
    """The `seq` of each."""
    found = "SELECT seq FROM marks WHERE kind IN ('configured', 'changed') ORDER BY seq"
    return [seq for (seq,) in overview.cache.execute(found)]
