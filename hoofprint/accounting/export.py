"""The table of allocations as Parquet or CSV."""

import io
import pickle
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from tempfile import TemporaryFile
from typing import BinaryIO

from hoofprint.accounting.allocations import TYPES, Allocation, list_allocations
from hoofprint.accounting.answers import AllocationsExported
from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.time import to_datetime
from hoofprint.eventstore import EventStore
from hoofprint.output.documents import datetime_or_none, in_seconds
from hoofprint.output.tables import print_csv
from hoofprint.output.units import in_type_order
from hoofprint.projections.state import INITIAL
from hoofprint.query.moments import find_present
from hoofprint.query.provenance import provenance

_TIMES = ("asked", "started", "ended")
_COLUMNS = (
    *("key", "app", "user", "queue", "node", *_TIMES),
    *("ended_by", "result", "seconds", "partition"),
)
_ROWS_PER_GROUP = 20_000

Groups = Iterable[Sequence[list[object]]]


def export_allocations(
    store: EventStore, target: BinaryIO, name: str, *, parquet: bool
) -> AllocationsExported:
    present = find_present(store)
    found = list_allocations(store.events(0, present.seq, types=TYPES))
    # The header needs every resource type, so the rows wait on disk until all are known.
    with TemporaryFile() as spool:
        sizes: list[int] = []
        seen: set[str] = set()
        while group := list(islice(found, _ROWS_PER_GROUP)):
            seen.update(*(row.resources for row in group))
            sizes.append(len(group))
            pickle.dump(group, spool)
        spool.seek(0)
        kinds = in_type_order(seen)
        groups = ([_cells(row, kinds, present.at) for row in pickle.load(spool)] for _ in sizes)
        (_write_parquet if parquet else _write_csv)(list(_headers(kinds)), groups, target)
    return AllocationsExported(
        file=name,
        rows=sum(sizes),
        seq=present.seq,
        counted_to=to_datetime(present.at),
        ending=present.ending,
        provenance=provenance(store, INITIAL, 0, present.seq),
    )


def _headers(kinds: list[str]) -> Iterator[str]:
    """SQL ignores letter case, and a type may be named like another column."""
    yield from _COLUMNS
    taken = set(_COLUMNS)
    for name in kinds:
        while name.lower() in taken:
            name = f"resource_{name}"
        taken.add(name.lower())
        yield name


def _cells(row: Allocation, kinds: list[str], now: int) -> list[object]:
    return [
        *(row.key, row.app, row.user, row.queue, row.node),
        *map(datetime_or_none, (row.asked, row.started, row.ended)),
        *(row.ended_by, row.result),
        in_seconds((now if row.ended is None else row.ended) - row.started),
        row.partition,
        *(row.resources.get(kind, 0) for kind in kinds),
    ]


def _write_csv(headers: list[str], groups: Groups, target: BinaryIO) -> None:
    def spelled(cell: object) -> object:
        return f"{cell:%Y-%m-%dT%H:%M:%S.%fZ}" if isinstance(cell, datetime) else cell

    # Readers guess a column's type from its first rows, so `seconds` never looks whole.
    seconds = headers.index("seconds")
    rows = (
        [*map(spelled, row[:seconds]), f"{row[seconds]:.6f}", *row[seconds + 1 :]]
        for group in groups
        for row in group
    )
    text = io.TextIOWrapper(target, "utf-8", newline="")
    print_csv(headers, rows, text)
    text.detach()


def _write_parquet(headers: list[str], groups: Groups, target: BinaryIO) -> None:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise HoofprintError("Parquet needs an extra package: pip install pyarrow") from None

    types = dict.fromkeys(_COLUMNS, pa.string()) | dict.fromkeys(_TIMES, pa.timestamp("us", "UTC"))
    types["seconds"] = pa.decimal128(18, 6)
    schema = pa.schema([(name, types.get(name, pa.int64())) for name in headers])
    with pq.ParquetWriter(target, schema, compression="zstd") as writer:
        for group in groups:
            writer.write_table(pa.table(list(zip(*group, strict=True)), schema=schema))
