"""What was recorded, beside what another configuration would have done."""

from collections.abc import Callable, Iterator
from typing import Any

import click

from hoofprint.domain.time import HOUR, MINUTE, format_duration, format_instant
from hoofprint.output.documents import unit_seconds
from hoofprint.output.tables import print_table
from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, in_type_order, percent
from hoofprint.simulator.manager import DEFAULT_GRACE
from hoofprint.simulator.outcomes import Figures, Outcomes
from hoofprint.simulator.render.simulation import waits_document
from hoofprint.whatif.comparison import Comparison

_NOTHING = Figures(0, 0, 0, None, {}, {}, 0)
_ROWS_SHOWN = 15

_Pair = tuple[Figures, Figures]


def assumptions(comparison: Comparison) -> Iterator[str]:
    fates = comparison.fates
    if fates.by_seq:
        yield "Each ask arrives when it did and runs as long as it did, whatever it depended on."
        yield (
            f"An ask that is preempted only now stops after {format_duration(DEFAULT_GRACE)} and "
            "starts again from nothing. A gang that fails only now is not sent again."
        )
        yield "Commands that were rejected, and so the asks of rejected applications, are left out."
    elif not comparison.recorded.is_idle:
        yield "The recorded simulation was cut short. Only the replay lets its last jobs finish."
    if fates.never_ran:
        yield f"{count(fates.never_ran, 'ask')} never ran. Each ends when it was withdrawn."
    if fates.unended:
        yield f"{count(fates.unended, 'ask')} had not ended. Each, once it starts, keeps running."
    if fates.preempted:
        yield (
            f"The log shows {count(fates.preempted, 'preemption')}. A victim that is now spared "
            "runs as long as its application did. Whatever was sent in its place is still sent."
        )
    if comparison.dropped_configs:
        yield (
            f"The new configuration stays in force: {count(comparison.dropped_configs, 'change')} "
            "in the log would have replaced it."
        )


def whatif_document(comparison: Comparison) -> dict[str, Any]:
    def both(pair: _Pair) -> dict[str, Any]:
        return {"recorded": _document(pair[0]), "whatif": _document(pair[1])}

    recorded, imagined = comparison.recorded, comparison.imagined
    return {
        "partition": comparison.partition,
        "from": format_instant(comparison.start),
        "to": {"recorded": format_instant(recorded.end), "whatif": format_instant(imagined.end)},
        "differs": comparison.differs,
        "total": both((recorded.total(), imagined.total())),
        "queues": {name: both(pair) for name, pair in _pairs(recorded, imagined, "queue").items()},
        "users": {name: both(pair) for name, pair in _pairs(recorded, imagined, "user").items()},
        "unschedulable_reasons": dict(comparison.unschedulable.most_common()),
        "assumptions": list(assumptions(comparison)),
    }


def print_whatif(comparison: Comparison, *, everything: bool) -> None:
    recorded, imagined = comparison.recorded, comparison.imagined
    total = recorded.total(), imagined.total()
    end = _change(clock(recorded.end), clock(imagined.end))
    verdict = "recorded -> what if, where they differ" if comparison.differs else "no difference"
    click.echo(f"From {clock(comparison.start)} to {end} UTC: {verdict}.")
    columns = _columns(total, "asks" if comparison.fates.by_seq else "jobs")
    for what in ("queue", "user"):
        ranked = sorted(_pairs(recorded, imagined, what).items(), key=lambda row: _rank(row[1]))
        shown = ranked if everything else ranked[:_ROWS_SHOWN]
        rows = [
            [name, *(_change(cell(before), cell(after)) for cell in columns.values())]
            for name, (before, after) in [*shown, ("TOTAL", total)]
        ]
        click.echo()
        print_table([what.upper(), *columns], rows, right=columns)
        if hidden := len(ranked) - len(shown):
            click.echo(f"The total includes {count(hidden, f'more {what}')}; --all lists them.")
    if reasons := comparison.unschedulable.most_common():
        listed = ", ".join(f"{jobs:,} {reason}" for reason, jobs in reasons)
        click.echo(f"\nUnschedulable under the new configuration: {listed}.")
    if assumed := list(assumptions(comparison)):
        click.secho("\nAssumed", bold=True)
        click.echo("\n".join(f"- {assumption}" for assumption in assumed))


def _columns(total: _Pair, noun: str) -> dict[str, Callable[[Figures], str]]:
    def wait(index: int) -> Callable[[Figures], str]:
        return lambda figures: _roughly(figures.waits[index]) if figures.waits else "-"

    columns: dict[str, Callable[[Figures], str]] = {
        noun.upper(): lambda figures: f"{figures.jobs:,}",
        "STARTED": lambda figures: f"{figures.started:,}",
    }
    if any(figures.rejected for figures in total):
        columns["REJECTED APPS"] = lambda figures: f"{figures.rejected:,}"
    columns |= {"MEDIAN WAIT": wait(0), "P95 WAIT": wait(1), "MAX WAIT": wait(2)}
    if kinds := in_type_order({*total[0].utilisation, *total[1].utilisation}):
        title = plain(f"{kinds[0].upper()} USE")
        columns[title] = lambda figures: percent(figures.utilisation.get(kinds[0], 0), 1)
    return columns | {"PREEMPTED": lambda figures: f"{figures.preemptions:,}"}


def _roughly(duration: int) -> str:
    """Seconds do not matter beside hours."""
    return format_duration(duration - duration % MINUTE if duration > HOUR else duration)


def _change(before: str, after: str) -> str:
    return before if before == after else f"{before} -> {after}"


def _pairs(recorded: Outcomes, imagined: Outcomes, what: str) -> dict[str, _Pair]:
    before, after = recorded.by(what), imagined.by(what)
    return {
        name: (before.get(name, _NOTHING), after.get(name, _NOTHING))
        for name in sorted({*before, *after})
    }


def _rank(pair: _Pair) -> float:
    """The largest consumers first."""
    return -max(share for figures in pair for share in [0, *figures.utilisation.values()])


def _document(figures: Figures) -> dict[str, Any]:
    return {
        "jobs": figures.jobs,
        "started": figures.started,
        "rejected": figures.rejected,
        "wait_s": waits_document(figures),
        "usage": unit_seconds(figures.used),
        "utilisation": figures.utilisation,
        "preemptions": figures.preemptions,
    }
