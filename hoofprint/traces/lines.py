"""A plain or gzipped file as numbered lines, and errors that say where they are."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

from hoofprint.domain.errors import InputError

MAX_LINE_LENGTH = 2**20
MAX_EXPANSION = 200
_SMALL_FILE = 2 * 2**20  # may expand by any ratio
_GZIP_FIRST_BYTE = b"\x1f"
_JSON_START = re.compile(r'\s*\{\s*("|$)')

Line = tuple[int, str]
_Row = TypeVar("_Row")
_Value = TypeVar("_Value")


class LineError(InputError):
    def __init__(self, line: int, problem: object) -> None:
        super().__init__(f"line {line}: {problem}")


def parse_each(
    rows: Iterable[tuple[int, _Row]], parse: Callable[[_Row], _Value]
) -> Iterator[tuple[int, _Value]]:
    for line, row in rows:
        try:
            yield line, parse(row)
        except InputError as error:
            raise LineError(line, error) from None


@contextmanager
def open_lines(path: str | Path, max_size: int | None = None) -> Iterator[Iterator[Line]]:
    """Reads once, so a pipe will do. Every input error raised inside gains the file's name."""
    try:
        with Path(path).open("rb") as file:
            packed = _Counted(file)
            zipped = file.peek(1).startswith(_GZIP_FIRST_BYTE)
            binary: Any = gzip.open(packed) if zipped else io.BufferedReader(packed)  # noqa: SIM115
            # Stray bytes matter only in a cell that is used, and are refused there.
            with io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape") as text:
                yield _numbered(text, packed, max_size)
    except LineError as error:
        raise InputError(f"{path}, {error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def starts_json(text: str) -> bool:
    return bool(_JSON_START.match(text))


class _Counted(io.RawIOBase):
    def __init__(self, file: io.BufferedReader) -> None:
        self._file = file
        self.size = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._file.readinto(buffer)
        self.size += count
        return count


def _numbered(text: IO[str], packed: _Counted, max_size: int | None) -> Iterator[Line]:
    """JSON may be all on one line, which then comes in pieces with the same number."""
    number, size, is_json, is_whole = 0, 0, None, True
    while line := text.readline(MAX_LINE_LENGTH + 1):
        number += is_whole
        is_whole = line.endswith("\n")
        if is_json is None and not line.isspace():
            is_json = starts_json(line)
        size += len(line)
        if "\0" in line:
            raise LineError(number, "this is not UTF-8 text; save it as UTF-8, plain or gzipped")
        if len(line) > MAX_LINE_LENGTH and not is_json:
            raise LineError(number, f"longer than the limit of {MAX_LINE_LENGTH:,} characters")
        if size > _SMALL_FILE and size > packed.size * MAX_EXPANSION:
            raise LineError(
                number, f"expands more than {MAX_EXPANSION} times; if that is right, unzip it first"
            )
        if max_size and size > max_size:
            raise LineError(number, f"the file is longer than the limit of {max_size:,} characters")
        yield number, line.removeprefix("\ufeff")  # files joined end to end have one each
