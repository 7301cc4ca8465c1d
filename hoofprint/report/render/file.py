"""Writing a report without harm to what is there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hoofprint.domain.errors import InputError
from hoofprint.eventstore.files import draft_of, file_errors, sidecar
from hoofprint.eventstore.location import parse_location

_SQLITE_HEADER = b"SQLite format 3\0"


@contextmanager
def report_file(path: Path, log: str) -> Iterator[TextIO]:
    """What is written appears under `path` whole, or not at all."""
    target = Path(os.path.realpath(path))
    _refuse_to_destroy(target, log)
    with draft_of(target) as draft:
        with file_errors(str(path)), draft.open("x", encoding="utf-8") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)


def _refuse_to_destroy(target: Path, log: str) -> None:
    if isinstance(place := parse_location(log), Path):
        place = place.resolve()
        if target in (place, *(sidecar(place, suffix) for suffix in ("wal", "shm", "journal"))):
            raise InputError(f"{target} belongs to the log; choose another name for the report")
    if target.exists():
        if not target.is_file():
            raise InputError(f"{target} is not a regular file")
        with target.open("rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise InputError(f"{target} is a database; choose another name for the report")
