"""Asking why and when, and stepping through a log."""

from pathlib import Path

import click

from hoofprint.commandline.common import (
    account,
    at_option,
    db_option,
    from_option,
    json_option,
    partition_option,
    print_json,
    to_option,
)
from hoofprint.views.text import count, plain


@click.command()
@click.argument("name", metavar="KEY_OR_APP")
@at_option
@partition_option
@db_option
@json_option
def explain(name: str, at: str | None, partition: str | None, db: str, as_json: bool) -> None:
    """Say why an ask or application waits, or what became of it.

    For a waiting ask: every blocker, who holds the rest, and why preemption does not help. For
    any other: when and where it ran, who preempted it, and whom it evicted.
    """
    from eventstore import open_store
    from hoofprint.history.explain import explain
    from hoofprint.history.moments import find_moment
    from hoofprint.views.explanation import explanation_document, explanation_text

    with open_store(db) as store:
        explanation = explain(store, name, find_moment(store, at), partition)
    if as_json:
        print_json(explanation_document(explanation))
    else:
        click.echo(explanation_text(explanation))


@click.command()
@click.argument("words", metavar="CONDITION", nargs=-1, required=True)
@from_option
@to_option
@partition_option
@db_option
@json_option
def when(
    words: tuple[str, ...],
    start: str | None,
    end: str | None,
    partition: str | None,
    db: str,
    as_json: bool,
) -> None:
    """List the periods in which a condition on the state held.

    \b
      hoofprint when 'queue root.a pending cores > 100'
      hoofprint when 'node n1 available memory < 2Gi and cluster waiting > 0'
      hoofprint when app etl state is Accepted
      hoofprint when user ana in root.a usage cores above 8

    A condition starts with cluster, queue, node, app, ask, user or group; stop short, and the error
    lists what may follow. Only states at the end of a batch count.
    """
    from eventstore import open_store
    from hoofprint.history.conditions import parse_condition
    from hoofprint.history.scope import find_scope
    from hoofprint.views.when import print_spells

    condition = parse_condition(" ".join(words))
    with open_store(db) as store:
        scope = find_scope(store, start, end, partition)
        print_spells(condition, scope, as_json=as_json)


@click.command()
@click.argument(
    "file", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@at_option
@partition_option
@db_option
@json_option
def debug(file: Path | None, at: str | None, partition: str | None, db: str, as_json: bool) -> None:
    """Step through a log, forwards and backwards.

    It starts at the last event, or at --at; type help for its commands. With FILE, a file of
    commands as for apply, it debugs a log made from that in memory instead.
    """
    from eventstore import memory_store, open_store
    from hoofprint.command_file import CommandFile
    from hoofprint.commandline.debugger.prompt import converse
    from hoofprint.commandline.debugger.session import Session
    from hoofprint.engine import Engine
    from hoofprint.history.debugger.cursor import Cursor
    from hoofprint.views.progress import Tracked

    if file and file.suffix == ".db":
        raise click.UsageError(plain(f"FILE is a file of commands; open a log with --db {file}"))
    with memory_store() if file else open_store(db) as store:
        if file:
            with file.open("rb") as source, CommandFile(source) as commands:
                tracked = Tracked(commands, "Applying", len(commands))
                outcomes = Engine(store, account()).apply(tracked).outcomes
            rejected = sum(not outcome.accepted for outcome in outcomes)
            summary = f"{count(len(outcomes), 'command')} in memory, {rejected:,} rejected"
            click.echo(plain(f"{file}: applied {summary}."), err=True)
        converse(Session(Cursor(store, at, partition), as_json=as_json))


COMMANDS = [explain, when, debug]
