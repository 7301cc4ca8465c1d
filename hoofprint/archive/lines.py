"""A log as JSON Lines. The payload is a string, so that no tool can respell what was hashed."""

from collections.abc import Iterable
from typing import BinaryIO

import msgspec

from hoofprint.audit.envelopes import HEX_HASH, read_envelope
from hoofprint.domain.errors import InputError
from hoofprint.domain.json_size import limit_values
from hoofprint.eventstore import Row
from hoofprint.files.json_lines import hint_for

# Room for the largest configuration with its resolved settings.
MAX_LINE_BYTES = 128 * 2**20
MAX_VALUES = 4_000_000

_OTHER_FORMATS = {
    b"PAR1": "Parquet is for analysis; export JSON Lines to move a log",
    b"SQLite format": "this is a database; use `hoofprint export --db FILE | hoofprint import -`",
}


class _Line(msgspec.Struct, gc=False):
    seq: int
    hash: str
    payload: str


_decode = msgspec.json.Decoder(_Line).decode


def write_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    encode = msgspec.json.Encoder().encode
    for row in rows:
        file.write(encode(_Line(row.seq, row.hash.hex(), row.payload.decode())) + b"\n")


def read_row(text: bytes) -> Row:
    try:
        line = _decode(text)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(_explain(text, error)) from None
    if not HEX_HASH.fullmatch(line.hash):
        raise InputError("`hash` is not 64 hexadecimal digits")
    payload = line.payload.encode()
    limit_values(payload, MAX_VALUES)
    said = read_envelope(payload)
    if said.seq != line.seq:
        raise InputError(f"event {line.seq} holds the payload of event {said.seq}")
    return Row(line.seq, said.at, said.type, said.id, payload, bytes.fromhex(line.hash))


def _explain(text: bytes, error: Exception) -> str:
    for magic, hint in _OTHER_FORMATS.items():
        if text.startswith(magic):
            return hint
    start = text[:30].decode(errors="replace")
    return hint_for(text) or f"{error}; {start!r}... is not a line that `hoofprint export` writes"
