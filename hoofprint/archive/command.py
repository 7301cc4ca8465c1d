"""Copying a log, and remaking its snapshots."""

import os
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

import click

from hoofprint.output.options import PROBLEM_FOUND, db_option, json_option, print_json
from hoofprint.output.text import count, plain


@click.command()
@click.option(
    "--projection",
    type=click.Choice(["partition", "queues", "nodes", "apps", "users"], case_sensitive=False),
    help="Only fold this one alone, and compare it with what `state` shows. Changes nothing.",
)
@db_option
@json_option
def rebuild(projection: str | None, db: str, as_json: bool) -> None:
    """Drop the snapshots, and remake them from the events."""
    from hoofprint.archive.rebuilding import folds_alike, rebuild_snapshots
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import Tracked

    with open_store(db, write=not projection, create=False) as store:
        seq = store.head().seq
        events = Tracked(store.events(upto=seq), "Replaying", seq)
        if projection:
            equal = folds_alike(store, projection, events, seq)
            verdict = "equals the" if equal else "DIFFERS from the stored"
            sentence = f"Folded alone from {count(seq, 'event')}, {projection} {verdict} state."
            _tell(as_json, sentence, seq=seq, projection=projection, equal=equal)
            raise SystemExit(0 if equal else PROBLEM_FOUND)
        made = rebuild_snapshots(store, events)
    sentence = f"Replayed {count(seq, 'event')}, and made {count(made, 'snapshot')}."
    _tell(as_json, sentence, seq=seq, snapshots=made)


@click.command()
@click.argument("file", default="-")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["jsonl", "parquet"], case_sensitive=False),
    help="[default: parquet if FILE ends in .parquet, else jsonl]",
)
@db_option
@json_option
def export(file: str, format_name: str | None, db: str, as_json: bool) -> None:
    """Write the events and their hashes as JSON Lines or Parquet.

    FILE must be new; without it, they go to standard output. JSON Lines are for `import`, and
    Parquet is for DuckDB or Spark.
    """
    from hoofprint.archive.exporting import new_file, verified_rows, writer_for
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import Tracked

    format_name = format_name or ("parquet" if file.lower().endswith(".parquet") else "jsonl")
    write, piped = writer_for(format_name), file == "-"
    if piped and sys.stdout.isatty():
        raise click.UsageError("Name a FILE, or redirect the output. To read events, use `log`.")
    with open_store(db) as store:
        head = store.head()
        with nullcontext(sys.stdout.buffer) if piped else new_file(Path(file)) as target:
            write(Tracked(verified_rows(store, head), "Exporting", head.seq), target)
            target.flush()
    if not piped:
        sentence = f"Exported {count(head.seq, 'event')} to {file}."
        _tell(as_json, sentence, seq=head.seq, hash=head.hash.hex(), file=file)


@click.command("import")
@click.argument("file", type=click.File("rb"))
@db_option
@json_option
def import_(file: BinaryIO, db: str, as_json: bool) -> None:
    """Make a log from an export, with the same hashes.

    FILE is JSON Lines, or - for standard input. It is verified before anything is written. The
    log must be new, or hold the start of the same history, as after an import that was killed.
    """
    from hoofprint.archive.importing import check_export, import_staged
    from hoofprint.archive.staging import staging
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress

    with staging() as stage:
        with progress("Verifying", _size(file)) as report:
            check_export(file, stage, report)
        with open_store(db, write=True) as store, progress("Importing", stage.state.seq) as report:
            head, appended = import_staged(stage, store, report)
    known = f"; it held {head.seq - appended:,} already" if appended < head.seq else ""
    sentence = f"Imported {count(appended, 'event')} into {store.location}{known}."
    _tell(as_json, sentence, seq=head.seq, hash=head.hash.hex(), appended=appended)


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@db_option
@json_option
def backup(file: Path, db: str, as_json: bool) -> None:
    """Copy the log to one new SQLite file.

    The copy opens on read-only media. A writer may go on meanwhile.
    """
    from hoofprint.archive.exporting import require_new
    from hoofprint.eventstore import open_store

    require_new(file)
    with open_store(db) as store:
        store.backup(file)
    with open_store(file.absolute()) as copy:
        head = copy.head()
    sentence = f"Copied {count(head.seq, 'event')} to {file}."
    _tell(as_json, sentence, seq=head.seq, hash=head.hash.hex(), file=str(file))


def _size(file: BinaryIO) -> int:
    """0 for a pipe."""
    if not file.seekable():
        return 0
    start, end = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(start)
    return end - start


def _tell(as_json: bool, sentence: str, **document: object) -> None:
    if as_json:
        print_json(document)
    else:
        click.echo(plain(sentence))


COMMANDS = [rebuild, export, import_, backup]
