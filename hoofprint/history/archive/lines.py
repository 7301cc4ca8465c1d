"""A log as JSON Lines. The payload is a string, so that no tool can respell what was hashed."""

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from functools import partial
from typing import BinaryIO

import msgspec

from domain.errors import InputError
from eventstore import Row
from hoofprint.history.envelopes import HEX_HASH, read_envelope

MAX_LINE_BYTES = 128 * 2**20  # room for the largest configuration with its resolved settings

_OTHER_FORMATS = {
    (BOM_UTF16_LE, BOM_UTF16_BE): "the file is UTF-16; save it as UTF-8",
    (b"\x1f\x8b",): "the file is compressed; use `gunzip -c FILE | hoofprint import -`",
    (b"PAR1",): "Parquet is for analysis; export JSON Lines to move a log",
    (
        b"SQLite format",
    ): "this is a database; use `hoofprint export --db FILE | hoofprint import -`",
    (b"[",): "expected one whole JSON object a line, not an array",
}


class _Line(msgspec.Struct, gc=False):
    seq: int
    hash: str
    payload: str


def write_lines(rows: Iterable[Row], file: BinaryIO) -> None:
    encode = msgspec.json.Encoder().encode
    for row in rows:
        file.write(encode(_Line(row.seq, row.hash.hex(), row.payload.decode())) + b"\n")


class LineReader:
    """Gives rows. `place` is the file and line of the latest."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._name = str(getattr(file, "name", "<stdin>"))
        self._number = 0
        self.bytes_read = 0

    @property
    def place(self) -> str:
        return f"{self._name}:{self._number}" if self._number else self._name

    def __iter__(self) -> Iterator[Row]:
        decode = msgspec.json.Decoder(_Line).decode
        read = partial(self._file.readline, MAX_LINE_BYTES + 1)
        for number, raw in enumerate(iter(read, b""), 1):
            self.bytes_read += len(raw)
            if not (text := raw.removeprefix(BOM_UTF8).strip()) and len(raw) <= MAX_LINE_BYTES:
                continue
            self._number = number
            if len(raw) > MAX_LINE_BYTES:
                raise InputError(f"the line is longer than {MAX_LINE_BYTES >> 20} MiB")
            try:
                line = decode(text)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise InputError(_explain(text, error)) from None
            yield _as_row(line)


def _as_row(line: _Line) -> Row:
    if not HEX_HASH.fullmatch(line.hash):
        raise InputError("`hash` is not 64 hexadecimal digits")
    payload = line.payload.encode()
    said = read_envelope(payload)
    if said.seq != line.seq:
        raise InputError(f"event {line.seq} holds the payload of event {said.seq}")
    return Row(line.seq, said.at, said.type, said.id, payload, bytes.fromhex(line.hash))


def _explain(text: bytes, error: Exception) -> str:
    for starts, hint in _OTHER_FORMATS.items():
        if text.startswith(starts):
            return hint
    if text == b"{":
        return "expected one whole JSON object a line, not an indented one"
    if b"}\r{" in text:
        return "the lines end in a lone CR; save the file with LF or CRLF"
    start = text[:30].decode(errors="replace")
    return f"{error}; {start!r}... is not a line that `hoofprint export` writes"
