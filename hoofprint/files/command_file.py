"""A file of commands, one JSON object a line."""

from array import array
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import BinaryIO, Self

from hoofprint.domain.commands import MAX_CONFIG_LENGTH, Command, parse_command
from hoofprint.domain.errors import InputError
from hoofprint.files.json_lines import JsonLines, hint_for

MAX_LINE_BYTES = 4 * MAX_CONFIG_LENGTH  # room for the largest configuration, escaped
_BYTES_IN_MEMORY = 8 * 2**20


class CommandFile:
    """Checks every line first, so that a bad one refuses the file before anything is applied.

    It can be read many times. Past the first megabytes, commands wait in a temporary file.
    """

    def __init__(self, source: BinaryIO) -> None:
        lines = JsonLines(source, MAX_LINE_BYTES)
        self.name = lines.name
        self.lines = array("Q")  # the line number of each command
        self.times = array("q")  # the `at` of each, or 0
        self._first: list[Command] = []
        self._rest = TemporaryFile()  # noqa: SIM115 - closed by __exit__
        try:
            self._read(lines)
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

    def _read(self, lines: JsonLines) -> None:
        try:
            for line in lines:
                command = _parse(line)
                self.lines.append(lines.number)
                self.times.append(command.at or 0)
                if lines.bytes_read <= _BYTES_IN_MEMORY:
                    self._first.append(command)
                else:
                    self._rest.write(line + b"\n")
        except InputError as error:
            raise InputError(f"{lines.place}: {error}") from None


def _parse(line: bytes) -> Command:
    try:
        return parse_command(line)
    except InputError as error:
        message = str(error).replace(" at line 1 column ", " at column ")  # it saw one line
    if "invalid unicode code point" in message:
        message = "the line is not UTF-8; save the file as UTF-8"
    elif message.startswith(("Invalid JSON", "expected a JSON object", "the JSON holds")):
        message = hint_for(line) or message
    raise InputError(message)
