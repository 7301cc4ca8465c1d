"""Usage as JSON, a table and CSV."""

import click

from hoofprint.accounting.usage import Rows, Usage
from hoofprint.domain.resources import total_of
from hoofprint.domain.time import format_duration, format_instant
from hoofprint.output.documents import Document, in_seconds, unit_seconds
from hoofprint.output.tables import print_csv, print_table
from hoofprint.output.text import plain
from hoofprint.output.units import Unit, consumption_unit, fixed, in_type_order, percent


def usage_document(usage: Usage) -> Document:
    """In base units times seconds."""
    return {
        "by": usage.by,
        "partition": usage.scope.partition,
        "from": format_instant(usage.scope.period.start),
        "to": format_instant(usage.scope.period.end),
        **_book_document(usage.real),
        "preempted": _book_document(usage.preempted),
        "placeholder": _book_document(usage.placeholder),
    }


def _book_document(rows: Rows) -> Document:
    return {
        "rows": {name: unit_seconds(rows[name]) for name in sorted(rows)},
        "total": unit_seconds(total_of(rows.values())),
    }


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
