"""Usage and jobs as tables, CSV and JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

import click

from domain.quantities import format_resources
from domain.resources import total_of
from domain.time import format_duration, format_instant
from hoofprint.history.accounting.jobs import Job
from hoofprint.history.accounting.usage import Rows, Usage, in_seconds
from hoofprint.history.scope import Scope
from hoofprint.views.terminal import print_csv, print_table
from hoofprint.views.text import count, plain
from hoofprint.views.units import Unit, clock, consumption_unit, fixed, in_type_order, percent

_JOB_COLUMNS = (
    *("app", "seq", "user", "group", "queue", "outcome", "submitted", "started", "ended"),
    *("wait_s", "run_s", "allocations", "preempted"),
)


def exact_json(value: object) -> str:
    """As `json.dumps`, which could write a Decimal only as a string or a rounded float."""
    if type(value) is dict:
        members = (f"{json.dumps(key)}: {exact_json(item)}" for key, item in value.items())
        return f"{{{', '.join(members)}}}"
    return str(value) if type(value) in (int, Decimal) else json.dumps(value)


def warn_of_other_partitions(scope: Scope) -> None:
    if scope.others:
        others = ", ".join(scope.others)
        note = f"Note: this is partition {scope.partition}; --partition shows {others}."
        click.echo(plain(note), err=True)


def print_usage_table(usage: Usage) -> None:
    period = usage.scope.period
    when = f"from {format_instant(period.start)} to {format_instant(period.end)}"
    if not usage.real and not usage.placeholder:
        click.echo(f"Nothing was used {when}.")
        return
    click.echo(f"Real use {when} ({format_duration(period.end - period.start)}):")
    held = total_of([usage.total, *usage.placeholder.values()])
    units = {kind: consumption_unit(kind, held[kind]) for kind in in_type_order(set(held))}
    _print_book(usage.by, usage.real, units)
    for title, rows in (
        ("Of that, by allocations that were preempted:", usage.preempted),
        ("Apart from that, held by placeholders:", usage.placeholder),
    ):
        if rows:
            click.echo(f"\n{title}")
            _print_book(usage.by, rows, units)


def _print_book(by: str, rows: Rows, all_units: dict[str, Unit]) -> None:
    if not rows:
        click.echo("none")
        return
    total = total_of(rows.values())
    units = {kind: unit for kind, unit in all_units.items() if kind in total}
    first = next(iter(units))
    ranked = sorted(rows.items(), key=lambda row: (-row[1].get(first, 0), row[0]))
    lines = []
    for name, consumed in [*ranked, ("TOTAL", total)]:
        amounts = [
            fixed(consumed[kind] / unit.size) if kind in consumed else None
            for kind, unit in units.items()
        ]
        lines.append(
            [name, amounts[0], percent(consumed.get(first, 0), total[first]), *amounts[1:]]
        )
    names = [plain(unit.name).upper() for unit in units.values()]
    headers = [by.upper(), names[0], "SHARE", *names[1:]]
    print_table(headers, lines, right=headers[1:])


def print_usage_csv(usage: Usage) -> None:
    """One row for each name and type, so that the columns are the same for every log."""
    books = (usage.real, usage.preempted, usage.placeholder)
    pairs = sorted({(name, kind) for book in books for name in book for kind in book[name]})
    print_csv(
        [usage.by, "type", "real", "preempted", "placeholder"],
        (
            [name, kind, *(in_seconds(book.get(name, {}).get(kind, 0)) for book in books)]
            for name, kind in pairs
        ),
    )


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
            record = job.document()
            yield [
                *(record[column] for column in _JOB_COLUMNS),
                *(record[figure].get(kind, 0) for figure, kind in figures),
            ]

    print_csv([*_JOB_COLUMNS, *(f"{figure}_{kind}" for figure, kind in figures)], rows())
