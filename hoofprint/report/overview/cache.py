"""The overview's file. Deleting it changes only speed."""

import hashlib
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

_VERSION = 1
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS head (seq INTEGER, hash BLOB);
-- A partition's totals from `at` on. `area` is the integral of `used` up to `at`.
CREATE TABLE IF NOT EXISTS levels (
    partition TEXT, resource TEXT, at INTEGER, used REAL, waiting REAL, capacity REAL, area REAL,
    PRIMARY KEY (partition, resource, at)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS resources (
    partition TEXT, resource TEXT, PRIMARY KEY (partition, resource)
) WITHOUT ROWID;
-- `partition` is NULL where it concerns them all.
CREATE TABLE IF NOT EXISTS marks (
    kind TEXT, at INTEGER, seq INTEGER, partition TEXT, until INTEGER, PRIMARY KEY (kind, at, seq)
) WITHOUT ROWID;
-- Every event about a name lies in one of its ranges from `first` to `last`.
CREATE TABLE IF NOT EXISTS mentions (
    name TEXT, kind TEXT, partition TEXT, first INTEGER, last INTEGER,
    PRIMARY KEY (name, kind, partition, first)
) WITHOUT ROWID;
-- What people call an ask, such as a pod's NAMESPACE/NAME.
CREATE TABLE IF NOT EXISTS labels (
    label TEXT, key TEXT, partition TEXT, seq INTEGER, PRIMARY KEY (key, partition, seq)
) WITHOUT ROWID;
"""
TABLES = ("head", "levels", "resources", "marks", "mentions", "labels")


def cache_path(location: str) -> Path:
    place = location if "://" in location else str(Path(location).resolve())
    folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "hoofprint"
    return folder / f"overview-{_VERSION}-{hashlib.sha256(os.fsencode(place)).hexdigest()[:32]}.db"


def open_cache(location: str) -> sqlite3.Connection:
    """Where no file can be kept, as in a read-only container, it lasts as long as the process."""
    with suppress(OSError, RuntimeError, sqlite3.Error):
        path = cache_path(location)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)  # it holds users' names
        try:
            return _connect(path)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            delete_cache(location)
            return _connect(path)
    return _connect(":memory:")


def is_damage(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB")


def delete_cache(location: str) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{cache_path(location)}{suffix}").unlink(missing_ok=True)


def _connect(path: Path | str) -> sqlite3.Connection:
    cache = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
    try:
        cache.executescript(_SCHEMA)
    except sqlite3.Error:
        cache.close()
        raise
    return cache
