"""What differs between two states, under the names that `state --json` uses."""

import click

from hoofprint.domain.time import format_duration, format_instant
from hoofprint.output.diff.lines import text_diff
from hoofprint.output.diff.records import Change, compare, compare_all
from hoofprint.output.diff.render import DIFF_LINES, change_lines, print_changes, print_text_diff
from hoofprint.output.documents import Document
from hoofprint.output.text import count, plain
from hoofprint.projections.state import EMPTY_CLUSTER, State
from hoofprint.query.names import choose_partition
from hoofprint.timetravel.state import state_document

_TITLES = {
    "queues": "Queues",
    "nodes": "Nodes",
    "applications": "Applications",
    "asks": "Asks",
    "foreign": "Foreign allocations",
    "users": "Users",
    "groups": "Groups",
}
_TRACKERS = ("users", "groups")
_ROWS = 20


def diff_document(before: State, after: State, partition: str | None = None) -> Document:
    """The partition needs to exist in only one of them."""
    name = choose_partition({*before.partitions, *after.partitions}, partition)
    old, new = (
        state_document(state, name, state.partitions.get(name, EMPTY_CLUSTER))
        for state in (before, after)
    )
    texts = [state.configuration.text if state.configuration else "" for state in (before, after)]
    document = {
        "from": {"seq": old["seq"], "at": old["at"]},
        "to": {"seq": new["seq"], "at": new["at"]},
        "partition": name,
        "configuration": text_diff(*texts),
        "totals": compare(old["totals"], new["totals"])._asdict(),
    }
    for section in _TITLES:
        records = _trackers if section in _TRACKERS else _records
        document[section] = records(old[section], new[section])
    return document


def _records(before: Document, after: Document) -> Document:
    return {name: change._asdict() for name, change in compare_all(before, after).items()}


def _trackers(before: Document, after: Document) -> Document:
    return {
        name: _records(before.get(name, {}), after.get(name, {}))
        for name in compare_all(before, after)
    }


def print_diff(
    before: State, after: State, partition: str | None = None, *, everything: bool = False
) -> None:
    document = diff_document(before, after, partition)
    start, end = (
        f"event {state.seq} ({format_instant(state.at)})" if state.seq else "the start of the log"
        for state in (before, after)
    )
    span = count(abs(after.seq - before.seq), "event")
    if before.seq and after.seq and before.at != after.at:
        span += f" in {format_duration(abs(after.at - before.at))}"
    click.echo(f"Partition {plain(document['partition'])} from {start} to {end}: {span}.")
    if others := sorted({*before.partitions, *after.partitions} - {document["partition"]}):
        click.echo(plain(f"--partition shows {', '.join(others)}."))
    totals = change_lines(Change(**document["totals"]))
    if not (totals or document["configuration"] or any(document[name] for name in _TITLES)):
        click.echo("Nothing differs.")
    if document["configuration"]:
        click.secho("\nConfiguration", bold=True)
        print_text_diff(document["configuration"], None if everything else DIFF_LINES)
    if totals:
        click.secho("\nTotals", bold=True)
        click.echo("\n".join(f"~ {line}" for line in totals))
    for section, title in _TITLES.items():
        records = document[section]
        if section in _TRACKERS:
            records = {
                f"{name} in {path}": change
                for name, levels in records.items()
                for path, change in levels.items()
            }
        changes = {name: Change(**change) for name, change in records.items()}
        print_changes(title, changes, None if everything else _ROWS)
