"""SQLite files that appear whole or not at all."""

import fcntl
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hoofprint.eventstore.database import LOCK_WAIT_S
from hoofprint.eventstore.errors import LockedLog, StoreError


def sidecar(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name}-{suffix}")


@contextmanager
def file_errors(location: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError((error.strerror or str(error)).lower(), location) from None


def try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A name beside `path` under which to build it. Whatever is not published is removed."""
    if not path.parent.is_dir():
        raise StoreError(f"there is no folder {path.parent}", str(path))
    if not os.access(path.parent, os.W_OK):
        raise StoreError(f"the folder {path.parent} is read-only", str(path))
    draft = path.with_name(f".hoofprint-{secrets.token_hex(8)}.tmp")
    try:
        yield draft
    finally:
        for leftover in (draft, *_journals(draft)):
            with suppress(OSError):
                leftover.unlink()


def publish(draft: Path, path: Path) -> bool:
    """Give a finished, closed database its name, durably. False if the name is taken."""
    with _descriptor(draft) as file:
        os.fsync(file)
    with _descriptor(path.parent) as folder:
        deadline = time.monotonic() + LOCK_WAIT_S
        while not try_lock(folder, fcntl.LOCK_EX):
            if time.monotonic() > deadline:
                raise LockedLog(str(path))
            time.sleep(0.005)
        if os.path.lexists(path):
            return False
        # SQLite would play the journal of a deleted database into the new one of that name.
        for journal in _journals(path):
            journal.unlink(missing_ok=True)
        draft.rename(path)
        os.fsync(folder)
    return True


def make_folder(path: Path) -> None:
    """With its parents, and durably."""
    with file_errors(str(path)):
        missing = [folder for folder in (path, *path.parents) if not folder.is_dir()]
        path.mkdir(parents=True, exist_ok=True)
        for folder in missing:
            with _descriptor(folder.parent) as parent:
                os.fsync(parent)


def _journals(path: Path) -> list[Path]:
    return [sidecar(path, suffix) for suffix in ("wal", "shm", "journal")]


@contextmanager
def _descriptor(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
