"""What was recorded, beside what the replay did."""

from collections.abc import Callable
from typing import Any

import click
from msgspec import UNSET
from msgspec.structs import astuple

from hoofprint.domain.time import HOUR, MINUTE, SECOND, format_duration, from_datetime
from hoofprint.output.tables import print_table
from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, in_type_order, percent
from hoofprint.output.zones import zone_name
from hoofprint.query.render import note_provenance
from hoofprint.whatif.answers import AppComparison, AppOutcome, Comparison, Outcome, Sides

_ROWS_SHOWN = 15
_Text = Callable[[Outcome], str]
_Cell = Callable[[Any, Callable[[Any], str]], str]


def print_whatif(comparison: Comparison, *, everything: bool) -> None:
    def cell(row: Sides[Any] | AppComparison, text: Callable[[Any], str]) -> str:
        control = [row.control] if row.control and comparison.changed else []
        sides = [text(side) for side in (row.recorded, *control, row.whatif)]
        return " -> ".join(sides if len(set(sides)) > 1 else sides[:1])

    start = clock(from_datetime(comparison.start))
    end = cell(comparison.end, lambda side: clock(from_datetime(side)))
    click.echo(f"From {start} to {end} {zone_name()}: {_verdict(comparison)}.")
    note_provenance(comparison.provenance)
    if comparison.app and comparison.paid_by is not UNSET:
        _print_apps(comparison.app, comparison.paid_by, cell, everything=everything)
    columns = _columns(comparison, cell)
    for what, named in (("queue", comparison.queues), ("user", comparison.users)):
        ranked = sorted(named.items(), key=lambda row: _rank(row[1]))
        shown = ranked if everything else ranked[:_ROWS_SHOWN]
        rows = [
            [name, *(cell(row, text) for text in columns.values())]
            for name, row in [*shown, ("TOTAL", comparison.total)]
        ]
        click.echo()
        print_table([what.upper(), *columns], rows, right=columns)
        if hidden := len(ranked) - len(shown):
            click.echo(f"The total includes {count(hidden, f'more {what}')}; --all lists them.")
    if reasons := comparison.unschedulable_reasons.items():
        listed = ", ".join(f"{jobs:,} {reason}" for reason, jobs in reasons)
        click.echo(f"\nUnschedulable under the new configuration: {listed}.")
    if assumed := comparison.assumptions:
        click.secho("\nAssumed", bold=True)
        click.echo("\n".join(plain(f"- {assumption}") for assumption in assumed))
    if comparison.saved:
        click.echo(f"\nThe replay is saved as {plain(comparison.saved)}, a simulated log.")


def _verdict(comparison: Comparison) -> str:
    if comparison.total.control and comparison.changed:
        return "recorded -> control (hoofprint, nothing changed) -> what if, where they differ"
    if not comparison.differs:
        return "no difference"
    return (
        f"recorded -> {'hoofprint' if comparison.total.control else 'what if'}, where they differ"
    )


def _print_apps(
    app: AppComparison, paid_by: list[AppComparison], cell: _Cell, *, everything: bool
) -> None:
    click.echo(f"\n{plain(app.name)} waits {cell(app, _app_wait)}.")
    if not paid_by:
        click.echo("No other application starts later or is preempted more.")
        return
    shown = paid_by if everything else paid_by[:_ROWS_SHOWN]
    rows = [
        [row.name, row.user, cell(row, _app_wait), cell(row, lambda side: f"{side.preemptions:,}")]
        for row in shown
    ]
    click.echo()
    print_table(["WORSE OFF", "USER", "WAIT", "PREEMPTED"], rows, right=["WAIT", "PREEMPTED"])
    if hidden := len(paid_by) - len(shown):
        click.echo(f"And {count(hidden, 'more application')}; --all lists them.")


def _app_wait(outcome: AppOutcome) -> str:
    if outcome.rejected:
        return "(rejected)"
    return _roughly(float(outcome.wait_s)) + ("" if outcome.started else " (not started)")


def _columns(comparison: Comparison, cell: _Cell) -> dict[str, _Text]:
    def wait(index: int, of: str = "wait_s") -> _Text:
        return lambda side: _roughly(astuple(waits)[index]) if (waits := getattr(side, of)) else "-"

    def use(kind: str) -> _Text:
        return lambda side: percent(side.utilisation.get(kind, 0), 1)

    total = comparison.total
    rows = [total, *comparison.queues.values(), *comparison.users.values()]

    def changes(text: _Text) -> bool:
        return any(cell(row, text) != text(row.recorded) for row in rows)

    columns: dict[str, _Text] = {
        "JOBS": lambda side: f"{side.jobs:,}",
        "STARTED": lambda side: f"{side.started:,}",
    }
    if any(side and side.rejected for side in astuple(total)):
        columns["REJECTED APPS"] = lambda side: f"{side.rejected:,}"
    columns |= {"MEDIAN WAIT": wait(0), "P95 WAIT": wait(1), "MAX WAIT": wait(2)}
    # A job starts with its first ask, which hides what its later ones go through.
    if total.recorded.asks > total.recorded.jobs:
        of_asks: dict[str, _Text] = {
            "ASKS STARTED": lambda side: f"{side.asks_started:,}",
            "MAX ASK WAIT": wait(2, "ask_wait_s"),
        }
        columns |= {title: text for title, text in of_asks.items() if changes(text)}
    kinds = in_type_order({*total.recorded.utilisation, *total.whatif.utilisation})
    for kind in [kind for kind in kinds if changes(use(kind))] or kinds[:1]:
        columns[plain(f"{kind.upper()} USE")] = use(kind)
    return columns | {"PREEMPTED": lambda side: f"{side.preemptions:,}"}


def _roughly(seconds: float) -> str:
    """Seconds do not matter beside hours."""
    duration = round(seconds * SECOND)
    return format_duration(duration - duration % MINUTE if duration > HOUR else duration)


def _rank(row: Sides[Outcome]) -> float:
    """The largest consumers first."""
    return -max([0, *row.recorded.utilisation.values(), *row.whatif.utilisation.values()])
