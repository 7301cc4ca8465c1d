"""The append-only, hash-chained log, on SQLite or PostgreSQL. See docs/log.md."""

from hoofprint.eventstore.chain import GENESIS, Head, Row, chain_hash
from hoofprint.eventstore.errors import DamagedLog, LogMoved, NotLeader, StoreError, reason_of
from hoofprint.eventstore.snapshots import Snapshot
from hoofprint.eventstore.store import EventStore, memory_store, open_store

__all__ = [
    "GENESIS",
    "DamagedLog",
    "EventStore",
    "Head",
    "LogMoved",
    "NotLeader",
    "Row",
    "Snapshot",
    "StoreError",
    "chain_hash",
    "memory_store",
    "open_store",
    "reason_of",
]
