"""Reading a log, a page at a time, so that no read holds a lock or a connection for long."""

from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from operator import attrgetter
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
from hoofprint.eventstore.chain import (
    EMPTY,
    GENESIS,
    Head,
    Row,
    Values,
    as_row,
    head_of,
    is_text,
    well_typed,
)
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog
from hoofprint.eventstore.segments import KEPT_TYPES, Archive, Segment, find_ids
from hoofprint.eventstore.tables import MAX_INTEGER, clamp, commands, events

_FIRST_PAGE, _LARGEST_PAGE = 1000, 4000  # many reads stop early, and a long one wants few queries


class LogReader:
    """Every method reads through the archive, even while events are being moved there."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._archive = Archive(database)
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
        return head_of(as_row(newest)) if newest else EMPTY

    def row(self, seq: int) -> Row | None:
        found = self._database.fetch(self._rows.where(self._database.seq == clamp(seq)))
        if not found and 0 < seq <= self.archived_upto():
            found = self._archive.rows(self._archive.segment_of(seq), seq, seq)
        return as_row(found[0]) if found else None

    def hash_at(self, seq: int) -> bytes:
        """The chain's hash as it is stored; empty if the event is missing."""
        if not seq:
            return GENESIS
        row = self.row(seq)
        return row.hash if row else b""

    def archived_upto(self) -> int:
        """The last event that has been moved into a file; 0 if there is none."""
        return self._database.read(self._archive.upto)

    def segments(self) -> list[Segment]:
        """The archive's files, oldest first."""
        return self._archive.segments()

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

        found = self._database.read(bisect)
        if 0 < found < self.archived_upto():
            # The table has each segment's last event, so no later segment starts early enough.
            segment = self._archive.segment_of(found + 1)
            rows = self._archive.rows(segment, found + 1, segment.last)
            if earlier := bisect_right(rows, instant, key=attrgetter("at")):
                return rows[earlier - 1].seq
        return found

    def find_commands(self, ids: Collection[str]) -> dict[str, int]:
        """For each of these ids that is in the log, the `seq` of its command."""
        return dict(self._uses(list(filter(is_text, ids))))

    def _uses(self, ids: list[str]) -> list[tuple[str, int]]:
        def look_up(connection: Connection) -> list[tuple[str, int]]:
            # In this order, an id that is archived meanwhile is not missed.
            recent = find_ids(connection, commands, ids)
            return recent + self._archive.find_commands(connection, ids)

        return self._database.read(look_up) if ids else []

    def first_repeated_command(self) -> int | None:
        """The first event whose id an earlier one has, which takes dropping the unique index."""
        repeats = [self._first_repeat_in_table()]
        with suppress(DamagedLog):  # reading the rows tells of that, at the right event
            for segment in self.segments():
                repeats += self._repeats_of(segment)
        return min(filter(None, repeats), default=None)

    def _repeats_of(self, segment: Segment) -> Iterator[int]:
        rows = self._archive.in_file(segment)
        uses = {(r.command_id, r.seq) for r in rows if r.command_id is not None}
        uses.update(self._uses([id_ for id_, _ in uses if is_text(id_)]))
        for (earlier, _), (id_, seq) in pairwise(sorted(uses)):
            if id_ == earlier:
                yield seq

    def _first_repeat_in_table(self) -> int | None:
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
            return self._database.storage_fault() or next(self._archive.faults(), None)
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
        for page in self._pages(self._rows, self._span(after, upto), reverse, types, containing):
            yield from map(as_row, page)

    def pages(self, after: int, upto: int) -> Iterator[Sequence[Values]]:
        """As `rows`, but many at a time and as plain tuples, which is quicker. None is empty."""
        pages = self._pages(self._rows, self._span(after, upto), False, None, ())
        return map(well_typed, filter(None, pages))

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
        query = select(self._database.seq, events.c.type, self._database.payload)
        low, high = self._span(after, upto)
        low = max(low, 1)
        expected, end, step = (high, low - 1, -1) if reverse else (low, high + 1, 1)
        gapless = types is None and not containing and low <= high
        for page in self._pages(query, (low, high), reverse, types, containing):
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
        self,
        query: "Select[*tuple[Any, ...]]",
        span: tuple[int, int],
        reverse: bool,
        types: Collection[str] | None,
        containing: Collection[str],
    ) -> Iterator[Sequence[Any]]:
        """`query` selects whole rows, or `seq`, `type` and `payload`."""
        seq = self._database.seq
        whole = query is self._rows
        query = query.where(*self._filters(types, containing))
        needs_files = types is None or not KEPT_TYPES.issuperset(types)
        query = query.where(self._in_range).order_by(seq.desc() if reverse else seq)
        nearest = select(func.max(seq) if reverse else func.min(seq)).where(self._in_range)
        low, high = span
        size = _FIRST_PAGE

        def next_page(connection: Connection) -> tuple[int, int, Sequence[Any]]:
            # Starting at a row that exists crosses a gap of any size in one step.
            edge = connection.scalar(nearest, {"low": low, "high": high})
            if edge is None:
                return low, high, ()
            if reverse:
                first, last = max(low, int(edge) - size + 1), high
            else:
                first, last = low, min(high, int(edge) + size - 1)
            with connection.execute(query, {"low": first, "high": last}) as result:
                return first, last, result.cursor.fetchall()  # the driver's own tuples

        def checked_page(connection: Connection) -> tuple[int, int, Sequence[Any], int]:
            return *next_page(connection), self._archive.upto(connection) if needs_files else 0

        archived = 0
        while low <= high:
            if archived and (edge := high if reverse else low) <= archived:
                segment = self._archive.segment_of(edge)
                first, last = segment.low, segment.last
                rows = _matching(self._archive.rows(segment, low, high), types, containing)
                page: Sequence[Any] = rows if whole else [(r[0], r[2], r[4]) for r in rows]
                yield page[::-1] if reverse else page
            else:
                first, last, page, archived = self._database.read(checked_page)
                size = min(2 * size, _LARGEST_PAGE)
                if archived and first <= archived:
                    # The table may have lost these rows, if only a moment ago.
                    if not reverse or last <= archived:
                        continue
                    first, page = archived + 1, [row for row in page if row[0] > archived]
                yield page
            low, high = (low, first - 1) if reverse else (last + 1, high)


def _matching(
    rows: list[Row], types: Collection[str] | None, containing: Collection[str]
) -> list[Row]:
    """As `LogReader._filters` does in the database."""
    if types is not None:
        wanted = set(types)
        rows = [row for row in rows if row.type in wanted]
    if containing:
        texts = [text.encode() for text in filter(is_text, containing)]
        rows = [row for row in rows if any(map(row.payload.__contains__, texts))]
    return rows


def _integer(value: object) -> int:
    return value if type(value) is int else -1
