"""Applications' waits, run times and outcomes as JSON, a table and CSV."""

from collections.abc import Iterable, Iterator, Sequence

import click

from hoofprint.accounting.jobs import Job
from hoofprint.domain.quantities import format_resources
from hoofprint.domain.resources import canonical
from hoofprint.domain.time import format_duration, format_instant
from hoofprint.output.documents import Document, in_seconds, instant_or_none, unit_seconds
from hoofprint.output.tables import print_csv, print_table
from hoofprint.output.text import count
from hoofprint.output.units import clock, in_type_order

_COLUMNS = (
    *("app", "seq", "user", "group", "queue", "outcome", "submitted", "started", "ended"),
    *("wait_s", "run_s", "allocations", "preempted"),
)


def job_document(job: Job) -> Document:
    return {
        "app": job.app,
        "seq": job.seq,
        "user": job.user,
        "group": job.group,
        "queue": job.queue,
        "outcome": job.outcome,
        "submitted": format_instant(job.submitted),
        "started": instant_or_none(job.started),
        "ended": instant_or_none(job.ended),
        "wait_s": in_seconds(job.wait),
        "run_s": in_seconds(job.run),
        "allocations": job.allocations,
        "preempted": job.preempted,
        "peak": canonical(job.peak),
        "usage": unit_seconds(job.usage),
    }


def print_jobs_table(jobs: Sequence[Job]) -> None:
    if not jobs:
        click.echo("No applications.")
        return
    headers = ["APP", "USER", "QUEUE", "SUBMITTED (UTC)", "WAIT", "RUN", "OUTCOME", "PREEMPTED"]
    rows = [
        [
            job.app,
            job.user,
            job.queue,
            clock(job.submitted),
            None if job.outcome == "Rejected" else format_duration(job.wait),
            None if job.started is None else format_duration(job.run),
            job.outcome,
            job.preempted or None,
            format_resources(job.peak) if job.peak else None,
        ]
        for job in jobs
    ]
    print_table([*headers, "PEAK"], rows, right=["WAIT", "RUN", "PREEMPTED"])
    never = sum(job.started is None for job in jobs)
    click.echo(count(len(jobs), "application") + (f", {never:,} not started." if never else "."))


def print_jobs_csv(jobs: Iterable[Job], kinds: set[str]) -> None:
    ordered = in_type_order(kinds)
    figures = [(figure, kind) for figure in ("peak", "usage") for kind in ordered]

    def rows() -> Iterator[list[object]]:
        for job in jobs:
            record = job_document(job)
            yield [
                *(record[column] for column in _COLUMNS),
                *(record[figure].get(kind, 0) for figure, kind in figures),
            ]

    print_csv([*_COLUMNS, *(f"{figure}_{kind}" for figure, kind in figures)], rows())
