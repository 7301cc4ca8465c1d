"""Copying and archiving a log, and remaking its snapshots."""

import os
import sys
from pathlib import Path
from typing import BinaryIO

import click

from hoofprint.output.options import PROBLEM_FOUND, db_option, json_option, print_json
from hoofprint.output.text import plain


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
    from hoofprint.archive.rebuilding import compare_projection, rebuild_snapshots
    from hoofprint.archive.render import compared_line, rebuilt_line
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import Tracked

    with open_store(db, write=not projection, create=False) as store:
        seq = store.head().seq
        events = Tracked(store.events(upto=seq), "Replaying", seq)
        if projection:
            compared = compare_projection(store, projection, events, seq)
            _tell(as_json, compared, compared_line(compared))
            raise SystemExit(0 if compared.equal else PROBLEM_FOUND)
        rebuilt = rebuild_snapshots(store, events)
    _tell(as_json, rebuilt, rebuilt_line(rebuilt))


@click.command()
@click.argument("file", default="-")
@click.option(
    "--format",
    "format_name",
    type=click.Choice(["jsonl", "parquet", "csv"], case_sensitive=False),
    help="[default: parquet if FILE ends in .parquet; else jsonl, or csv for allocations]",
)
@click.option(
    "--table",
    type=click.Choice(["events", "allocations"], case_sensitive=False),
    default="events",
    show_default=True,
    help="allocations has a row for each real allocation, as Parquet or CSV.",
)
@db_option
@json_option
def export(file: str, format_name: str | None, table: str, db: str, as_json: bool) -> None:
    """Write the events and their hashes as JSON Lines or Parquet.

    FILE must be new; without it, they go to standard output. JSON Lines are for `import`, and are
    compressed if FILE ends in .gz. Parquet is for DuckDB or Spark.
    """
    if format_name == ("csv" if table == "events" else "jsonl"):
        raise click.UsageError(f"--table {table} cannot be written as {format_name}")
    if table == "allocations":
        _export_allocations(file, format_name, db, as_json)
        return

    from hoofprint.archive.exporting import export_log
    from hoofprint.archive.render import exported_line
    from hoofprint.eventstore import open_store

    piped = file == "-"
    if piped and sys.stdout.isatty():
        raise click.UsageError("Name a FILE, or redirect the output. To read events, use `log`.")
    with open_store(db) as store:
        exported = export_log(store, file, format_name)
    if not piped:
        _tell(as_json, exported, exported_line(exported))


def _export_allocations(file: str, format_name: str | None, db: str, as_json: bool) -> None:
    from contextlib import nullcontext

    from hoofprint.accounting.export import export_allocations
    from hoofprint.accounting.render.allocations import print_exported
    from hoofprint.archive.exporting import new_file
    from hoofprint.eventstore import open_store

    piped, suffix = file == "-", Path(file).suffix.lower()
    parquet = format_name == "parquet" if format_name else suffix == ".parquet"
    if suffix in (".gz", ".json", ".jsonl") or (piped and parquet and sys.stdout.isatty()):
        raise click.UsageError("name a FILE that ends in .csv or .parquet")
    with (
        open_store(db) as store,
        nullcontext(sys.stdout.buffer) if piped else new_file(Path(file)) as target,
    ):
        exported = export_allocations(store, target, file, parquet=parquet)
    (print_json if as_json and not piped else print_exported)(exported)


@click.command("import")
@click.argument("file", type=click.File("rb"))
@db_option
@json_option
def import_(file: BinaryIO, db: str, as_json: bool) -> None:
    """Make a log from an export, with the same hashes.

    FILE is JSON Lines, plain or gzipped, or - for standard input. It is verified before anything
    is written. The log must be new, or hold the start of the same history, as after an import
    that was killed.
    """
    from hoofprint.archive.importing import check_export, import_staged
    from hoofprint.archive.render import imported_line
    from hoofprint.archive.staging import staging
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress

    with staging() as stage:
        with progress("Verifying", _size(file)) as report:
            check_export(file, stage, report)
        with open_store(db, write=True) as store, progress("Importing", stage.state.seq) as report:
            imported = import_staged(stage, store, report)
    _tell(as_json, imported, imported_line(imported, store.location))


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@db_option
@json_option
def backup(file: Path, db: str, as_json: bool) -> None:
    """Copy the log to one new SQLite file.

    The copy opens on read-only media. A writer may go on meanwhile.
    """
    from hoofprint.archive.exporting import back_up
    from hoofprint.archive.render import backed_up_line
    from hoofprint.eventstore import open_store

    with open_store(db) as store:
        copied = back_up(store, file)
    _tell(as_json, copied, backed_up_line(copied))
    for path in () if as_json else copied.archived:
        click.echo(f"  {plain(path)}")


@click.command()
@click.option(
    "--before",
    metavar="WHEN",
    help="An event's number, a time, or a span before the last event such as -90d.",
)
@click.option(
    "--into",
    "folder",
    required=True,
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the files go. Without --before, where they have been moved to.",
)
@db_option
@json_option
def archive(before: str | None, folder: Path, db: str, as_json: bool) -> None:
    """Move older events into compressed Parquet files.

    Every command still reads them, and answers as before. A server may go on meanwhile.
    """
    from hoofprint.archive.archiving import archive_log
    from hoofprint.archive.render import archived_line
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress

    with open_store(db, write=True, create=False) as store:
        with progress("Archiving", store.head().seq) as report:
            archived = archive_log(store, before, folder, report)
        if before is None and all(s.path.parent != folder.resolve() for s in store.segments()):
            raise click.UsageError(
                f"{plain(str(folder))} has none of this log's files. To move events, give --before."
            )
    _tell(as_json, archived, archived_line(archived))


def _size(file: BinaryIO) -> int:
    """0 for a pipe."""
    if not file.seekable():
        return 0
    start, end = file.tell(), file.seek(0, os.SEEK_END)
    file.seek(start)
    return end - start


def _tell(as_json: bool, answer: object, sentence: str) -> None:
    if as_json:
        print_json(answer)
    else:
        click.echo(plain(sentence))


COMMANDS = [rebuild, export, import_, backup, archive]
