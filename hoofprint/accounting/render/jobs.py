"""Applications' waits, run times and outcomes as a table and CSV."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

import click
from msgspec import UNSET
from msgspec.structs import replace

from hoofprint.accounting.answers import JobAnswer, microseconds
from hoofprint.accounting.job_records import shown_outcome
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import format_duration, format_instant, from_datetime
from hoofprint.output.tables import print_csv, print_table
from hoofprint.output.text import count
from hoofprint.output.units import clock, in_type_order
from hoofprint.output.zones import zone_name
from hoofprint.query.provenance import Provenance
from hoofprint.query.render import note_ending, note_provenance

_COLUMNS = (
    *("app", "seq", "user", "group", "queue", "outcome", "submitted", "started", "ended"),
    *("wait_s", "run_s", "allocations", "preempted"),
)


def print_jobs_table(jobs: Sequence[JobAnswer], period: Provenance | None = None) -> None:
    """The gaps of the `period` may hide applications, so they are named too."""
    if jobs:
        _print_rows(jobs)
    else:
        click.echo("No applications.")
    if sources := [job.provenance for job in jobs] + ([period] if period else []):
        # A gap that was extended is known with several ends.
        gaps = sorted({gap for it in sources for gap in it.gaps}, key=lambda g: (g.start, g.end))
        note_provenance(replace(sources[0], gaps=list({gap.start: gap for gap in gaps}.values())))


def _print_rows(jobs: Sequence[JobAnswer]) -> None:
    submitted = f"SUBMITTED ({zone_name()})"
    headers = ["APP", "USER", "QUEUE", submitted, "WAIT", "RUN", "OUTCOME", "PREEMPTED"]
    rows = [
        [
            job.app,
            job.user,
            job.queue,
            clock(from_datetime(job.submitted)),
            None if job.outcome == "Rejected" else format_duration(microseconds(job.wait_s)),
            None if job.started is None else format_duration(microseconds(job.run_s)),
            shown_outcome(job),
            job.preempted or None,
            format_resources(job.peak) if job.peak else None,
        ]
        for job in jobs
    ]
    if any(job.held_s for job in jobs):
        headers.insert(place := headers.index("RUN"), "HELD")
        for job, row in zip(jobs, rows, strict=True):
            row.insert(place, format_duration(microseconds(job.held_s)) if job.held_s else None)
    print_table([*headers, "PEAK"], rows, right=["WAIT", "HELD", "RUN", "PREEMPTED"])
    never = sum(job.started is None for job in jobs)
    click.echo(count(len(jobs), "application") + (f", {never:,} not started." if never else "."))
    for job in jobs:
        if job.ending is not UNSET and job.counted_to is not UNSET:
            note_ending(job.ending, from_datetime(job.counted_to))
            break


def print_jobs_csv(jobs: Iterable[JobAnswer], kinds: set[str]) -> None:
    ordered = in_type_order(kinds)
    figures = [(figure, kind) for figure in ("peak", "usage") for kind in ordered]

    def rows() -> Iterator[list[object]]:
        for job in jobs:
            yield [
                *(_cell(getattr(job, column)) for column in _COLUMNS),
                *(getattr(job, figure).get(kind, 0) for figure, kind in figures),
                *(int(job.ended_by_preemption), job.result, job.held_s),
            ]

    by_type = (f"{figure}_{kind}" for figure, kind in figures)
    print_csv([*_COLUMNS, *by_type, "ended_by_preemption", "result", "held_s"], rows())


def _cell(value: object) -> object:
    return format_instant(from_datetime(value)) if isinstance(value, datetime) else value
