"""Proving what a log holds."""

from pathlib import Path
from typing import BinaryIO

import click

from hoofprint.output.options import PROBLEM_FOUND, db_option, json_option, print_json
from hoofprint.proofs.command import sign_option

checkpoint_option = click.option(
    "--checkpoint",
    "files",
    type=click.File("rb"),
    multiple=True,
    metavar="FILE",
    help="Saved output of `hoofprint checkpoint`: nothing up to it may be cut off or rewritten.",
)
key_option = click.option(
    "--key",
    "keys",
    multiple=True,
    metavar="VERIFIER_KEY",
    help="For signed checkpoints: what `hoofprint keygen` printed.",
)


@click.command()
@checkpoint_option
@key_option
@click.option("--redecide", is_flag=True, help="Also decide every batch again, and compare.")
@click.option(
    "--jobs",
    type=click.IntRange(1),
    metavar="N",
    help="Use this many processes.  [default: one for each core, if the log is long]",
)
@click.option("--dask", metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="If the audit passes, write a receipt for --resume.",
)
@click.option(
    "--resume",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Replay only the events that came after this receipt.",
)
@db_option
@json_option
def audit(
    files: tuple[BinaryIO, ...],
    keys: tuple[str, ...],
    redecide: bool,
    jobs: int | None,
    dask: str | None,
    save: Path | None,
    resume: Path | None,
    db: str,
    as_json: bool,
) -> None:
    """Check that the log is intact and consistent.

    Each claim that fails names its first bad event, and the exit code is then 1.
    """
    if jobs and dask:
        raise click.UsageError("give --jobs or --dask, not both")
    from hoofprint.audit import auditing, receipts
    from hoofprint.audit.checkpoints import gather_checkpoints
    from hoofprint.audit.render import audit_lines
    from hoofprint.audit.workers import dask_workers, local_workers
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress

    checkpoints = gather_checkpoints(files, keys)
    if save:
        receipts.check_target(save)
    with open_store(db) as store, progress("Auditing", store.head().seq) as report:
        found = auditing.audit(
            store,
            redecide=redecide,
            checkpoints=checkpoints,
            workers=dask_workers(db, dask) if dask else local_workers(db, jobs),
            resume=receipts.read(resume) if resume else None,
            save=save,
            progress=report,
            remark=lambda text: click.echo(f"Note: {text}", err=True),
        )
    if as_json:
        print_json(found)
    else:
        click.echo("\n".join(audit_lines(found)))
    if not found.passed:
        raise SystemExit(PROBLEM_FOUND)


@click.command()
@sign_option
@db_option
@json_option
def checkpoint(sign: Path | None, db: str, as_json: bool) -> None:
    """Print the log's last hash, to keep somewhere else.

    It is one line of JSON, with or without --json, or with --sign a signed note.
    `audit --checkpoint` reads a file of either kind.
    """
    from hoofprint.audit.checkpoints import take_checkpoint
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.proofs.keys import read_signing_key
    from hoofprint.proofs.signing import sign_checkpoint

    with open_store(db) as store:
        taken = take_checkpoint(store)
        if sign is None:
            print_json(taken)
            return
        with progress("Hashing", taken.seq) as report:
            signed = sign_checkpoint(store, read_signing_key(sign), taken.seq, report)
    if as_json:
        print_json(signed)
    else:
        click.echo(signed.note.encode(), nl=False)  # the signed bytes, whatever the locale


COMMANDS = [audit, checkpoint]
