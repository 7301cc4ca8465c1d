"""Files of one JSON object a line: commands and exports."""

import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from gzip import BadGzipFile, GzipFile
from io import BufferedReader, RawIOBase
from typing import BinaryIO, cast

from hoofprint.domain.errors import InputError

_HINTS = (
    (rb"^\xff\xfe|^\xfe\xff", "the file is UTF-16; save it as UTF-8"),
    (rb"^\x1f\x8b", "the file is compressed; pipe it in with `gunzip -c FILE`, and name - here"),
    (rb"^\[|^\{$", "expected one whole JSON object a line, not an array or an indented object"),
    (rb"^```", "remove the Markdown fence"),
    (rb"^#|^//", "JSON has no comments; remove this line"),
    (rb"^\{\s*('|\xe2\x80[\x98\x9c])", 'JSON takes only straight double quotes: "'),
    (rb"\}\r\s*\{", "the lines end in CR alone; save the file with LF or CRLF"),
    (rb"\},$", "remove the comma at the end of the line"),
)


class JsonLines:
    """Gives the lines that are not blank. `number` and `place` are those of the latest.

    With `unzip`, a gzipped file is unpacked as it is read, and the file is closed at the end.
    """

    def __init__(self, file: BinaryIO, max_line_bytes: int, *, unzip: bool = False) -> None:
        self.name = str(getattr(file, "name", "<stdin>"))
        self.number = self.bytes_read = 0
        self._file, self._limit = file, max_line_bytes
        self._unzip = unzip

    @property
    def place(self) -> str:
        return f"{self.name}:{self.number}" if self.number else self.name

    def __iter__(self) -> Iterator[bytes]:
        for number, line in enumerate(self._lines(), 1):
            self.bytes_read += len(line)
            if len(line) > self._limit:
                self.number = number
                raise InputError(f"the line is longer than {self._limit >> 20} MiB")
            if line := line.removeprefix(BOM_UTF8).strip():
                self.number = number
                yield line

    def _lines(self) -> Iterator[bytes]:
        file: BinaryIO | GzipFile = self._file
        if self._unzip:
            buffered = BufferedReader(cast(RawIOBase, file))
            file = GzipFile(fileobj=buffered) if buffered.peek(1)[:1] == b"\x1f" else buffered
        try:
            yield from iter(partial(file.readline, self._limit + 1), b"")
        except (BadGzipFile, EOFError, zlib.error):
            raise InputError("the compressed file is damaged or cut short") from None


def hint_for(line: bytes) -> str | None:
    """Why a line is no JSON object, if the cause is a common one."""
    return next((hint for pattern, hint in _HINTS if re.search(pattern, line)), None)
