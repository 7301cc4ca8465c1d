"""What differs between two states, under the names that `state --json` uses."""

from collections import Counter
from itertools import islice

import click

from domain.quantities import format_resources
from domain.time import format_duration, format_instant
from hoofprint.history.diff.lines import text_diff
from hoofprint.history.diff.records import Change, Fields, compare, compare_all
from hoofprint.history.names import find_partition
from hoofprint.views.state.document import Document, state_document
from hoofprint.views.text import count, plain
from projections.state import EMPTY_CLUSTER, State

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
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
DIFF_LINES = 100
_ROWS, _LINE_LENGTH, _NAMES_IN_A_LIST = 20, 300, 5


def diff_document(before: State, after: State, partition: str | None = None) -> Document:
    """The partition needs to exist in only one of them."""
    either = State(0, 0, before.partitions | after.partitions, None)
    name, _ = find_partition(either, partition)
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
    start, end = (f"event {state.seq} ({format_instant(state.at)})" for state in (before, after))
    span = count(abs(after.seq - before.seq), "event")
    if before.seq and after.seq:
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


def print_changes(
    title: str, changes: dict[str, Change], limit: int | None, remedy: str = "--all"
) -> None:
    if not changes:
        return
    signs = Counter(map(_sign, changes.values()))
    words = {"+": "new", "-": "gone", "~": "changed"}
    tally = ", ".join(f"{signs[sign]:,} {word}" for sign, word in words.items() if signs[sign])
    click.secho(f"\n{title}: {tally}", bold=True)
    for name, change in islice(changes.items(), limit):
        line = f"{_sign(change)} {plain(name)}  {'; '.join(change_lines(change))}"
        click.secho(line.rstrip(), fg=_COLOURS.get(line[0]))
    print_rest(len(changes), limit, remedy)


def print_text_diff(lines: list[str], limit: int | None = None) -> None:
    for line in lines[:limit]:
        if limit is not None and len(line) > _LINE_LENGTH:
            line = f"{line[:_LINE_LENGTH]} ... --all shows the whole line"
        click.secho(plain(line), fg=_COLOURS.get(line[:1]))
    print_rest(len(lines), limit)


def print_rest(total: int, limit: int | None, remedy: str = "--all") -> None:
    if limit is not None and total > limit:
        click.echo(f"... and {total - limit:,} more; {remedy} shows them")


def _sign(change: Change) -> str:
    return "+" if change.before is None else "-" if change.after is None else "~"


def change_lines(change: Change) -> list[str]:
    """A phrase for each field that changed, or that a new or gone record has set."""
    before, after = change
    if before is None or after is None:
        return _set_fields(before or after or {})
    return [plain(f"{field}: {_transition(before[field], after[field])}") for field in before]


def _set_fields(record: Fields) -> list[str]:
    return [
        plain(field if value is True else f"{field}: {_spell(value)}")
        for field, value in record.items()
        if value or (field, value) == ("schedulable", False)
    ]


def _transition(before: object, after: object) -> str:
    if isinstance(before, list) and isinstance(after, list):
        moves = (("gains", set(after) - set(before)), ("loses", set(before) - set(after)))
        if phrases := [f"{verb} {_spell(sorted(names))}" for verb, names in moves if names]:
            return " and ".join(phrases)
    return f"{_spell(before)} -> {_spell(after)}"


def _spell(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case _ if not value:
            return "none"
        case dict() if all(isinstance(amount, int) for amount in value.values()):
            return format_resources(value)
        case dict():
            return " ".join(f"{key}={label}" for key, label in value.items())
        case list() if (rest := len(value) - _NAMES_IN_A_LIST) > 0:
            return f"{', '.join(value[:_NAMES_IN_A_LIST])} and {rest:,} more"
        case list():
            return ", ".join(value)
        case str() if " " in value:  # as in an ACL, where it matters
            return f'"{value}"'
    return str(value)
