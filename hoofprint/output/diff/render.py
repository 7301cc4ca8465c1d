"""Changed records and texts, in words and colours."""

from collections import Counter
from collections.abc import Mapping
from itertools import islice
from typing import TypeGuard

import click

from hoofprint.domain.quantities import format_resources
from hoofprint.domain.resources import Resources
from hoofprint.output.diff.records import Change
from hoofprint.output.narration.phrases import amount_change
from hoofprint.output.tables import print_rest
from hoofprint.output.text import plain, some

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
DIFF_LINES = 100
_LINE_LENGTH = 300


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


def _sign(change: Change) -> str:
    return "+" if change.before is None else "-" if change.after is None else "~"


def change_lines(change: Change) -> list[str]:
    """A phrase for each field that changed, or that a new or gone record has set."""
    before, after = change.before, change.after
    if before is None or after is None:
        return _set_fields(before or after or {})
    return [plain(f"{field}: {_transition(before[field], after[field])}") for field in before]


def _set_fields(record: Mapping[str, object]) -> list[str]:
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
    if _is_amount(before) and _is_amount(after):
        return " -> ".join(amount_change(before, after))
    return f"{_spell(before)} -> {_spell(after)}"


def _is_amount(value: object) -> TypeGuard[Resources]:
    return isinstance(value, dict) and {type(amount) for amount in value.values()} == {int}


def _spell(value: object) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case _ if not value:
            return "none"
        case dict() if _is_amount(value):
            return format_resources(value)
        case dict():
            return " ".join(f"{key}={label}" for key, label in value.items())
        case list():
            return some(value)
        case str() if " " in value:  # as in an ACL, where it matters
            return f'"{value}"'
    return str(value)
