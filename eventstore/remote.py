"""The log of a running server. It has the reads of any store, so every question runs on it."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from hoofprint.domain.codec import UnreadableEvent, decode
from hoofprint.domain.events import RULES_VERSION, Event
from hoofprint.eventstore.chain import Head, Row, Values, is_text
from hoofprint.eventstore.client import Client, Refused
from hoofprint.eventstore.errors import DamagedLog, StoreError
from hoofprint.eventstore.protocol import (
    LOG_PATH,
    MAX_NEEDLES,
    MAX_SPAN,
    PROTOCOL,
    Greeting,
    Page,
    Search,
    Status,
    StorageCheck,
    event_fields,
)
from hoofprint.eventstore.segments import Segment
from hoofprint.eventstore.snapshots import Snapshot
from hoofprint.eventstore.store import EventStore
from hoofprint.eventstore.tables import clamp

_FIRST_SPAN = 2000  # many searches stop at their first event, so pages start small


class RemoteStore(EventStore):
    """Made by `open_store`. It only reads; commands go through `client`."""

    def __init__(self, url: str) -> None:
        self.location, self._write = url, False
        self.client = Client(url)
        try:
            self.greeting = self._greet()
        except BaseException:
            self.close()
            raise

    def _greet(self) -> Greeting:
        """A newer server's events would look like damage, and an audit would blame the log."""
        try:
            server = self.client.read(LOG_PATH, Greeting)
        except Refused as error:
            if error.code != "not_found":
                raise
            reason = "it does not share its log: it is an older hoofprint, or the path is wrong"
            raise StoreError(reason, self.location) from None
        known = event_fields()
        if (
            server.protocol > PROTOCOL
            or server.rules > RULES_VERSION
            or any({*sent} - {*known.get(kind, ())} for kind, sent in server.event_fields.items())
        ):
            reason = f"it runs a newer hoofprint ({server.version:.40}); upgrade to read its log"
            raise StoreError(reason, self.location)
        return server

    def close(self) -> None:
        self.client.close()

    def resign(self) -> None:
        """It never leads."""

    def head(self) -> Head:
        return self.client.read(f"{LOG_PATH}/head", Status).head

    def is_led(self) -> bool:
        return self.client.read(f"{LOG_PATH}/head", Status).led

    def archived_upto(self) -> int:
        return self.client.read(f"{LOG_PATH}/head", Status).archived_upto

    def seq_at(self, instant: int) -> int:
        return self.client.read(f"{LOG_PATH}/seq?instant={instant}", int)

    def row(self, seq: int) -> Row | None:
        return next((row for row in self.rows(seq - 1, seq) if row.seq == seq), None)

    def rows(
        self,
        after: int = 0,
        upto: int | None = None,
        *,
        types: Collection[str] | None = None,
        containing: Collection[str] = (),
        reverse: bool = False,
    ) -> Iterator[Row]:
        for page in self._search(after, upto, types, containing, reverse, hashes=True):
            yield from page.rows

    def pages(self, after: int, upto: int) -> Iterator[Sequence[Values]]:
        found = self._search(after, upto, None, (), False, hashes=True)
        return (page.rows for page in found if page.rows)

    def events(
        self,
        after: int = 0,
        upto: int | None = None,
        *,
        types: Collection[str] | None = None,
        containing: Collection[str] = (),
        reverse: bool = False,
    ) -> Iterator[Event]:
        after, gapless = max(after, 0), types is None and not containing
        unread: range | None = None
        for page in self._search(after, upto, types, containing, reverse, hashes=False):
            if unread is None:
                unread = range(page.upto, after, -1) if reverse else range(after + 1, page.upto + 1)
            for row in page.rows:
                if row.seq < 1:
                    continue
                if gapless and row.seq != unread[0]:
                    raise self._damaged(unread[0], "is missing")
                yield self._decoded(row)
                unread = unread[1:]
        if gapless and unread:
            raise self._damaged(unread[0], "is missing")

    def _decoded(self, row: Row) -> Event:
        try:
            event = decode(row.type, row.payload)
        except UnreadableEvent as error:
            raise self._damaged(row.seq, f"cannot be read: {error}") from None
        if event.seq != row.seq:
            raise self._damaged(row.seq, f"holds the payload of event {event.seq}")
        return event

    def _search(
        self,
        after: int,
        upto: int | None,
        types: Collection[str] | None,
        containing: Collection[str],
        reverse: bool,
        *,
        hashes: bool,
    ) -> Iterator[Page]:
        needles = list(filter(is_text, containing))
        if len(needles) > MAX_NEEDLES:
            raise StoreError(f"a server searches for at most {MAX_NEEDLES:,} names", self.location)
        kinds = None if types is None else list(filter(is_text, types))
        if containing and not needles:
            kinds = []  # no row holds what is not text
        end = None if upto is None else clamp(upto)
        search = Search(clamp(after), end, kinds, needles, reverse, _FIRST_SPAN, hashes)
        while True:
            yield (page := self.client.read(f"{LOG_PATH}/rows", Page, search))
            if page.damage:
                raise DamagedLog(page.damage, self.location)
            if page.rest is None:
                return
            span = min(4 * search.span, MAX_SPAN)
            search = replace(search, after=page.rest[0], upto=page.rest[1], span=span)

    def snapshots(self, version: int, upto: int | None = None) -> Iterator[Snapshot]:
        for seq in reversed(self.snapshot_seqs(version)):
            if upto is None or seq <= upto:
                path = f"{LOG_PATH}/snapshots/{seq}?version={version}"
                if data := self.client.read(path, bytes):
                    yield Snapshot(seq, data)

    def snapshot_seqs(self, version: int) -> list[int]:
        return self.client.read(f"{LOG_PATH}/snapshots?version={version}", list[int])

    def first_repeated_command(self) -> int | None:
        """On the server's word, as is `storage_fault`: no index can be seen from here."""
        check = self.client.read(f"{LOG_PATH}/checks/ids", int)
        return check or None

    def storage_fault(self) -> str | None:
        return self.client.read(f"{LOG_PATH}/checks/storage", StorageCheck).fault

    def _appending(self) -> NoReturn:
        raise StoreError("the log was opened for reading only", self.location)

    def segments(self) -> list[Segment]:
        raise StoreError("only the server itself sees the archive's files", self.location)

    def find_commands(self, ids: Collection[str]) -> dict[str, int]:
        raise StoreError("only the server itself looks up the ids of commands", self.location)

    def backup(self, path: str | Path) -> None:
        raise StoreError("a backup needs the database itself; use `export`", self.location)
