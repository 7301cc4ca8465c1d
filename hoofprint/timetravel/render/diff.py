"""A difference between two states, for people."""

import click

from hoofprint.domain.time import from_datetime
from hoofprint.output.diff.records import Change
from hoofprint.output.diff.render import DIFF_LINES, change_lines, print_changes, print_text_diff
from hoofprint.output.text import count, plain
from hoofprint.output.units import elapsed, format_time
from hoofprint.query.render import note_provenance
from hoofprint.timetravel.answers import Diff

_ROWS = 20


def print_diff(diff: Diff, *, everything: bool = False) -> None:
    click.echo(_heading(diff))
    if diff.provenance:
        note_provenance(diff.provenance)
    if diff.other_partitions:
        click.echo(plain(f"--partition shows {', '.join(diff.other_partitions)}."))
    totals = change_lines(diff.totals)
    sections = {
        "Queues": diff.queues,
        "Nodes": diff.nodes,
        "Applications": diff.applications,
        "Asks": diff.asks,
        "Foreign allocations": diff.foreign,
        "Users": _flattened(diff.users),
        "Groups": _flattened(diff.groups),
    }
    if not (totals or diff.configuration or any(sections.values())):
        click.echo("Nothing differs.")
    if diff.configuration:
        click.secho("\nConfiguration", bold=True)
        print_text_diff(diff.configuration, None if everything else DIFF_LINES)
    if totals:
        click.secho("\nTotals", bold=True)
        click.echo("\n".join(f"~ {line}" for line in totals))
    for title, changes in sections.items():
        print_changes(title, changes, None if everything else _ROWS)


def _heading(diff: Diff) -> str:
    start, end = (
        f"event {point.seq} ({format_time(from_datetime(point.at))})"
        if point.seq
        else "the start of the log"
        for point in (diff.start, diff.end)
    )
    span = count(abs(diff.end.seq - diff.start.seq), "event")
    if diff.start.seq and diff.end.seq and diff.start.at != diff.end.at:
        span += f" in {elapsed(abs(from_datetime(diff.end.at) - from_datetime(diff.start.at)))}"
    return f"Partition {plain(diff.partition)} from {start} to {end}: {span}."


def _flattened(usages: dict[str, dict[str, Change]]) -> dict[str, Change]:
    return {
        f"{name} in {path}": change
        for name, levels in usages.items()
        for path, change in levels.items()
    }
