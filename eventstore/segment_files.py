"""A run of rows as one Parquet file, with the columns of `events`. This imports pyarrow."""

from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path
from typing import Any

from hoofprint.eventstore.chain import Row, as_row
from hoofprint.eventstore.errors import DamagedLog, StoreError
from hoofprint.eventstore.files import draft_of, file_errors, publish

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise StoreError("an archive needs an extra package: pip install pyarrow") from None

_TYPES = [pa.int64(), pa.int64(), pa.string(), pa.string(), pa.string(), pa.binary()]
_SCHEMA = pa.schema(list(zip(Row._fields, _TYPES, strict=True)))


def write_segment(path: Path, rows: Sequence[Row]) -> None:
    """The file appears whole, read-only and durable. One of that name is left as it is."""
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema=_SCHEMA)
    with file_errors(str(path)), draft_of(path) as draft:
        with draft.open("wb") as file:
            pq.write_table(
                table,
                file,
                compression="zstd",
                compression_level=9,
                use_dictionary=["type"],
                write_statistics=["seq", "at", "type"],
                write_page_checksum=True,
            )
        draft.chmod(draft.stat().st_mode & 0o444)
        publish(draft, path)


def read_segment(path: Path) -> list[Row]:
    """Every row, by `seq`. The file is read whole, so its statistics decide no answer."""
    with file_errors(str(path)):
        data = pa.BufferReader(path.read_bytes())
    try:
        table = pq.ParquetFile(data, page_checksum_verification=True).read(use_threads=False)
        columns = [_values(table[name], raw=name == "payload") for name in Row._fields]
    except (pa.ArrowException, OSError, KeyError, ValueError):
        raise DamagedLog(f"the archived file {path} is damaged") from None
    return sorted(map(as_row, zip(*columns, strict=True)), key=itemgetter(0))


def _values(column: Any, *, raw: bool) -> list[Any]:
    chunks = column.chunks
    if raw and column.type == pa.string():
        chunks = [chunk.view(pa.binary()) for chunk in chunks]
    return [value for chunk in chunks for value in chunk.to_pylist()]
