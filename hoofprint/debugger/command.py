"""`hoofprint debug`."""

from pathlib import Path

import click

from hoofprint.output.options import (
    account,
    at_option,
    db_option,
    json_option,
    partition_option,
)
from hoofprint.output.text import count, plain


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
    from hoofprint.debugger.cursor import Cursor
    from hoofprint.debugger.prompt import run_prompt
    from hoofprint.debugger.session import Session
    from hoofprint.engine.engine import Engine
    from hoofprint.eventstore import memory_store, open_store
    from hoofprint.files.command_file import CommandFile
    from hoofprint.output.progress import Tracked
    from hoofprint.query.render import note_provenance
    from hoofprint.timetravel.provenance import provenance_between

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
        if basis := provenance_between(store, 0, store.head().seq):
            note_provenance(basis, err=True)
        run_prompt(Session(Cursor(store, at, partition), as_json=as_json))


COMMANDS = [debug]
