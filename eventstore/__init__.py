"""The append-only, hash-chained log, on SQLite or PostgreSQL. See docs/log.md."""

from eventstore.chain import GENESIS, Head, Row, chain_hash
from eventstore.errors import DamagedLog, LogMoved, NotLeader, StoreError
from eventstore.snapshots import Snapshot
from eventstore.store import EventStore, memory_store, open_store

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
]
