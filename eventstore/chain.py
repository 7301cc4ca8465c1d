"""Rows of the log, and the hash chain that links them."""

import json
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from hoofprint.domain.codec import EVENT_TYPES, encode
from hoofprint.domain.events import CommandRecord, Event
from hoofprint.eventstore.errors import StoreError
from hoofprint.eventstore.tables import MAX_INTEGER

GENESIS = bytes(32)
_RECORDS = frozenset(kind for kind in EVENT_TYPES.values() if issubclass(kind, CommandRecord))


class Head(NamedTuple):
    seq: int
    at: int
    hash: bytes


class Row(NamedTuple):
    seq: int
    at: int
    type: str
    command_id: str | None
    payload: bytes
    hash: bytes


Values = tuple[int, int, str, str | None, bytes, bytes]
"""A `Row` as a plain tuple, which is quicker to make."""

EMPTY = Head(0, 0, GENESIS)
_COLUMN_TYPES: list[set[type]] = [{int}, {int}, {str}, {str, type(None)}, {bytes}, {bytes}]


def as_row(values: Sequence[Any]) -> Row:
    """A value of the wrong type is replaced by one that no true event has."""
    seq, at, kind, command_id, payload, digest = values
    if type(payload) is not bytes:
        payload = payload.encode() if type(payload) is str else b""
    return Row(
        seq if type(seq) is int else -1,
        at if type(at) is int else -1,
        kind if type(kind) is str else "",
        command_id if command_id is None or type(command_id) is str else "",
        payload,
        digest if type(digest) is bytes else b"",
    )


def well_typed(page: Sequence[Any]) -> Sequence[Values]:
    """As `as_row` for each. Checking whole columns is quicker, and seldom finds anything."""
    columns = zip(_COLUMN_TYPES, zip(*page, strict=True), strict=False)
    if all(types.issuperset(map(type, column)) for types, column in columns):
        return page
    return list(map(as_row, page))


def chain_hash(previous: bytes, payload: bytes) -> bytes:
    return sha256(previous + payload).digest()


def head_of(row: Values) -> Head:
    return Head(row[0], row[1], row[5])


def seal(events: Sequence[Event], after: Head) -> Iterator[Values]:
    """Encode whole batches of events, and chain them on to `after`."""
    if not events[-1].last:
        raise StoreError(f"event {events[-1].seq} does not end a batch")
    digest = after.hash
    for seq, event in enumerate(events, after.seq + 1):
        if event.seq != seq:
            raise StoreError(f"expected event {seq}, found event {event.seq}")
        payload = encode(event)
        digest = chain_hash(digest, payload)
        command_id = event.id if type(event) in _RECORDS else None  # type: ignore[attr-defined]
        yield seq, event.at, event.type, command_id, payload, digest


def verify(rows: Iterable[Row], after: Head) -> Iterator[Row]:
    """Pass on rows that continue the chain from `after` to the end of a batch, or raise."""
    previous: Head | Row = after
    for row in rows:
        if row.seq != previous.seq + 1:
            raise StoreError(f"expected event {previous.seq + 1}, found event {row.seq}")
        if row.hash != chain_hash(previous.hash, row.payload):
            raise StoreError(f"event {row.seq} does not match its hash")
        if not previous.at <= row.at <= MAX_INTEGER:
            raise StoreError(f"the time of event {row.seq} is out of order")
        if not _is_storable(row):
            raise StoreError(f"event {row.seq} is not UTF-8 text, or holds a NUL")
        yield row
        previous = row
    if isinstance(previous, Row) and not _ends_batch(previous):
        raise StoreError(f"the events stop inside a batch, at event {previous.seq}")


def is_text(text: str) -> bool:
    """Whether both databases can hold it: no NUL and no lone surrogate."""
    return "\0" not in text and (text.isascii() or text.encode(errors="ignore").decode() == text)


def _is_storable(row: Row) -> bool:
    payload = row.payload.decode(errors="surrogateescape")
    return is_text(payload) and is_text(row.type) and is_text(row.command_id or "")


def _ends_batch(row: Row) -> bool:
    try:
        return json.loads(row.payload)["last"] is True
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
