"""The configurations of a log, and how one followed another."""

import sys
from collections.abc import Iterable

import click

from hoofprint.configuration.revisions import Revision
from hoofprint.domain.events import CommandRecord, Configured
from hoofprint.domain.time import format_instant
from hoofprint.output.diff.render import DIFF_LINES, print_changes, print_text_diff
from hoofprint.output.documents import Document
from hoofprint.output.text import plain

_QUEUES = 50


def _signature(event: CommandRecord) -> str:
    return f"by {plain(event.actor)} at {format_instant(event.at)} (event {event.seq})"


def revision_document(revision: Revision) -> Document:
    return {
        "seq": revision.event.seq,
        "at": format_instant(revision.event.at),
        "actor": revision.event.actor,
        "accepted": revision.rejection is None,
        "reason": revision.rejection,
        "diff": revision.diff(),
    }


def print_outcome(revision: Revision, *, with_reason: bool) -> None:
    event = revision.event
    if isinstance(event, Configured):
        click.echo(f"The configuration was set {_signature(event)}.")
        print_changes("Queues", revision.queue_changes(), _QUEUES, "`config history --all`")
    else:
        reason = f": {plain(event.reason)}" if with_reason else ""
        click.echo(
            f"Rejected{reason}. Nothing changed; the attempt is event {event.seq}.", err=True
        )


def print_configuration(event: Configured) -> None:
    """Standard output gets the text alone and, unless it is a terminal, exactly."""
    empty = "" if event.text.strip() else " It is empty, so the default applies."
    click.echo(f"# Set {_signature(event)}.{empty}", err=True)
    if sys.stdout.isatty():
        click.echo("\n".join(map(plain, event.text.splitlines())))
    else:
        click.echo(event.text.encode(), nl=False)


def print_history(revisions: Iterable[Revision], *, everything: bool = False) -> None:
    gap = ""
    for revision in revisions:
        verdict = "Set" if revision.rejection is None else "REJECTED, tried"
        click.secho(f"{gap}{verdict} {_signature(revision.event)}", bold=True)
        for line in (revision.rejection or "").splitlines():
            click.echo(f"! {plain(line)}")
        if lines := revision.diff():
            print_text_diff(lines, None if everything else DIFF_LINES)
        else:
            click.echo("The text is the same." if revision.previous else "The text is empty.")
        print_changes("Queues", revision.queue_changes(), None if everything else _QUEUES)
        gap = "\n"
    if not gap:
        click.echo("No configuration was set or tried.")
