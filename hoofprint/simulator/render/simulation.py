"""The summary of a simulation."""

import click
from msgspec.structs import astuple

from hoofprint.domain.quantities import format_resources
from hoofprint.domain.time import SECOND, format_duration, from_datetime
from hoofprint.output.text import count, plain
from hoofprint.output.units import brief, clock, consumption_unit, fixed, in_type_order, percent
from hoofprint.output.zones import zone_name
from hoofprint.simulator.answers import Simulated

_RENAMED_SHOWN = 2


def print_warning(warning: str) -> None:
    click.echo(plain(f"Warning: {warning}"), err=True)


def print_simulation(simulated: Simulated) -> None:
    run, examples, location = simulated
    start, end = from_datetime(run.start), from_datetime(run.end)
    _line("Machine", f"{count(run.nodes, 'node')} with {format_resources(run.capacity)}")
    _line(
        "Period", f"{clock(start)} to {clock(end)} {zone_name()} ({format_duration(end - start)})"
    )
    _line("Finished", f"{run.finished:,} of {count(run.jobs, 'job')}")
    for number, (reason, jobs) in enumerate(run.unschedulable_reasons.items()):
        _line("" if number else "Unschedulable", f"{jobs:,} {reason} ({examples[reason]})")
    if run.skipped:
        _line("Skipped rows", ", ".join(f"{n:,} {why}" for why, n in run.skipped_reasons.items()))
    if run.wait_s:
        median, p95, longest = (format_duration(round(s * SECOND)) for s in astuple(run.wait_s))
        _line("Wait", f"median {median}, 95th percentile {p95}, longest {longest}")
    if run.slowdown is not None:
        _line("Slowdown", f"{brief(run.slowdown)} on average")
        kinds = in_type_order(set(run.utilisation))
        _line("Utilisation", ", ".join(f"{k} {percent(run.utilisation[k], 1)}" for k in kinds))
    if run.gangs:
        _line("Gangs", f"{run.gangs:,}, with {count(run.resubmitted, 'resubmission')}")
    _line("Preemptions", f"{run.preemptions:,}")
    if lost := {kind: int(amount * SECOND) for kind, amount in run.lost_work.items()}:
        _line("Lost work", ", ".join(_spelled(k, lost[k]) for k in in_type_order(set(lost))))
    if run.renamed:
        _line("Renamed", "; ".join(_renaming(what, names) for what, names in run.renamed.items()))
    _line("Log", f"{count(run.events, 'event')} in {location}")


def _line(title: str, text: str) -> None:
    click.echo(f"{click.style(f'{title:15}', bold=True)}{plain(text)}")


def _spelled(kind: str, consumed: int) -> str:
    unit = consumption_unit(kind, consumed)
    return f"{fixed(consumed / unit.size)} {unit.name}"


def _renaming(what: str, names: dict[str, str]) -> str:
    shown = [f"{name} is {legal}" for name, legal in list(names.items())[:_RENAMED_SHOWN]]
    more = ", ..." if len(names) > len(shown) else ""
    return f"{count(len(names), what)} ({', '.join(shown)}{more})"
