"""Writing a log to a file."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hoofprint.archive.lines import write_lines
from hoofprint.domain.errors import InputError
from hoofprint.eventstore import DamagedLog, EventStore, Head, Row, StoreError
from hoofprint.eventstore.chain import EMPTY, verify
from hoofprint.eventstore.files import draft_of, file_errors, publish

Writer = Callable[[Iterable[Row], BinaryIO], None]


def writer_for(format_name: str) -> Writer:
    if format_name == "parquet":
        from hoofprint.archive.parquet import write_parquet

        return write_parquet
    return write_lines


def verified_rows(store: EventStore, head: Head) -> Iterator[Row]:
    """A broken chain is not passed on, as no import would take it."""
    try:
        yield from verify(store.rows(upto=head.seq), EMPTY)
    except StoreError as error:
        if error.reason != str(error):
            raise  # it names the log, so it is the database's failure and not the chain's
        raise DamagedLog(f"{error.reason}; run `hoofprint audit`", store.location) from None


def require_new(path: Path) -> None:
    """Neither a file that exists, nor one that SQLite would take for part of a log."""
    if os.path.lexists(path):
        raise InputError(f"{path}: that file already exists, and is never overwritten")
    owner, _, suffix = str(path).rpartition("-")
    if suffix in ("wal", "shm", "journal", "leader") and Path(owner).is_file():
        raise InputError(f"{path}: that name is reserved for a part of {owner}")


@contextmanager
def new_file(path: Path) -> Iterator[BinaryIO]:
    """It appears whole or not at all."""
    require_new(path)
    with file_errors(str(path)), draft_of(path) as draft:
        with draft.open("wb") as file:
            yield file
        if not publish(draft, path):
            require_new(path)
