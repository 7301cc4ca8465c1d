"""The periods in which a condition held, written as they are found."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice

import click

from hoofprint.domain.time import from_datetime
from hoofprint.output.documents import in_seconds, stream_json
from hoofprint.output.events import ShownEvent, sentence
from hoofprint.output.progress import progress
from hoofprint.output.text import count, plain
from hoofprint.output.units import clock, elapsed, percent
from hoofprint.output.zones import zone_name
from hoofprint.query.moments import ending_sentence
from hoofprint.query.render import note_provenance
from hoofprint.query.scope import Scope
from hoofprint.timetravel.answers import Interval, When
from hoofprint.timetravel.conditions import Expression
from hoofprint.timetravel.when import find_when


def search_and_print(condition: Expression, scope: Scope, *, as_json: bool) -> None:
    """A progress bar stands in for the periods until the first is found."""
    after, upto = scope.period.after, scope.period.upto
    with progress("Searching", upto - after) as report:
        scope = scope._replace(progress=lambda seq: report(seq - after))
        heading, intervals = find_when(scope, condition)
        first = list(islice(intervals, 1))
    (_print_json if as_json else print_when)(heading, chain(first, intervals))


def print_when(heading: When, intervals: Iterable[Interval]) -> None:
    if heading.provenance:
        note_provenance(heading.provenance)
    number = total = 0
    for interval in intervals:
        (start, end), began, ended = _span(interval), interval.began, interval.ended
        number, total = number + 1, total + end - start
        click.secho(f"{clock(start)} to {clock(end)}  {elapsed(end - start)}", bold=True)
        click.echo(f"  began {_edge(began) if began else 'before the search: it held already'}")
        click.echo(f"  ended {_edge(ended)}" if ended else "  still holds at the end of the search")
    start, end = _span(heading)
    searched = f"{clock(start)} to {clock(end)} {zone_name()}"
    if heading.other_partitions:
        searched += f" in partition {heading.partition}"
    if number:
        share = f", {percent(total, end - start)} of" if total else " within"
        click.echo(plain(f"{count(number, 'period')}, {elapsed(total)} in all{share} {searched}."))
    else:
        click.echo(plain(f"'{heading.condition}' never held from {searched}."))
    if heading.ending == "now":
        click.echo(ending_sentence(heading.ending, end))


def _span(period: When | Interval) -> tuple[int, int]:
    return from_datetime(period.start), from_datetime(period.end)


def _edge(shown: ShownEvent) -> str:
    return f"with event {shown.event.seq}: {sentence(shown.event)}"


def _print_json(heading: When, intervals: Iterable[Interval]) -> None:
    """One `When` on one line."""
    total = 0

    def summed() -> Iterator[Interval]:
        nonlocal total
        for interval in intervals:
            start, end = _span(interval)
            total += end - start
            yield interval

    stream_json(heading, "periods", summed())
    click.echo(f', "total_s": {in_seconds(total)}}}')
