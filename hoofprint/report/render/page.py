"""Filling in the template."""

from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hoofprint.audit.render import claims
from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, rough_duration
from hoofprint.report.gathering import Report
from hoofprint.report.render import summary, tables
from hoofprint.report.render.axes import TimeAxis, time_axis
from hoofprint.report.render.charts import HEIGHT, Deck, draw_queues, positions

_LONGEST_TEXT = 600


class Page(NamedTuple):
    """What all charts share."""

    deck: Deck
    time: TimeAxis
    changes: list[float]
    width: float
    height: int = HEIGHT


def render_report(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("hoofprint.report.render", ""),
        autoescape=True,
        finalize=_legible,
        undefined=StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {"clock": clock, "count": count, "duration": rough_duration}
    steps, location = report.timeline.steps, report.scope.store.location
    deck = draw_queues(report.timeline)
    return environment.get_template("page.html.jinja").render(
        report=report,
        log=location.partition("?")[0].rpartition("/")[2],
        claims=list(claims(report.audit)),
        tiles=summary.tiles(report),
        notes=list(summary.notes(report)),
        tables=tables,
        page=Page(
            deck,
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
