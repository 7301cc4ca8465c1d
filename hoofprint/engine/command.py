"""`hoofprint apply`."""

from typing import TYPE_CHECKING, BinaryIO

import click

from hoofprint.output.options import SOME_REJECTED, account, db_option, json_option, print_json

if TYPE_CHECKING:
    from hoofprint.engine.applying import Applied
    from hoofprint.files.command_file import CommandFile


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option(
    "--allow-time-jump",
    is_flag=True,
    help="Accept an `at` over a year past both the log and the clock.",
)
@db_option
@json_option
def apply(file: BinaryIO, allow_time_jump: bool, db: str, as_json: bool) -> None:
    """Apply a file of commands, one JSON object a line.

    FILE may be - for standard input. A malformed line refuses the whole file. Exits with 3 if
    some commands were rejected.
    """
    from hoofprint.eventstore.location import is_remote
    from hoofprint.files.command_file import CommandFile

    with CommandFile(file) as commands:
        if is_remote(db):
            applied = _send(commands, db, as_json)
        else:
            applied = _apply(commands, db, allow_time_jump)
    _print(applied, commands.name, as_json)
    if applied.rejected:
        raise SystemExit(SOME_REJECTED)


def _apply(commands: "CommandFile", db: str, allow_time_jump: bool) -> "Applied":
    from hoofprint.engine.applying import apply_file, refuse_time_jump
    from hoofprint.engine.engine import Engine
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import Tracked

    if not allow_time_jump:
        refuse_time_jump(commands, db)
    with open_store(db, write=True) as store:
        tracked = Tracked(commands, "Applying", len(commands))
        return apply_file(Engine(store, account()), tracked, commands.lines)


def _send(commands: "CommandFile", url: str, as_json: bool) -> "Applied":
    from hoofprint.engine.sending import PartlyApplied, send_file
    from hoofprint.eventstore import open_store

    try:
        with open_store(url) as store:
            return send_file(store, commands, account())
    except PartlyApplied as error:
        _print(error.applied, commands.name, as_json)
        raise


def _print(applied: "Applied", file: str, as_json: bool) -> None:
    from hoofprint.engine.render import print_applied, warn_of_conflicts

    warn_of_conflicts(applied, file)
    if as_json:
        print_json(applied)
    else:
        print_applied(applied, file)


COMMANDS = [apply]
