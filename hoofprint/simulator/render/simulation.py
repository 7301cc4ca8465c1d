"""The summary of a simulation."""

from typing import Any

import click

from hoofprint.domain.quantities import format_resources
from hoofprint.domain.resources import Resources, canonical, subtract, total_of
from hoofprint.domain.time import SECOND, format_duration, format_instant
from hoofprint.output.documents import unit_seconds
from hoofprint.output.text import count, plain
from hoofprint.output.units import brief, clock, consumption_unit, fixed, in_type_order, percent
from hoofprint.simulator.outcomes import Figures, Outcomes
from hoofprint.simulator.simulation import Simulation

_RENAMED_SHOWN = 2


def waits_document(figures: Figures) -> dict[str, float] | None:
    waits = figures.waits
    return waits and {name: wait / SECOND for name, wait in waits._asdict().items()}


def simulation_document(run: Simulation, outcomes: Outcomes, events: int) -> dict[str, Any]:
    trace, fleet, total = run.trace, run.fleet, outcomes.total()
    return {
        "jobs": trace.runnable,
        "skipped": sum(trace.skipped.values()),
        "finished": fleet.finished,
        "unschedulable": fleet.unschedulable.total(),
        "events": events,
        "format": trace.format,
        "skipped_reasons": {str(reason): number for reason, number in trace.skipped.items()},
        "unschedulable_reasons": dict(fleet.unschedulable.most_common()),
        "nodes": len(run.nodes),
        "capacity": total_of(node.resources for node in run.nodes),
        "from": format_instant(outcomes.start or 0),
        "to": format_instant(outcomes.end),
        "wait_s": waits_document(total),
        "slowdown": fleet.slowdowns / fleet.finished if fleet.finished else None,
        "utilisation": total.utilisation,
        "gangs": fleet.gangs,
        "resubmitted": fleet.resubmitted,
        "preemptions": total.preemptions,
        "lost_work": unit_seconds(_lost_work(run, total)),
        "renamed": _renamed(run),
        "warnings": list(run.warnings()),
    }


def print_simulation(run: Simulation, outcomes: Outcomes, events: int, location: str) -> None:
    trace, fleet, total = run.trace, run.fleet, outcomes.total()
    start, capacity = outcomes.start or 0, total_of(node.resources for node in run.nodes)
    _line("Machine", f"{count(len(run.nodes), 'node')} with {format_resources(capacity)}")
    span = format_duration(outcomes.end - start)
    _line("Period", f"{clock(start)} to {clock(outcomes.end)} UTC ({span})")
    _line("Finished", f"{fleet.finished:,} of {count(trace.runnable, 'job')}")
    for number, (reason, jobs) in enumerate(fleet.unschedulable.most_common()):
        _line("" if number else "Unschedulable", f"{jobs:,} {reason} ({fleet.examples[reason]})")
    if trace.skipped:
        _line("Skipped rows", ", ".join(f"{n:,} {reason}" for reason, n in trace.skipped.items()))
    if total.waits:
        median, p95, longest = map(format_duration, total.waits)
        _line("Wait", f"median {median}, 95th percentile {p95}, longest {longest}")
    if fleet.finished:
        _line("Slowdown", f"{brief(fleet.slowdowns / fleet.finished)} on average")
        kinds = in_type_order(set(total.utilisation))
        _line("Utilisation", ", ".join(f"{k} {percent(total.utilisation[k], 1)}" for k in kinds))
    if fleet.gangs:
        _line("Gangs", f"{fleet.gangs:,}, with {count(fleet.resubmitted, 'resubmission')}")
    _line("Preemptions", f"{total.preemptions:,}")
    if lost := _lost_work(run, total):
        _line("Lost work", ", ".join(_spelled(k, lost[k]) for k in in_type_order(set(lost))))
    if renamed := _renamed(run):
        _line("Renamed", "; ".join(_renaming(what, names) for what, names in renamed.items()))
    _line("Log", f"{count(events, 'event')} in {location}")


def _line(title: str, text: str) -> None:
    click.echo(f"{click.style(f'{title:15}', bold=True)}{plain(text)}")


def _lost_work(run: Simulation, total: Figures) -> Resources:
    return canonical(subtract(total.used, run.fleet.useful))


def _spelled(kind: str, consumed: int) -> str:
    unit = consumption_unit(kind, consumed)
    return f"{fixed(consumed / unit.size)} {unit.name}"


def _renamed(run: Simulation) -> dict[str, dict[str, str]]:
    changed = {
        what: {name: legal for name, legal in names.items() if name != legal}
        for what, names in run.names.items()
    }
    return {what: names for what, names in changed.items() if names}


def _renaming(what: str, names: dict[str, str]) -> str:
    shown = [f"{name} is {legal}" for name, legal in list(names.items())[:_RENAMED_SHOWN]]
    more = ", ..." if len(names) > len(shown) else ""
    return f"{count(len(names), what)} ({', '.join(shown)}{more})"
