"""A file of commands, one JSON object a line."""

from array import array
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryFile
from typing import BinaryIO, Self

from domain.commands import MAX_CONFIG_LENGTH, Command, parse_command
from domain.errors import InputError

MAX_LINE_BYTES = 4 * MAX_CONFIG_LENGTH  # room for the largest configuration, escaped
_BYTES_IN_MEMORY = 8 * 2**20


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
                raise InputError(f"{self.name}:{number}: {_hint(line) or error}") from None
            self.lines.append(number)
            size += len(line)
            if size <= _BYTES_IN_MEMORY:
                self._first.append(command)
            else:
                self._rest.write(line + b"\n")


def _hint(line: bytes) -> str | None:
    if line.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        return "the file is UTF-16; save it as UTF-8"
    if line.startswith(b"[") or line == b"{":
        return "expected one whole JSON object a line, not an array or an indented object"
    return None
