"""Proving what a log holds."""

from typing import BinaryIO

import click

from hoofprint.output.options import PROBLEM_FOUND, db_option, json_option, print_json


@click.command()
@click.option(
    "--checkpoint",
    "files",
    type=click.File("rb"),
    multiple=True,
    metavar="FILE",
    help="Saved output of `hoofprint checkpoint`: nothing up to it may be cut off or rewritten.",
)
@click.option("--redecide", is_flag=True, help="Also decide every batch again, and compare.")
@db_option
@json_option
def audit(files: tuple[BinaryIO, ...], redecide: bool, db: str, as_json: bool) -> None:
    """Check that the log is intact and consistent.

    Each claim that fails names its first bad event, and the exit code is then 1.
    """
    from hoofprint.audit.auditing import audit as audit_log
    from hoofprint.audit.checkpoints import read_checkpoints
    from hoofprint.audit.render import audit_lines
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress

    checkpoints = [checkpoint for file in files for checkpoint in read_checkpoints(file)]
    with open_store(db) as store, progress("Auditing", store.head().seq) as report:
        found = audit_log(store, redecide=redecide, checkpoints=checkpoints, progress=report)
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(audit_lines(found)))
    if not found.passed:
        raise SystemExit(PROBLEM_FOUND)


@click.command()
@db_option
@json_option
def checkpoint(db: str, as_json: bool) -> None:
    """Print the log's last hash, to keep somewhere else.

    It is one line of JSON, with or without --json. `audit --checkpoint` reads a file of them.
    """
    from hoofprint.audit.checkpoints import take_checkpoint
    from hoofprint.eventstore import open_store

    with open_store(db) as store:
        print_json(take_checkpoint(store))


COMMANDS = [audit, checkpoint]
