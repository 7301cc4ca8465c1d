"""Filling in the template."""

from typing import NamedTuple

from hoofprint.audit.render import claims
from hoofprint.output.zones import zone_name
from hoofprint.report.gathering import NoFigures, Report, last_trusted
from hoofprint.report.render import summary, tables
from hoofprint.report.render.axes import TimeAxis, time_axis
from hoofprint.report.render.charts import HEIGHT, QueueCharts, draw_queues, positions
from hoofprint.report.render.templates import log_name, make_environment


class Page(NamedTuple):
    """What all charts share."""

    queues: QueueCharts
    time: TimeAxis
    changes: list[float]
    width: float
    height: int = HEIGHT


def render_report(report: Report | NoFigures) -> str:
    environment = make_environment("hoofprint.report.render")
    location = report.location if isinstance(report, NoFigures) else report.scope.store.location
    environment.globals |= {
        "report": report,
        "zone": zone_name(),
        "log": log_name(location),
        "is_remote": location.startswith(("http://", "https://")),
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
