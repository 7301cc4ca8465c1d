"""A file of commands, one JSON object a line."""

import re
from array import array
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import BinaryIO, Self

from domain.commands import MAX_CONFIG_LENGTH, Command, parse_command
from domain.errors import InputError

MAX_LINE_BYTES = 4 * MAX_CONFIG_LENGTH  # room for the largest configuration, escaped
_BYTES_IN_MEMORY = 8 * 2**20
_HINTS = (
    (rb"^\xff\xfe|^\xfe\xff", "the file is UTF-16; save it as UTF-8"),
    (rb"^\[|^\{$", "expected one whole JSON object a line, not an array or an indented object"),
    (rb"^```", "remove the Markdown fence"),
    (rb"^#|^//", "JSON has no comments; remove this line"),
    (rb"^\{\s*('|\xe2\x80[\x98\x9c])", 'JSON takes only straight double quotes: "'),
    (rb"\}\r\s*\{", "the lines end in CR alone; save the file with LF or CRLF"),
    (rb"\},$", "remove the comma at the end of the line"),
)


class CommandFile:
    """Checks every line first, so that a bad one refuses the file before anything is applied.

    It can be read many times. Past the first megabytes, commands wait in a temporary file.
    """

    def __init__(self, source: BinaryIO) -> None:
        self.name = str(getattr(source, "name", "<stdin>"))
        self.lines = array("Q")  # the line number of each command
        self._first: list[Command] = []
        self._rest = TemporaryFile()  # noqa: SIM115 - closed by __exit__
        try:
            self._read(source)
        except BaseException:
            self._rest.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._rest.close()

    def __len__(self) -> int:
        return len(self.lines)

    def __iter__(self) -> Iterator[Command]:
        yield from self._first
        self._rest.seek(0)
        yield from map(parse_command, self._rest)

    def _read(self, source: BinaryIO) -> None:
        size = 0
        for number, raw in enumerate(iter(partial(source.readline, MAX_LINE_BYTES + 1), b""), 1):
            if not (line := raw.removeprefix(BOM_UTF8).strip()) and len(raw) <= MAX_LINE_BYTES:
                continue
            try:
                if len(raw) > MAX_LINE_BYTES:
                    raise InputError(f"the line is longer than {MAX_LINE_BYTES >> 20} MiB")
                command = parse_command(line)
            except InputError as error:
                raise InputError(f"{self.name}:{number}: {_cause(line, error)}") from None
            self.lines.append(number)
            size += len(line)
            if size <= _BYTES_IN_MEMORY:
                self._first.append(command)
            else:
                self._rest.write(line + b"\n")


def _cause(line: bytes, error: InputError) -> str:
    message = str(error)
    if "invalid unicode code point" in message:
        return "the line is not UTF-8; save the file as UTF-8"
    if message.startswith(("Invalid JSON", "expected a JSON object")):
        message = next((hint for pattern, hint in _HINTS if re.search(pattern, line)), message)
    return message.replace(" at line 1 column ", " at column ")  # the parser saw one line
