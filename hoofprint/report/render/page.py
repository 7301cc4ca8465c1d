"""Filling in the template."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hoofprint.audit.render import claims
from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, rough_duration, zone_name
from hoofprint.report.gathering import NoFigures, Report, last_trusted
from hoofprint.report.render import summary, tables
from hoofprint.report.render.axes import TimeAxis, time_axis
from hoofprint.report.render.charts import HEIGHT, QueueCharts, draw_queues, positions

_LONGEST_TEXT = 600


class Page(NamedTuple):
    """What all charts share."""

    queues: QueueCharts
    time: TimeAxis
    changes: list[float]
    width: float
    height: int = HEIGHT


def render_report(report: Report | NoFigures) -> str:
    environment = Environment(
        loader=PackageLoader("hoofprint.report.render", ""),
        autoescape=True,
        finalize=_legible,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"clock": clock, "count": count, "duration": rough_duration}
    location = report.location if isinstance(report, NoFigures) else report.scope.store.location
    environment.globals |= {
        "report": report,
        "zone": zone_name(),
        "log": location.partition("?")[0].rpartition("/")[2],
        "claims": list(claims(report.audit)),
        "trusted": last_trusted(report.audit),
    }
    if isinstance(report, NoFigures):
        return environment.get_template("frame.html.jinja").render()
    steps = report.timeline.steps
    return environment.get_template("page.html.jinja").render(
        tiles=summary.tiles(report),
        notes=list(summary.notes(report)),
        tables=tables,
        page=Page(
            draw_queues(report.timeline),
            time_axis(steps.start, steps.end),
            positions(steps, report.changes.instants),
            round(steps.extent, 3),
        ),
    )


def _legible(value: object) -> object:
    """Every text on the page has its control characters spelled out, and a bounded length."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return plain(value[:_LONGEST_TEXT]) + "…" * (len(value) > _LONGEST_TEXT)
