"""Reading a log, a page at a time, so that no read holds a lock or a connection for long."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    bindparam,
    case,
    cast,
    func,
    select,
    true,
)

from hoofprint.domain.codec import UnreadableEvent, decode
from hoofprint.domain.events import Event
from hoofprint.eventstore.chain import EMPTY, Head, Row, head_of, is_text
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog
from hoofprint.eventstore.tables import MAX_INTEGER, clamp, commands, events

_PAGE = 2000
_IDS_PER_QUERY = 900


class LogReader:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.location = database.location
        """Safe to print: it holds no password."""
        seq, payload = database.seq, database.payload
        self._in_range = seq.between(bindparam("low"), bindparam("high"))
        self._rows = select(
            seq, events.c.at, events.c.type, events.c.command_id, payload, events.c.hash
        )
        self._newest = self._rows.where(seq <= MAX_INTEGER).order_by(seq.desc()).limit(1)

    def head(self) -> Head:
        return self._database.read(self._head)

    def _head(self, connection: Connection) -> Head:
        newest = connection.execute(self._newest).first()
        return head_of(_as_row(newest)) if newest else EMPTY

    def row(self, seq: int) -> Row | None:
        found = self._database.fetch(self._rows.where(self._database.seq == clamp(seq)))
        return _as_row(found[0]) if found else None

    def seq_at(self, instant: int) -> int:
        """The last event at or before `instant`; 0 if there is none."""
        seq = self._database.seq
        probe = select(seq, events.c.at).where(self._in_range).order_by(seq).limit(1)

        def bisect(connection: Connection) -> int:
            found, low, high = 0, 1, self._head(connection).seq
            while low <= high:
                middle = (low + high) // 2
                event = connection.execute(probe, {"low": middle, "high": high}).first()
                if event and _integer(event[1]) <= instant:
                    found = int(event[0])
                    low = found + 1
                else:
                    high = middle - 1
            return found

        return self._database.read(bisect)

    def find_commands(self, ids: Collection[str]) -> dict[str, int]:
        """For each of these ids that is in the log, the `seq` of its command."""
        wanted = list(filter(is_text, ids))
        found: dict[str, int] = {}
        for start in range(0, len(wanted), _IDS_PER_QUERY):
            known = commands.c.command_id.in_(wanted[start : start + _IDS_PER_QUERY])
            found.update(
                self._database.fetch(select(commands.c.command_id, commands.c.seq).where(known))
            )
        return found

    def first_repeated_command(self) -> int | None:
        """The first event whose id an earlier one has, which takes dropping the unique index."""
        seq, command_id = cast(commands.c.seq, BigInteger), commands.c.command_id
        repeated = select(command_id).where(command_id.is_not(None)).group_by(command_id)
        nth = func.row_number().over(partition_by=command_id, order_by=seq).label("nth")
        uses = select(seq.label("seq"), nth).where(
            command_id.in_(repeated.having(func.count() > 1))
        )
        found = uses.subquery()
        first: int | None = self._database.fetch(
            select(func.min(found.c.seq)).where(found.c.nth > 1)
        )[0][0]
        return first

    def storage_fault(self) -> str | None:
        """Why a query might see other rows than `rows` gives, if it might. It reads all of them."""
        try:
            return self._database.storage_fault()
        except DamagedLog as error:
            return error.reason

    def rows(
        self,
        after: int = 0,
        upto: int | None = None,
        *,
        types: Collection[str] | None = None,
        containing: Collection[str] = (),
        reverse: bool = False,
    ) -> Iterator[Row]:
        """The rows with `after < seq <= upto` as they are stored, however damaged.

        `containing` keeps those whose payload holds one of its strings. A value of the wrong
        type is replaced by one of the right type that no true event has.
        """
        query = self._rows.where(*self._filters(types, containing))
        for page in self._pages(query, self._span(after, upto), reverse):
            yield from map(_as_row, page)

    def events(
        self,
        after: int = 0,
        upto: int | None = None,
        *,
        types: Collection[str] | None = None,
        containing: Collection[str] = (),
        reverse: bool = False,
    ) -> Iterator[Event]:
        """As `rows`, but decoded. Raises `DamagedLog` at a bad event or, unfiltered, at a gap."""
        filters = self._filters(types, containing)
        query = select(self._database.seq, events.c.type, self._database.payload).where(*filters)
        low, high = self._span(after, upto)
        low = max(low, 1)
        expected, end, step = (high, low - 1, -1) if reverse else (low, high + 1, 1)
        gapless = not filters and low <= high
        for page in self._pages(query, (low, high), reverse):
            for seq, kind, payload in page:
                if seq != expected and gapless:
                    raise self._damaged(expected, "is missing")
                try:
                    event = decode(kind, payload)
                except UnreadableEvent as error:
                    raise self._damaged(seq, f"cannot be read: {error}") from None
                if event.seq != seq:
                    raise self._damaged(seq, f"holds the payload of event {event.seq}")
                yield event
                expected += step
        if expected != end and gapless:
            raise self._damaged(expected, "is missing")

    def _damaged(self, seq: int, what: str) -> DamagedLog:
        return DamagedLog(f"event {seq} {what}", self.location)

    def _filters(
        self, types: Collection[str] | None, containing: Collection[str]
    ) -> list[ColumnElement[bool]]:
        filters: list[ColumnElement[bool]] = []
        if types is not None:
            # Inside a CASE, no index of `type` can decide which rows are seen.
            wanted = events.c.type.in_(list(filter(is_text, types)))
            filters.append(case((wanted, true()), else_=~true()))
        if containing:
            # A CASE, since SQLite refuses a long chain of ORs.
            tests = [(self._database.contains(s), true()) for s in filter(is_text, containing)]
            filters.append(case(*tests, else_=~true()) if tests else ~true())
        return filters

    def _span(self, after: int, upto: int | None) -> tuple[int, int]:
        """The first and last `seq` to read. What is appended later is left for the next read."""
        last = self.head().seq
        # An audit from the start must also see rows smuggled in below 1.
        low = clamp(after + 1) if after > 0 else -MAX_INTEGER - 1
        return low, last if upto is None else min(clamp(upto), last)

    def _pages(
        self, query: "Select[*tuple[Any, ...]]", span: tuple[int, int], reverse: bool
    ) -> Iterator[Sequence[Any]]:
        seq = self._database.seq
        query = query.where(self._in_range).order_by(seq.desc() if reverse else seq)
        nearest = select(func.max(seq) if reverse else func.min(seq)).where(self._in_range)
        low, high = span

        def next_page(connection: Connection) -> tuple[int, int, Sequence[Any]]:
            # Starting at a row that exists crosses a gap of any size in one step.
            edge = connection.scalar(nearest, {"low": low, "high": high})
            if edge is None:
                return low, high, ()
            if reverse:
                first, last = max(low, int(edge) - _PAGE + 1), high
            else:
                first, last = low, min(high, int(edge) + _PAGE - 1)
            with connection.execute(query, {"low": first, "high": last}) as result:
                return first, last, result.cursor.fetchall()  # the driver's own tuples

        while low <= high:
            first, last, page = self._database.read(next_page)
            yield page
            low, high = (low, first - 1) if reverse else (last + 1, high)


def _integer(value: object) -> int:
    return value if type(value) is int else -1


def _as_row(values: Sequence[Any]) -> Row:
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
