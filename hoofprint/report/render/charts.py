"""A queue's load as SVG paths. They stretch with the page, while the labels keep their size."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from hoofprint.domain.settings import ROOT
from hoofprint.output.text import shortened
from hoofprint.output.units import Unit, brief, by_importance, elapsed, fitting_unit, percent
from hoofprint.report.render.axes import Tick, amount_axis
from hoofprint.report.timeline import QueueHistory, Steps, Timeline

HEIGHT = 200  # of a path's canvas; its width is the number of steps
MOST_CHARTS = 400
MOST_TYPES = 6
LONGEST_NAME = 40  # of a resource type, or of a name within a sentence
_FARTHEST_BOUND = 10  # times the peak: a higher one would flatten the load


class Chart(NamedTuple):
    kind: str
    unit: str
    ticks: list[Tick]
    paths: dict[str, Markup]  # by CSS class, the lowest layer first
    waiting: Markup  # a path, one unit high
    figures: dict[str, str]


class Card(NamedTuple):
    queue: str
    charts: list[Chart]
    victims: list[float]  # percentages of the period


class QueueCharts(NamedTuple):
    cluster: Card | None
    cards: list[Card]  # the busiest first
    idle: list[str]
    queues_left_out: int
    types_left_out: list[str]


def draw_queues(timeline: Timeline) -> QueueCharts:
    steps, root = timeline.steps, timeline.queues.get(ROOT, QueueHistory())
    kinds = by_importance(set(root.loads))[:MOST_TYPES]
    totals = {kind: root.loads[kind].used or 1 for kind in kinds}
    queues = {path: history for path, history in timeline.queues.items() if path != ROOT}

    def interest(path: str) -> tuple[bool, float]:
        loads = {kind: load for kind, load in queues[path].loads.items() if kind in totals}
        shares = (load.used / totals[kind] for kind, load in loads.items())
        return any(load.starved for load in loads.values()), max(shares, default=0)

    busy = [path for path, history in queues.items() if history.loads.keys() & kinds]
    drawn = sorted(busy, key=interest, reverse=True)[: MOST_CHARTS // max(len(kinds), 1)]
    drawn.sort(key=lambda path: -interest(path)[1])
    return QueueCharts(
        _card(ROOT, root, kinds, steps) if kinds else None,
        [_card(path, queues[path], kinds, steps) for path in drawn],
        [path for path, history in queues.items() if not history.loads],
        len(busy) - len(drawn),
        by_importance(set(root.loads))[MOST_TYPES:],
    )


def positions(steps: Steps, instants: Iterable[int]) -> list[float]:
    """As percentages of the period. Those that would be drawn on one spot count once."""
    span = max(steps.end - steps.start, 1)
    return sorted({round(400 * (at - steps.start) / span) / 4 for at in instants})


def _card(path: str, history: QueueHistory, kinds: list[str], steps: Steps) -> Card:
    charts = [_chart(path, history, kind, steps) for kind in kinds if kind in history.loads]
    middles = (steps.start + n * steps.width + steps.length(n) // 2 for n in history.victims)
    return Card(path, charts, positions(steps, middles))


def _chart(path: str, history: QueueHistory, kind: str, steps: Steps) -> Chart:
    load, span = history.loads[kind], steps.end - steps.start
    peak = load.peak
    bounds = {
        "maximum": [(bounds.since, bounds.max.get(kind)) for bounds in history.bounds],
        "guarantee": [(bounds.since, bounds.guaranteed.get(kind)) for bounds in history.bounds],
    }
    levels = {name: [n for _, n in series if n is not None] for name, series in bounds.items()}
    near = [n for ns in levels.values() for n in ns if not peak or n <= peak * _FARTHEST_BOUND]
    highest = max([peak, *near]) or fitting_unit(kind, 0).size
    unit = fitting_unit(kind, highest)
    axis = amount_axis(highest, unit)

    paths = {
        "peak": area_path(load.peaks, axis.top, steps),
        "mean": area_path(load.means, axis.top, steps),
        **{name: line_path(series, axis.top, steps) for name, series in bounds.items()},
    }
    figures = {"mean": brief(load.used / span / unit.size), "peak": brief(peak / unit.size)}
    for name in ("guarantee", "maximum"):
        if amounts := levels[name]:
            label = "capacity" if (name, path) == ("maximum", ROOT) else name
            off_scale = " (off the scale)" * (max(amounts) > axis.top)
            figures[label] = _range(amounts, unit) + off_scale
    if load.waited:
        figures["asks waited"] = f"{percent(load.waited, span)} of the time"
    if load.starved:
        figures["waited below the guarantee"] = elapsed(load.starved)
    label = f"memory ({unit.name})" if kind == "memory" else shortened(unit.name, LONGEST_NAME)
    return Chart(kind, label, axis.ticks, paths, _strip(load.waiting, steps), figures)


def _range(amounts: list[int], unit: Unit) -> str:
    low, high = (brief(amount / unit.size) for amount in (min(amounts), max(amounts)))
    return low if low == high else f"{low} to {high}"


def _y(share: float) -> int:
    """Rounded up, so that something is never drawn as nothing."""
    return HEIGHT - math.ceil(round(share * HEIGHT, 6))


def _runs(values: Iterable[int], steps: Steps) -> Iterator[tuple[int, str]]:
    """Each value that differs from the one before, and how far to the right it lasts."""
    right = 0
    for value, run in groupby(values):
        right += len(list(run))
        yield value, f"{min(right, steps.extent):g}"


def area_path(amounts: Sequence[float], top: float, steps: Steps) -> Markup:
    runs = (f"V{y}H{right}" for y, right in _runs((_y(n / top) for n in amounts), steps))
    return Markup(f"M0 {HEIGHT}{''.join(runs)}V{HEIGHT}z")


def _strip(filled: Sequence[int], steps: Steps) -> Markup:
    runs = (f"H{right}" if on else f"M{right} 0" for on, right in _runs(filled, steps))
    return Markup(f"M0 0{''.join(runs)}")


def line_path(series: Sequence[tuple[int, int | None]], top: float, steps: Steps) -> Markup:
    """It is broken where there is no bound, or one above the chart."""
    edges = [round((since - steps.start) / steps.width, 2) for since, _ in series]
    edges.append(round(steps.extent, 2))
    parts, joined = [], False
    for (_, amount), left, right in zip(series, edges, edges[1:], strict=False):
        if amount is not None and amount <= top:
            y = _y(amount / top)
            parts.append(f"V{y}H{right:g}" if joined else f"M{left:g} {y}H{right:g}")
        joined = amount is not None and amount <= top
    return Markup("".join(parts))
