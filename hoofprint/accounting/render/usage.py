"""Usage as a table and CSV."""

import click

from hoofprint.accounting.answers import ByType, UsageAnswer, microseconds
from hoofprint.accounting.usage import Rows
from hoofprint.domain.resources import total_of
from hoofprint.domain.time import format_duration, from_datetime
from hoofprint.output.tables import print_csv, print_table
from hoofprint.output.text import plain
from hoofprint.output.units import (
    Unit,
    consumption_unit,
    fixed,
    format_time,
    in_type_order,
    percent,
)
from hoofprint.query.render import NO_TIME, note_ending, note_provenance


def print_usage_table(usage: UsageAnswer) -> None:
    start, end = from_datetime(usage.start), from_datetime(usage.end)
    when = f"from {format_time(start)} to {format_time(end)}"
    if usage.rows or usage.placeholder.rows:
        click.echo(f"Real use {when} ({format_duration(end - start)}):")
        _print_tables(usage)
    else:
        click.echo(f"Nothing was used {when}." if start < end else NO_TIME)
    note_ending(usage.ending, end)
    note_provenance(usage.provenance)


def _print_tables(usage: UsageAnswer) -> None:
    real, preempted, placeholder = map(_in_microseconds, _tables(usage))
    held = total_of([*real.values(), *placeholder.values()])
    units = {kind: consumption_unit(kind, held[kind]) for kind in in_type_order(set(held))}
    _print_rows(usage.by, real, units)
    for title, rows in (
        ("Of that, by allocations that were preempted:", preempted),
        ("Apart from that, held by placeholders:", placeholder),
    ):
        if rows:
            click.echo(f"\n{title}")
            _print_rows(usage.by, rows, units)


def _tables(usage: UsageAnswer) -> list[dict[str, ByType]]:
    return [usage.rows, usage.preempted.rows, usage.placeholder.rows]


def _in_microseconds(rows: dict[str, ByType]) -> Rows:
    return {name: {kind: microseconds(n) for kind, n in row.items()} for name, row in rows.items()}


def _print_rows(by: str, rows: Rows, all_units: dict[str, Unit]) -> None:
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


def print_usage_csv(usage: UsageAnswer) -> None:
    """One row for each name and type, so that the columns are the same for every log."""
    tables = _tables(usage)
    pairs = sorted({(name, kind) for table in tables for name in table for kind in table[name]})
    print_csv(
        [usage.by, "type", "real", "preempted", "placeholder"],
        (
            [name, kind, *(table.get(name, {}).get(kind, 0) for table in tables)]
            for name, kind in pairs
        ),
    )
