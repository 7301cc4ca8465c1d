"""The figures and remarks at the top of a report."""

from collections.abc import Iterator
from typing import NamedTuple

from hoofprint.accounting.percentiles import percentile
from hoofprint.domain.quantities import VCORE, format_resources
from hoofprint.output.text import count, shortened
from hoofprint.output.units import brief, by_importance, consumption_unit, elapsed, percent
from hoofprint.report.gathering import Report
from hoofprint.report.render.charts import LONGEST_NAME

_MOST_QUEUES = 3


class Tile(NamedTuple):
    name: str
    value: str
    remark: str


def tiles(report: Report) -> list[Tile]:
    outcomes, waits, changes = report.waits.outcomes, report.waits.overall, report.changes
    flows = report.preemptions.flows
    median, slow = (elapsed(percentile(waits, p)) if waits else "-" for p in (50, 95))
    return [
        *_use(report),
        Tile("Applications", f"{outcomes.total():,}", f"{outcomes['Completed']:,} completed"),
        Tile("Median wait", median, f"95th percentile {slow}" if waits else "none started"),
        Tile(
            "Preemptions",
            f"{flows.total():,}",
            f"in {count(len({flow.donor for flow in flows}), 'queue')}" if flows else "",
        ),
        Tile("Config changes", f"{changes.accepted:,}", f"{changes.rejected:,} rejected"),
    ]


def _use(report: Report) -> list[Tile]:
    total = report.usage.total
    if not total:
        return [Tile("Real use", "none", ""), Tile("Utilisation", "-", "")]
    kind = by_importance(set(total))[0]
    unit = consumption_unit(kind, total[kind])
    utilisation = percent(total[kind], report.timeline.capacity[kind])
    return [
        Tile("Real use", brief(total[kind] / unit.size), shortened(unit.name, LONGEST_NAME)),
        Tile(
            "Utilisation",
            utilisation,
            f"of the nodes' {'cores' if kind == VCORE else shortened(kind, LONGEST_NAME)}",
        ),
    ]


def notes(report: Report) -> Iterator[str]:
    starved = [
        (longest, path)
        for path, history in report.timeline.queues.items()
        if (longest := max((load.starved for load in history.loads.values()), default=0))
    ]
    for time, path in sorted(starved, reverse=True)[:_MOST_QUEUES]:
        yield f"Asks in {path} waited for {elapsed(time)} while it was below its guarantee."
    if starved[_MOST_QUEUES:]:
        yield f"So did those in {count(len(starved) - _MOST_QUEUES, 'more queue')}."
    if pending := report.timeline.pending:
        yield f"At the end, asks for {format_resources(pending)} were still waiting."
    waits, rejected = report.waits, report.waits.outcomes["Rejected"]
    cancelled = waits.outcomes["Cancelled"]
    for number, fate in (
        (waits.waiting, "had yet to start at the end"),
        (waits.outcomes["Failed"], "failed"),
        (waits.outcomes["Timeout"], "ran out of time"),
        (waits.outcomes["NodeLost"], "ended with the loss of a node"),
        (cancelled, "was cancelled" if cancelled == 1 else "were cancelled"),
        (waits.outcomes["Preempted"], "did not run again after being preempted"),
        (rejected, "was rejected" if rejected == 1 else "were rejected"),
    ):
        if number:
            yield f"{count(number, 'application')} {fate}."
