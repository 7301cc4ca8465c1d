"""Writing a log to a file."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from gzip import GzipFile
from pathlib import Path
from typing import BinaryIO, cast

from hoofprint.archive.lines import write_lines
from hoofprint.archive.results import BackedUp, Exported
from hoofprint.domain.errors import InputError
from hoofprint.eventstore import DamagedLog, EventStore, Head, Row, StoreError, open_store
from hoofprint.eventstore.chain import EMPTY, verify
from hoofprint.eventstore.files import draft_of, file_errors, publish
from hoofprint.output.progress import Tracked

Writer = Callable[[Iterable[Row], BinaryIO], None]


def export_log(store: EventStore, file: str, format_name: str | None = None) -> Exported:
    """Write a new file, or standard output if `file` is `-`."""
    name = file.lower()
    parquet = name.removesuffix(".gz").endswith(".parquet")
    write = _writer_for(format_name or ("parquet" if parquet else "jsonl"))
    head = store.head()
    with ExitStack() as stack:
        target = sys.stdout.buffer if file == "-" else stack.enter_context(new_file(Path(file)))
        if name.endswith(".gz"):
            # With no name and no time in its header, the same log gives the same bytes.
            packed = GzipFile("", "wb", compresslevel=6, fileobj=target, mtime=0)
            target = cast(BinaryIO, stack.enter_context(packed))
        write(Tracked(_verified_rows(store, head), "Exporting", head.seq), target)
        target.flush()
    return Exported(head.seq, head.hash.hex(), file)


def back_up(store: EventStore, file: Path) -> BackedUp:
    _require_new(file)
    store.backup(file)
    with open_store(file.absolute()) as copy:
        head = copy.head()
        archived = tuple(str(segment.path) for segment in copy.segments())
    return BackedUp(head.seq, head.hash.hex(), str(file), archived)


def _writer_for(format_name: str) -> Writer:
    if format_name == "parquet":
        from hoofprint.archive.parquet import write_parquet

        return write_parquet
    return write_lines


def _verified_rows(store: EventStore, head: Head) -> Iterator[Row]:
    """A broken chain is not passed on, as no import would take it."""
    try:
        yield from verify(store.rows(upto=head.seq), EMPTY)
    except StoreError as error:
        if error.reason != str(error):
            raise  # it names the log, so it is the database's failure and not the chain's
        raise DamagedLog(f"{error.reason}; run `hoofprint audit`", store.location) from None


def _require_new(path: Path) -> None:
    """Neither a file that exists, nor one that SQLite would take for part of a log."""
    if os.path.lexists(path):
        raise InputError(f"{path}: that file already exists, and is never overwritten")
    owner, _, suffix = str(path).rpartition("-")
    if suffix in ("wal", "shm", "journal", "leader") and Path(owner).is_file():
        raise InputError(f"{path}: that name is reserved for a part of {owner}")


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """It appears whole or not at all."""
    _require_new(path)
    with file_errors(str(path)), draft_of(path) as draft:
        with draft.open("wb") as file:
            yield file
        if not publish(draft, path):
            _require_new(path)
