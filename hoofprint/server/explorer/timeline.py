"""The chart of the whole log, or of the period that is zoomed into, and the ways to move in it."""

import json
import math
from typing import NamedTuple

from markupsafe import Markup, escape

from hoofprint.domain.time import MILLISECOND, SECOND, format_instant
from hoofprint.output.text import plain
from hoofprint.output.units import brief, clock, fitting_unit
from hoofprint.query.moments import find_moment
from hoofprint.report.overview.loads import Mark, StepLoad, find_gaps, find_loads, find_marks
from hoofprint.report.render.axes import AmountAxis, TimeAxis, amount_axis, time_axis
from hoofprint.report.render.charts import area_path, line_path
from hoofprint.report.timeline import Steps, round_steps
from hoofprint.server.explorer.reading import Scene

_STRIDES = 60  # presses of an arrow key that cross the chart, at most
_MOST_TICKS = 12
_SHORTEST = 10 * MILLISECOND


class Band(NamedTuple):
    axis: AmountAxis
    paths: dict[str, Markup]  # by CSS class, the lowest layer first


class Chart(NamedTuple):
    steps: Steps
    time: TimeAxis
    unit: str
    use: Band
    backlog: Band
    marks: list[Mark]
    gaps: list[tuple[float, float]]  # left and width
    second: int | None  # the time of the moment to compare with
    readings: Markup  # JSON: a sentence for each step, to show under the pointer
    moves: dict[str, Markup | None]  # None where there is no further to go

    def x(self, instant: int) -> float:
        return round(100 * (instant - self.steps.start) / (self.steps.end - self.steps.start), 2)


def draw_timeline(scene: Scene) -> Chart:
    store, address = scene.store, scene.address
    first = next(store.events(0, 1)).at
    start = max(find_moment(store, address.start).at, first) if address.start else first
    end = find_moment(store, address.end).at if address.end else scene.present.at
    start, end = min(start, end), max(start, end)
    if end - start < _SHORTEST:
        start = max(end - SECOND, 0)
        end = start + SECOND
    steps = round_steps(start, end)
    loads = find_loads(scene.overview, scene.partition, scene.resource, steps)
    if not scene.coverage.is_complete:  # the last totals that are known would be drawn to the end
        known = next(store.events(scene.coverage.seq - 1, scene.coverage.seq)).at
        shown = max((known - start) // steps.width, 0)
        loads[shown:] = [StepLoad(0, 0, 0, 0)] * (len(loads) - shown)

    highest = math.ceil(max(max(load.used, load.capacity) for load in loads))
    unit = fitting_unit(scene.resource, highest)
    use = amount_axis(highest or unit.size, unit)
    backlog = amount_axis(math.ceil(max(load.waiting for load in loads)) or unit.size, unit)
    times = range(start, end, steps.width)
    capacities = [(at, round(load.capacity) or None) for at, load in zip(times, loads, strict=True)]
    readings = [
        f"{clock(at)} · at most {brief(load.used / unit.size)} of "
        f"{brief(load.capacity / unit.size)} in use, {brief(load.waiting / unit.size)} waiting"
        for at, load in zip(times, loads, strict=True)
    ]
    chart = Chart(
        steps,
        time_axis(start, end, _MOST_TICKS),
        plain(unit.name),
        Band(
            use,
            {
                "peak": area_path([load.used for load in loads], use.top, steps),
                "mean": area_path([load.mean for load in loads], use.top, steps),
                "capacity": line_path(capacities, use.top, steps),
            },
        ),
        Band(
            backlog._replace(ticks=[backlog.ticks[0], backlog.ticks[-1]]),
            {"backlog": area_path([load.waiting for load in loads], backlog.top, steps)},
        ),
        marks := find_marks(scene.overview, scene.partition, start, end),
        [],
        find_moment(store, address.vs).at if address.vs else None,
        escape(json.dumps(readings, ensure_ascii=False)),
        _moves(scene, first, steps, marks),
    )
    edges: dict[float, float] = {}  # gaps that start on one spot are drawn as one
    for gap in find_gaps(scene.overview, start, end):
        edges[round(chart.x(max(gap.start, start)), 1)] = chart.x(min(gap.end, end))
    return chart._replace(gaps=[(left, round(right - left, 2)) for left, right in edges.items()])


def _moves(scene: Scene, first: int, steps: Steps, marks: list[Mark]) -> dict[str, Markup | None]:
    address, moment, present = scene.address, scene.moment, scene.present
    span, at = steps.end - steps.start, max(moment.at, first)
    stride = round_steps(steps.start, steps.end, _STRIDES).width

    def period(middle: int, length: int) -> dict[str, str | None]:
        start = max(first, min(middle - length // 2, present.at - length))
        return {
            "start": format_instant(start) if start > first else None,
            "end": format_instant(start + length) if start + length < present.at else None,
        }

    def to_time(instant: int) -> Markup:
        instant = min(max(instant, first), present.at)
        pan = {} if steps.start <= instant <= steps.end else period(instant, span)
        return address.move(format_instant(instant), **pan)

    centre = at if steps.start <= at <= steps.end else steps.start + span // 2
    earlier = max((mark.seq for mark in marks if mark.seq < moment.seq), default=None)
    later = min((mark.seq for mark in marks if mark.seq > moment.seq), default=None)
    is_zoomed = address.start or address.end
    return {
        "first": address.move(1, **period(first, span)) if moment.seq != 1 else None,
        "earlier": to_time((at - 1) // stride * stride) if at > first else None,
        "previous": address.move(moment.seq - 1) if moment.seq > 1 else None,
        "next": address.move(moment.seq + 1) if moment.seq < present.seq else None,
        "later": to_time((at // stride + 1) * stride) if at < present.at else None,
        "last": address.move(None, **period(present.at, span)) if address.at else None,
        "previous mark": address.move(earlier) if earlier else None,
        "next mark": address.move(later) if later else None,
        "in": address.link(**period(centre, span // 2)) if span >= 2 * _SHORTEST else None,
        "out": address.link(**period(centre, span * 2)) if is_zoomed else None,
        "whole": address.link(start=None, end=None) if is_zoomed else None,
    }
