"""What was recorded, beside what another configuration would have done."""

from collections.abc import Callable

import click
from msgspec.structs import astuple

from hoofprint.domain.time import HOUR, MINUTE, SECOND, format_duration, from_datetime
from hoofprint.output.tables import print_table
from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, in_type_order, percent
from hoofprint.whatif.answers import Comparison, Outcome, Sides

_ROWS_SHOWN = 15


def print_whatif(comparison: Comparison, *, everything: bool) -> None:
    total, start = comparison.total, clock(from_datetime(comparison.start))
    end = _change(*(clock(from_datetime(side)) for side in astuple(comparison.end)))
    verdict = "recorded -> what if, where they differ" if comparison.differs else "no difference"
    click.echo(f"From {start} to {end} UTC: {verdict}.")
    columns = _columns(total, "asks" if comparison.counts_asks else "jobs")
    for what, named in (("queue", comparison.queues), ("user", comparison.users)):
        ranked = sorted(named.items(), key=lambda row: _rank(row[1]))
        shown = ranked if everything else ranked[:_ROWS_SHOWN]
        rows = [
            [name, *(_change(cell(row.recorded), cell(row.whatif)) for cell in columns.values())]
            for name, row in [*shown, ("TOTAL", total)]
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
        click.echo("\n".join(f"- {assumption}" for assumption in assumed))


def _columns(total: Sides[Outcome], noun: str) -> dict[str, Callable[[Outcome], str]]:
    def wait(index: int) -> Callable[[Outcome], str]:
        return lambda outcome: _roughly(astuple(outcome.wait_s)[index]) if outcome.wait_s else "-"

    columns: dict[str, Callable[[Outcome], str]] = {
        noun.upper(): lambda outcome: f"{outcome.jobs:,}",
        "STARTED": lambda outcome: f"{outcome.started:,}",
    }
    if total.recorded.rejected or total.whatif.rejected:
        columns["REJECTED APPS"] = lambda outcome: f"{outcome.rejected:,}"
    columns |= {"MEDIAN WAIT": wait(0), "P95 WAIT": wait(1), "MAX WAIT": wait(2)}
    if kinds := in_type_order({*total.recorded.utilisation, *total.whatif.utilisation}):
        title = plain(f"{kinds[0].upper()} USE")
        columns[title] = lambda outcome: percent(outcome.utilisation.get(kinds[0], 0), 1)
    return columns | {"PREEMPTED": lambda outcome: f"{outcome.preemptions:,}"}


def _roughly(seconds: float) -> str:
    """Seconds do not matter beside hours."""
    duration = round(seconds * SECOND)
    return format_duration(duration - duration % MINUTE if duration > HOUR else duration)


def _change(before: str, after: str) -> str:
    return before if before == after else f"{before} -> {after}"


def _rank(row: Sides[Outcome]) -> float:
    """The largest consumers first."""
    return -max([0, *row.recorded.utilisation.values(), *row.whatif.utilisation.values()])
