"""A log as one Parquet table, with a typed column for each field that many events share."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, BinaryIO

from hoofprint.domain.codec import decode
from hoofprint.domain.errors import HoofprintError
from hoofprint.eventstore import Row

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise HoofprintError("Parquet needs an extra package: pip install pyarrow") from None

_ROWS_PER_GROUP = 20_000
_TEXTS = ("actor", "id", "partition", "queue", "app", "user", "group", "key", "node")

SCHEMA = pa.schema(
    [
        ("seq", pa.int64()),
        ("at", pa.timestamp("us", "UTC")),
        ("type", pa.string()),
        ("cause", pa.int64()),
        ("last", pa.bool_()),
        *((name, pa.string()) for name in (*_TEXTS, "state", "reason")),
        ("placeholder", pa.bool_()),
        ("vcore", pa.int64()),
        ("memory", pa.int64()),
        ("resources", pa.map_(pa.string(), pa.int64())),
        ("payload", pa.string()),
        ("hash", pa.string()),
    ]
)
_COLUMNS = SCHEMA.names


def write_parquet(rows: Iterable[Row], file: BinaryIO) -> None:
    records = map(_record, rows)
    with pq.ParquetWriter(file, SCHEMA, compression="zstd") as writer:
        while group := list(islice(records, _ROWS_PER_GROUP)):
            try:
                table = pa.Table.from_pylist(group, SCHEMA)
            except (OverflowError, pa.ArrowInvalid):
                span = f"{group[0]['seq']} to {group[-1]['seq']}"
                raise HoofprintError(f"one of the events {span} holds too large a number") from None
            writer.write_table(table)


def _record(row: Row) -> dict[str, Any]:
    event = decode(row.type, row.payload)
    fields = {name: getattr(event, name, None) for name in _COLUMNS}
    amounts = fields.get("resources") or {}
    return fields | {
        "vcore": amounts.get("vcore"),
        "memory": amounts.get("memory"),
        "payload": row.payload,
        "hash": row.hash.hex(),
    }
