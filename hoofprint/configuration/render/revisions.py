"""The configurations of a log, and how one followed another."""

import sys
from collections.abc import Iterable

import click

from hoofprint.configuration.answers import ConfigRevision, Configuration
from hoofprint.configuration.checking import ConfigSet
from hoofprint.domain.time import from_datetime
from hoofprint.output.diff.render import DIFF_LINES, print_changes, print_text_diff
from hoofprint.output.text import plain
from hoofprint.output.units import format_time

_QUEUES = 50


def _signature(event: Configuration | ConfigRevision) -> str:
    at = from_datetime(event.at)
    return f"by {plain(event.actor)} at {format_time(at)} (event {event.seq})"


def print_outcome(done: ConfigSet) -> None:
    if done.accepted:
        click.echo(f"The configuration was set {_signature(done)}.")
        print_changes("Queues", done.queue_changes, _QUEUES, "`config history --all`")
    else:
        reason = f": {plain(done.reason or '')}" if done.valid else ""  # else it was printed
        click.echo(f"Rejected{reason}. Nothing changed; the attempt is event {done.seq}.", err=True)


def print_configuration(event: Configuration) -> None:
    """Standard output gets the text alone and, unless it is a terminal, exactly."""
    empty = "" if event.text.strip() else " It is empty, so the default applies."
    click.echo(f"# Set {_signature(event)}.{empty}", err=True)
    if sys.stdout.isatty():
        click.echo("\n".join(map(plain, event.text.splitlines())))
    else:
        click.echo(event.text.encode(), nl=False)


def print_history(revisions: Iterable[ConfigRevision], *, everything: bool = False) -> None:
    gap = ""
    for revision in revisions:
        verdict = "Set" if revision.accepted else "REJECTED, tried"
        click.secho(f"{gap}{verdict} {_signature(revision)}", bold=True)
        if revision.stated_reason:
            click.echo(f"Reason: {plain(revision.stated_reason)}")
        for line in (revision.reason or "").splitlines():
            click.echo(f"! {plain(line)}")
        if lines := revision.diff:
            print_text_diff(lines, None if everything else DIFF_LINES)
        else:
            click.echo("The text is empty." if revision.first else "The text is the same.")
        print_changes("Queues", revision.queue_changes, None if everything else _QUEUES)
        gap = "\n"
    if not gap:
        click.echo("No configuration was set or tried.")
