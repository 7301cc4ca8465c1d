"""Sending commands."""

from typing import BinaryIO

import click

from hoofprint.output.options import SOME_REJECTED, account, db_option, json_option, print_json
from hoofprint.output.text import count, plain

_REJECTIONS_SHOWN = 20


@click.command()
@click.argument("file", type=click.File("rb"))
@db_option
@json_option
def apply(file: BinaryIO, db: str, as_json: bool) -> None:
    """Apply a file of commands, one JSON object a line.

    FILE may be - for standard input. A malformed line refuses the whole file. Exits with 3 if
    some commands were rejected.
    """
    from hoofprint.engine.engine import Engine
    from hoofprint.eventstore import open_store
    from hoofprint.files.command_file import CommandFile
    from hoofprint.output.progress import Tracked

    with CommandFile(file) as commands, open_store(db, write=True) as store:
        result = Engine(store, account()).apply(Tracked(commands, "Applying", len(commands)))
    rejections = [
        {"line": line, "seq": outcome.seq, "reason": outcome.rejection}
        for line, outcome in zip(commands.lines, result.outcomes, strict=True)
        if not outcome.accepted
    ]
    repeated, events = sum(o.repeated for o in result.outcomes), result.upto - result.after
    if as_json:
        totals = {"commands": len(commands), "repeated": repeated, "events": events}
        print_json({**totals, "seq": result.upto, "rejected": rejections})
    else:
        for rejection in rejections[:_REJECTIONS_SHOWN]:
            reason = plain(str(rejection["reason"]), keep_lines=True)
            click.echo(f"{commands.name}:{rejection['line']}: rejected: {reason}", err=True)
        if len(rejections) > _REJECTIONS_SHOWN:
            click.echo("... see them all with --json", err=True)
        click.echo(
            f"{count(len(commands), 'command')}: {len(rejections):,} rejected, "
            f"{repeated:,} in the log already. Appended {count(events, 'event')}; "
            f"the log ends at {result.upto:,}."
        )
    if rejections:
        raise SystemExit(SOME_REJECTED)


COMMANDS = [apply]
