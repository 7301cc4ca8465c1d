"""What a server and a `RemoteStore` send each other. See docs/server.md.

Requests are JSON. Answers are MessagePack, which carries the stored bytes as they are.
"""

from typing import Annotated

from msgspec import Meta, Struct

from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.eventstore.chain import Head, Row

PROTOCOL = 1
"""Raised only by a change that an older client would misread."""

LOG_PATH = "/v1/log"
MEDIA_TYPE = "application/msgpack"
MAX_SPAN = 128_000  # events that one request may search
MAX_NEEDLES = 10_000


class Greeting(Struct, frozen=True):
    protocol: int
    version: str  # of hoofprint
    rules: int
    event_fields: dict[str, list[str]]
    max_commands: int  # in one request
    max_bytes: int


class Status(Struct, frozen=True):
    head: Head
    led: bool
    archived_upto: int


class Search(Struct, frozen=True, forbid_unknown_fields=True):
    """The arguments of `EventStore.rows`, and how many events to look at."""

    after: int
    upto: int | None
    types: Annotated[list[str], Meta(max_length=MAX_NEEDLES)] | None
    containing: Annotated[list[str], Meta(max_length=MAX_NEEDLES)]
    reverse: bool
    span: Annotated[int, Meta(ge=1, le=MAX_SPAN)]
    hashes: bool  # they do not compress, and a replay does without


class Page(Struct, frozen=True):
    rows: list[Row]
    upto: int  # where the search ends, which is never past the head
    rest: tuple[int, int] | None  # the `after` and `upto` that are left to search
    damage: str | None = None  # why no more can be read


class StorageCheck(Struct, frozen=True):
    fault: str | None


def event_fields() -> dict[str, list[str]]:
    return {name: list(kind.__struct_fields__) for name, kind in EVENT_TYPES.items()}
