"""Finding and reading the events that were moved into files. See docs/archive.md.

A segment is the run of events in one file. Its last event stays in the table too, as do event 1
and the configurations, so that a question about the present opens no file.
"""

import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, Table, func, select

from hoofprint.eventstore.chain import Row, as_row
from hoofprint.eventstore.database import Database
from hoofprint.eventstore.errors import DamagedLog
from hoofprint.eventstore.tables import (
    MAX_INTEGER,
    alembic_version,
    archived_commands,
    events,
    segments,
)

KEPT_TYPES = frozenset({"configured"})
FOLDER_VARIABLE = "HOOFPRINT_ARCHIVE"

_IDS_PER_QUERY = 900
_REVISIONS_WITHOUT_ARCHIVE = "0001", "0002"
_REVISION = select(alembic_version.c.version_num)
_UPTO = select(func.max(segments.c.last_seq + 0))  # no index matches a sum
_SEQ = itemgetter(0)


class Segment(NamedTuple):
    first: int
    last: int
    path: Path  # where the log remembers it

    @property
    def low(self) -> int:
        """An audit must also see rows smuggled in below 1."""
        return self.first if self.first > 1 else -MAX_INTEGER - 1

    def keeps(self, row: Row) -> bool:
        return row.seq in (1, self.last) or row.type in KEPT_TYPES


class Archive:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._has_tables = False
        self._segments: list[Segment] = []
        self._read_file = lru_cache(2)(_read_file)

    def exists(self, connection: Connection) -> bool:
        """Whether the schema has its tables. A writer may add them while a reader has it open."""
        if not self._has_tables:
            self._has_tables = connection.scalar(_REVISION) not in _REVISIONS_WITHOUT_ARCHIVE
        return self._has_tables

    def upto(self, connection: Connection) -> int:
        """The last archived event, or 0. Asked after a query, it covers all that the query lost."""
        return int(connection.scalar(_UPTO) or 0) if self.exists(connection) else 0

    def segments(self) -> list[Segment]:
        """Oldest first. Each starts where the one before it ends."""
        found, first = [], 1
        if self._database.read(self.exists):
            listed = self._database.fetch(select(segments))
            if any(type(last) is not int for last, *_ in listed):
                raise DamagedLog("the table `segments` is damaged", self._database.location)
            for last, folder, name in sorted(listed, key=_SEQ):
                found.append(Segment(first, last, Path(str(folder), str(name))))
                first = last + 1
        self._segments = found
        return found

    def segment_of(self, seq: int) -> Segment:
        known = self._segments
        if not known or known[-1].last < seq:
            known = self.segments()
        if not known or known[-1].last < seq:
            raise DamagedLog("the table `segments` is damaged", self._database.location)
        return known[bisect_left(known, seq, key=itemgetter(1))]

    def in_file(self, segment: Segment) -> list[Row]:
        path = _find(segment) or _find(segment := self._listed_again(segment))
        if path is None:
            raise DamagedLog(
                f"events {segment.first} to {segment.last} are in {segment.path}, which is "
                f"missing; if its folder has moved, run `hoofprint archive --into FOLDER` or set "
                f"{FOLDER_VARIABLE}",
                self._database.location,
            )
        status = path.stat()
        return self._read_file(path, (status.st_ino, status.st_size, status.st_ctime_ns))

    def _listed_again(self, segment: Segment) -> Segment:
        return next((now for now in self.segments() if now.last == segment.last), segment)

    def in_table(self, low: int, high: int) -> list[Row]:
        seq, columns = self._database.seq, events.c
        query = select(
            seq, columns.at, columns.type, columns.command_id, self._database.payload, columns.hash
        )
        found = self._database.fetch(query.where(seq.between(low, high)).order_by(seq))
        return list(map(as_row, found))

    def rows(self, segment: Segment, low: int, high: int) -> list[Row]:
        """The segment's rows from `low` to `high`.

        Where the table's copy of one differs from the file's, both are given, so that an audit
        fails at that event.
        """
        low, high = max(low, segment.low), min(high, segment.last)
        kept = self.in_table(low, high)
        if kept and max(low, 1) == high:
            return kept
        rows = _between(self.in_file(segment), low, high)
        odd = [
            row
            for row in kept
            if row.seq < 1 or _between(rows, row.seq, row.seq) not in ([row], [])
        ]
        return sorted(rows + odd, key=_SEQ) if odd else rows

    def find_commands(self, connection: Connection, ids: Sequence[str]) -> list[tuple[str, int]]:
        return (
            find_ids(connection, archived_commands, ids) if ids and self.exists(connection) else []
        )

    def faults(self) -> Iterator[str]:
        """Where the tables' copies of archived events and ids differ from the files."""
        if not self._database.read(self.exists):
            return
        totals = select(func.count(), _UPTO.scalar_subquery()).select_from(archived_commands)
        checked = confirmed = 0
        while True:  # until it has caught up with an archiver
            listed, upto = self._database.fetch(totals)[0]
            if checked >= (upto or 0):
                break
            while checked < upto:
                segment = self.segment_of(checked + 1)
                rows = self.in_file(segment)
                yield from self._copy_faults(segment, rows)
                uses = {
                    (row.command_id, row.seq)
                    for row in rows
                    if row.command_id is not None and not segment.keeps(row)
                }
                ids = {id_ for id_, _ in uses}
                found = self._database.read(partial(self.find_commands, ids=list(ids)))
                # An id that comes twice is listed once. The audit names its second event.
                if ids != {id_ for id_, _ in found}:
                    yield f"the table `archived_commands` lacks ids that are in {segment.path}"
                checked, confirmed = segment.last, confirmed + len(uses.intersection(found))
        if listed != confirmed:
            yield "the table `archived_commands` lists commands that are in no archived file"

    def _copy_faults(self, segment: Segment, rows: list[Row]) -> Iterator[str]:
        if list(map(_SEQ, rows)) != list(range(segment.first, segment.last + 1)):
            yield f"{segment.path} does not hold just events {segment.first} to {segment.last}"
        if self.in_table(segment.low, segment.last) != list(filter(segment.keeps, rows)):
            yield f"the table's copies of events in {segment.path} differ from the file"


def find_ids(connection: Connection, table: Table, ids: Sequence[str]) -> list[tuple[str, int]]:
    found: list[tuple[str, int]] = []
    for start in range(0, len(ids), _IDS_PER_QUERY):
        wanted = table.c.command_id.in_(ids[start : start + _IDS_PER_QUERY])
        query = select(table.c.command_id, table.c.seq).where(wanted)
        # As in `as_row`, a damaged number becomes one that no event has.
        found += ((id_, seq if type(seq) is int else -1) for id_, seq in connection.execute(query))
    return found


def _find(segment: Segment) -> Path | None:
    named = Path(os.environ.get(FOLDER_VARIABLE) or segment.path.parent, segment.path.name)
    return next((path for path in (named, segment.path) if os.access(path, os.F_OK)), None)


def _read_file(path: Path, _identity: object) -> list[Row]:
    from hoofprint.eventstore.segment_files import read_segment

    return read_segment(path)


def _between(rows: list[Row], low: int, high: int) -> list[Row]:
    return rows[bisect_left(rows, low, key=_SEQ) : bisect_right(rows, high, key=_SEQ)]
