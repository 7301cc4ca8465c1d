"""`hoofprint apply`."""

from typing import BinaryIO

import click

from hoofprint.output.options import SOME_REJECTED, account, db_option, json_option, print_json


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
    from hoofprint.engine.applying import apply_file, refuse_time_jump
    from hoofprint.engine.engine import Engine
    from hoofprint.engine.render import print_applied, warn_of_conflicts
    from hoofprint.eventstore import open_store
    from hoofprint.files.command_file import CommandFile
    from hoofprint.output.progress import Tracked

    with CommandFile(file) as commands:
        if not allow_time_jump:
            refuse_time_jump(commands, db)
        with open_store(db, write=True) as store:
            tracked = Tracked(commands, "Applying", len(commands))
            applied = apply_file(Engine(store, account()), tracked, commands.lines)
    warn_of_conflicts(applied, commands.name)
    if as_json:
        print_json(applied)
    else:
        print_applied(applied, commands.name)
    if applied.rejected:
        raise SystemExit(SOME_REJECTED)


COMMANDS = [apply]
