"""Snapshots: opaque bytes that spare a replay. They are a cache, so a bad one is skipped.

A reader must find no snapshot that the audit did not. So both run the same statements, and no index
takes part in them but the one that finds an event by its number.
"""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from hoofprint.eventstore.chain import Head
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog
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
_IS_CURRENT = snapshots.c.event_hash == _EVENT_HASH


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


def seqs(database: Database, version: int, upto: int = MAX_INTEGER) -> list[int]:
    try:
        found = database.fetch(
            select(snapshots.c.seq).where(_stored_version == version, _IS_CURRENT)
        )
    except DamagedLog:
        return []
    return sorted(seq for (seq,) in found if type(seq) is int and seq <= upto)


def newest_first(database: Database, version: int, upto: int | None) -> Iterator[Snapshot]:
    query = select(snapshots.c.event_hash, snapshots.c.checksum, snapshots.c.data)
    query = query.where(_stored_version == version, _IS_CURRENT)
    for seq in reversed(seqs(database, version, MAX_INTEGER if upto is None else upto)):
        try:
            found = database.fetch(query.where(_stored_seq == seq))
        except DamagedLog:
            continue
        match found:
            case [(bytes(event_hash), checksum, bytes(data))]:
                if checksum == _checksum(version, event_hash, data):
                    yield Snapshot(seq, data)


def _checksum(version: int, event_hash: bytes, data: bytes) -> bytes:
    digest = sha256(version.to_bytes(8, signed=True) + event_hash)
    digest.update(data)
    return digest.digest()
