"""The stored log, a page at a time, for `--server`. Its client is eventstore/remote.py."""

from importlib.metadata import version as version_of
from typing import Annotated

import msgspec
from fastapi import APIRouter, Depends, Path, Query, Request, Response

from hoofprint.domain.errors import InputError
from hoofprint.domain.events import RULES_VERSION
from hoofprint.eventstore import DamagedLog, EventStore, Row
from hoofprint.eventstore.protocol import (
    LOG_PATH,
    MEDIA_TYPE,
    PROTOCOL,
    Greeting,
    Page,
    Search,
    Status,
    StorageCheck,
    event_fields,
)
from hoofprint.eventstore.tables import MAX_INTEGER
from hoofprint.server.guard import MAX_BODY_BYTES
from hoofprint.server.routing import MAX_ANSWER_BYTES, Store, refuse_unknown_parameters
from hoofprint.server.writes import MAX_COMMANDS

_MAX_PAGE_BYTES = MAX_ANSWER_BYTES // 2

router = APIRouter(
    prefix=LOG_PATH, include_in_schema=False, dependencies=[Depends(refuse_unknown_parameters)]
)


_Version = Annotated[int, Query(ge=0, le=MAX_INTEGER)]


def _packed(value: object) -> Response:
    return Response(msgspec.msgpack.encode(value), media_type=MEDIA_TYPE)


# A reading process answers one request at a time, so `async` only spares these a thread.


@router.get("")
async def greet() -> Response:
    limits = MAX_COMMANDS, MAX_BODY_BYTES
    return _packed(
        Greeting(PROTOCOL, version_of("hoofprint"), RULES_VERSION, event_fields(), *limits)
    )


@router.get("/head")
async def get_head(store: Store) -> Response:
    return _packed(Status(store.head(), store.is_led(), store.archived_upto()))


@router.get("/seq")
async def get_seq(store: Store, instant: int) -> Response:
    return _packed(store.seq_at(instant))


@router.post("/rows")
async def search_rows(store: Store, request: Request) -> Response:
    """A POST, since a search can name more than a URL holds."""
    try:
        search = msgspec.json.decode(await request.body(), type=Search)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"this is not a search: {error!s:.200}") from None
    return _packed(read_page(store, search))


def read_page(store: EventStore, search: Search) -> Page:
    head, after = store.head().seq, min(max(search.after, 0), MAX_INTEGER)
    upto = head if search.upto is None else max(min(search.upto, head), -1)
    if search.reverse:
        low, high = max(after, upto - search.span), upto
    else:
        low, high = after, min(upto, after + search.span)
    found = store.rows(
        low, high, types=search.types, containing=search.containing, reverse=search.reverse
    )
    rows: list[Row] = []
    size = 0
    try:
        for row in found:
            rows.append(row if search.hashes else Row(*row[:5], b""))
            size += len(row.payload)
            if size >= _MAX_PAGE_BYTES and row.seq > 0:
                low, high = (row.seq - 1, high) if search.reverse else (low, row.seq)
                break
        rest = (after, low) if search.reverse else (high, upto)
        return Page(rows, upto, _past_any_gap(store, *rest, reverse=search.reverse))
    except DamagedLog as error:
        return Page(rows, upto, None, error.reason)


def _past_any_gap(
    store: EventStore, after: int, upto: int, *, reverse: bool
) -> tuple[int, int] | None:
    """In a damaged log, the next row may be billions of numbers away."""
    if after >= upto:
        return None
    edge = upto if reverse else after + 1
    if edge <= store.archived_upto() or store.row(edge):  # a search may need no archived file
        return after, upto
    if (nearest := next(store.rows(after, upto, reverse=reverse), None)) is None:
        return None
    return (after, nearest.seq) if reverse else (nearest.seq - 1, upto)


@router.get("/snapshots")
async def list_snapshots(store: Store, version: _Version) -> Response:
    return _packed(store.snapshot_seqs(version))


@router.get("/snapshots/{seq}")
async def get_snapshot(
    store: Store, seq: Annotated[int, Path(le=MAX_INTEGER)], version: _Version
) -> Response:
    """Empty if it is stale or damaged."""
    found = next(store.snapshots(version, seq), None)
    return _packed(found.data if found and found.seq == seq else b"")


@router.get("/checks/ids")
async def check_ids(store: Store) -> Response:
    return _packed(store.first_repeated_command() or 0)


@router.get("/checks/storage")
async def check_storage(store: Store) -> Response:
    return _packed(StorageCheck(store.storage_fault()))
