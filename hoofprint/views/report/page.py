"""The report as one HTML page that needs no script, network or other file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from domain.errors import InputError
from eventstore.files import draft_of, file_errors, sidecar
from eventstore.location import parse_location
from hoofprint.history.report.gathering import Report
from hoofprint.views.report import summary, tables
from hoofprint.views.report.axes import TimeAxis, time_axis
from hoofprint.views.report.charts import HEIGHT, Deck, draw_queues, positions
from hoofprint.views.text import count, plain
from hoofprint.views.units import clock, rough_duration
from hoofprint.views.verdicts import claims

_LONGEST_TEXT = 600
_SQLITE_HEADER = b"SQLite format 3\0"


class Page(NamedTuple):
    """What all charts share."""

    deck: Deck
    time: TimeAxis
    changes: list[float]
    width: float
    height: int = HEIGHT


def render_report(report: Report) -> str:
    environment = Environment(
        loader=PackageLoader("hoofprint.views.report", ""),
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


@contextmanager
def report_file(path: Path, log: str) -> Iterator[TextIO]:
    """What is written appears under `path` whole, or not at all."""
    target = Path(os.path.realpath(path))
    _refuse_to_destroy(target, log)
    with draft_of(target) as draft:
        with file_errors(str(path)), draft.open("x", encoding="utf-8") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _refuse_to_destroy(target: Path, log: str) -> None:
    if isinstance(place := parse_location(log), Path):
        place = place.resolve()
        if target in (place, *(sidecar(place, suffix) for suffix in ("wal", "shm", "journal"))):
            raise InputError(f"{target} belongs to the log; choose another name for the report")
    if target.exists():
        if not target.is_file():
            raise InputError(f"{target} is not a regular file")
        with target.open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise InputError(f"{target} is a database; choose another name for the report")
