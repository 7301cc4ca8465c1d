"""The periods in which a condition held, written as they are found."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import click

from hoofprint.domain.events import Event
from hoofprint.domain.time import format_duration, format_instant
from hoofprint.output.documents import Document, in_seconds, stream_json
from hoofprint.output.events import event_document, sentence
from hoofprint.output.progress import progress
from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, percent
from hoofprint.query.scope import Scope
from hoofprint.timetravel.conditions import Expression
from hoofprint.timetravel.when import Spell, find_spells


def print_spells(condition: Expression, scope: Scope, *, as_json: bool) -> None:
    """A progress bar stands in for the periods until the first is found."""
    after, upto = scope.period.after, scope.period.upto
    with progress("Searching", upto - after) as report:
        spells = find_spells(scope._replace(progress=lambda seq: report(seq - after)), condition)
        first = list(islice(spells, 1))
    (_print_json if as_json else _print_text)(condition.text, scope, chain(first, spells))


def _print_text(condition: str, scope: Scope, spells: Iterable[Spell]) -> None:
    number = total = 0
    for start, end, began, ended in spells:
        number, total = number + 1, total + end - start
        click.secho(f"{clock(start)} to {clock(end)}  {format_duration(end - start)}", bold=True)
        click.echo(f"  began {_edge(began) if began else 'before the search: it held already'}")
        click.echo(f"  ended {_edge(ended)}" if ended else "  still holds at the end of the search")
    period = scope.period
    searched = f"{clock(period.start)} to {clock(period.end)} UTC"
    if scope.others:
        searched += f" in partition {scope.partition}"
    if not number:
        click.echo(plain(f"'{condition}' never held from {searched}."))
        return
    share = f", {percent(total, period.end - period.start)} of" if total else " within"
    click.echo(
        plain(f"{count(number, 'period')}, {format_duration(total)} in all{share} {searched}.")
    )


def _edge(event: Event) -> str:
    return f"with event {event.seq}: {sentence(event)}"


def _print_json(condition: str, scope: Scope, spells: Iterable[Spell]) -> None:
    """One document on one line."""
    head = {
        "condition": condition,
        "partition": scope.partition,
        "from": format_instant(scope.period.start),
        "to": format_instant(scope.period.end),
    }
    total = 0

    def documents() -> Iterator[Document]:
        nonlocal total
        for start, end, began, ended in spells:
            total += end - start
            yield {
                "from": format_instant(start),
                "to": format_instant(end),
                "duration_s": in_seconds(end - start),
                "began": began and event_document(began),
                "ended": ended and event_document(ended),
            }

    stream_json(head, "periods", documents())
    click.echo(f', "total_s": {in_seconds(total)}}}')
