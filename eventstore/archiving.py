"""Moving events from the table into files. This imports pyarrow."""

from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import Connection, delete, insert, select, update

from hoofprint.eventstore.chain import EMPTY, Row, head_of, verify
from hoofprint.eventstore.errors import DamagedLog, StoreError
from hoofprint.eventstore.reading import LogReader
from hoofprint.eventstore.segment_files import read_segment, write_segment
from hoofprint.eventstore.segments import KEPT_TYPES, Segment
from hoofprint.eventstore.tables import archived_commands, events, segments


def write_out(log: LogReader, first: int, last: int, folder: Path) -> Segment:
    """Put these events in a file, and read them back. The log is not changed."""
    rows = list(log.rows(first - 1, last))
    if problem := _chain_problem(log, rows, first, last):
        raise DamagedLog(f"{problem}; run `hoofprint audit`", log.location)
    # With the hash in the name, two logs can share a folder, and a rerun finds its own file.
    path = folder / f"events-{first:012}-{last:012}-{rows[-1].hash.hex()[:16]}.parquet"
    write_segment(path, rows)
    if read_segment(path) != rows:
        raise StoreError("this file differs from the log, so its events stay there", str(path))
    return Segment(first, last, path)


def hand_over(connection: Connection, segment: Segment) -> None:
    """List the file and delete its rows, in the caller's transaction."""
    place = {"folder": str(segment.path.parent), "name": segment.path.name}
    connection.execute(insert(segments).values(last_seq=segment.last, **place))
    inside = events.c.seq.between(max(segment.first, 2), segment.last - 1)
    moved = inside & events.c.type.not_in(sorted(KEPT_TYPES))
    ids = select(events.c.command_id, events.c.seq).where(moved, events.c.command_id.is_not(None))
    connection.execute(insert(archived_commands).from_select(["command_id", "seq"], ids))
    connection.execute(delete(events).where(moved))


def check_copy(log: LogReader, segment: Segment, path: Path) -> None:
    rows = read_segment(path)
    if problem := _chain_problem(log, rows, segment.first, segment.last):
        raise StoreError(f"this is not the file that was archived: {problem}", str(path))


def remember_folder(connection: Connection, segment: Segment, folder: Path) -> None:
    listed = segments.c.last_seq == segment.last
    connection.execute(update(segments).where(listed).values(folder=str(folder)))


def _chain_problem(log: LogReader, rows: Sequence[Row], first: int, last: int) -> str | None:
    """Why the rows do not lead from the log's event before `first` to its event `last`."""
    before = log.row(first - 1) if first > 1 else None
    end = log.row(last)
    try:
        list(verify(rows, head_of(before) if before else EMPTY))
    except StoreError as error:
        return error.reason
    return None if rows and rows[-1] == end else f"event {last} is missing or differs"
