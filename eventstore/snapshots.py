"""Snapshots: opaque bytes that spare a replay. They are a cache, so a bad one is skipped."""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import Connection, select, text

from hoofprint.eventstore.chain import Head
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog
from hoofprint.eventstore.tables import MAX_INTEGER, clamp, events, snapshots

_SAVE = text("""
    INSERT INTO snapshots (version, seq, event_hash, checksum, data)
    VALUES (:version, :seq, :event_hash, :checksum, :data)
    ON CONFLICT (version, seq) DO UPDATE
    SET event_hash = excluded.event_hash, checksum = excluded.checksum, data = excluded.data
""")
_CURRENT = snapshots.join(
    events, (events.c.seq == snapshots.c.seq) & (events.c.hash == snapshots.c.event_hash)
)


class Snapshot(NamedTuple):
    seq: int
    data: bytes


def save(connection: Connection, head: Head, version: int, data: bytes) -> None:
    place = {"version": version, "seq": head.seq, "event_hash": head.hash}
    checksum = _checksum(version, head.hash, data)
    connection.execute(_SAVE, {**place, "checksum": checksum, "data": data})


def versions(database: Database) -> list[int]:
    return [version for (version,) in database.fetch(select(snapshots.c.version).distinct())]


def seqs(database: Database, version: int, upto: int = MAX_INTEGER) -> list[int]:
    query = select(events.c.seq).select_from(_CURRENT).where(snapshots.c.version == version)
    try:
        return sorted(seq for (seq,) in database.fetch(query.where(snapshots.c.seq <= clamp(upto))))
    except DamagedLog:
        return []


def newest_first(database: Database, version: int, upto: int | None) -> Iterator[Snapshot]:
    query = select(events.c.hash, snapshots.c.checksum, snapshots.c.data).select_from(_CURRENT)
    query = query.where(snapshots.c.version == version)
    for seq in reversed(seqs(database, version, MAX_INTEGER if upto is None else upto)):
        try:
            found = database.fetch(query.where(snapshots.c.seq == seq))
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
