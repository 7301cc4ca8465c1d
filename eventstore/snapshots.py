"""Snapshots: opaque bytes that spare a replay. They are a cache, so a bad one is skipped.

A reader must find no snapshot that the audit did not. So both run the same statements, and no index
takes part in them but the one that finds an event by its number.
"""

from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from hoofprint.eventstore.chain import Head, Row
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog
from hoofprint.eventstore.segments import Archive
from hoofprint.eventstore.tables import MAX_INTEGER, events, snapshots

_SAVE = """
    INSERT INTO {prefix}snapshots (version, seq, event_hash, checksum, data)
    VALUES (:version, :seq, :event_hash, :checksum, :data)
    ON CONFLICT (version, seq) DO UPDATE
    SET event_hash = excluded.event_hash, checksum = excluded.checksum, data = excluded.data
"""
# No index matches a sum.
_stored_version, _stored_seq = snapshots.c.version + 0, snapshots.c.seq + 0
_EVENT_HASH = select(events.c.hash).where(events.c.seq == _stored_seq).limit(1).scalar_subquery()


class Snapshot(NamedTuple):
    seq: int
    data: bytes


def save(database: Database, connection: Connection, head: Head, version: int, data: bytes) -> None:
    place = {"version": version, "seq": head.seq, "event_hash": head.hash}
    checksum = _checksum(version, head.hash, data)
    statement = text(_SAVE.format(prefix=database.prefix.replace(":", r"\:")))
    connection.execute(statement, {**place, "checksum": checksum, "data": data})


def versions(database: Database) -> list[int]:
    return [version for (version,) in database.fetch(select(snapshots.c.version).distinct())]


def seqs(database: Database, version: int, archive: Archive, upto: int = MAX_INTEGER) -> list[int]:
    """One whose event is only in a file is listed unchecked, so that no file is opened."""
    query = select(snapshots.c.seq, snapshots.c.event_hash, _EVENT_HASH)
    try:
        found = database.fetch(query.where(_stored_version == version))
        archived = database.read(archive.upto)
    except DamagedLog:
        return []
    return sorted(
        seq
        for seq, claimed, stored in found
        if type(seq) is int and seq <= upto
        if (0 < seq <= archived if stored is None else claimed == stored)
    )


def newest_first(
    database: Database, version: int, listed: list[int], row_of: Callable[[int], Row | None]
) -> Iterator[Snapshot]:
    query = select(snapshots.c.event_hash, snapshots.c.checksum, snapshots.c.data)
    query = query.where(_stored_version == version)
    for seq in reversed(listed):
        try:
            found = database.fetch(query.where(_stored_seq == seq))
            row = row_of(seq)
        except DamagedLog:
            continue
        match found:
            case [(bytes(event_hash), checksum, bytes(data))] if row and row.hash == event_hash:
                if checksum == _checksum(version, event_hash, data):
                    yield Snapshot(seq, data)


def _checksum(version: int, event_hash: bytes, data: bytes) -> bytes:
    digest = sha256(version.to_bytes(8, signed=True) + event_hash)
    digest.update(data)
    return digest.digest()
