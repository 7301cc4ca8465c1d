"""Rows of cells under a header, whatever the separator."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import tee
from typing import NamedTuple, TypeVar

from hoofprint.domain.commands import MAX_ENTRIES
from hoofprint.domain.errors import InputError
from hoofprint.traces.dates import is_day_first
from hoofprint.traces.lines import MAX_LINE_LENGTH, Line, LineError

SEPARATORS = "|\t;,"
MAX_PREAMBLE = 1000
_TOTALS = {"total", "totals", "grandtotal"}
_LOOK_AHEAD = 4 * 2**20

Row = list[str]
_Value = TypeVar("_Value")


def key(title: str) -> str:
    """`Run time (s)`, `run_time_s` and `RunTimeS` are one column."""
    return re.sub(r"[\W_]", "", title.lower())


def first_lines(lines: Iterator[Line]) -> list[Line]:
    """Takes as many lines as it may need to find the header."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        size += len(line[1])
        if len(head) > MAX_PREAMBLE or size > MAX_LINE_LENGTH:
            break
    return head


class Header(NamedTuple):
    line: int
    separator: str
    titles: Row

    @property
    def keys(self) -> set[str]:
        return set(map(key, self.titles))


def possible_headers(head: list[Line]) -> Iterator[Header]:
    """Each line that has several cells, split by the separator that gives the most."""
    for number, text in head:
        splits = [Header(number, s, _split(text, s)) for s in SEPARATORS if s in text]
        header = max(splits, key=lambda split: len(split.titles), default=None)
        if header and sum(map(bool, header.titles)) > 1:
            yield header


def _split(text: str, separator: str) -> Row:
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


class Column(NamedTuple):
    """One that the file lacks has no position, and reads as empty."""

    title: str
    position: int | None

    def __bool__(self) -> bool:
        return self.position is not None

    def text(self, row: Row) -> str:
        return "" if self.position is None else row[self.position]

    def required(self, row: Row, parse: Callable[[str], _Value]) -> _Value:
        try:
            if not (text := self.text(row)):
                raise InputError("the cell is empty")
            return parse(text)
        except InputError as error:
            raise InputError(f"{self.title!r:.60}: {error}") from None

    def optional(self, row: Row, parse: Callable[[str], _Value]) -> _Value | None:
        return self.required(row, parse) if self.text(row) else None


class Table:
    def __init__(
        self, header: Header, lines: Iterator[Line], quoted: bool = True, spill: int | None = None
    ) -> None:
        """`spill` is the column that may hold the separator without quotes."""
        titles = header.titles.copy()
        while not titles[-1]:
            titles.pop()
        if len(titles) > MAX_ENTRIES:
            raise LineError(header.line, f"more than the limit of {MAX_ENTRIES:,} columns")
        self.header = header
        self.columns = [Column(title, n) for n, title in enumerate(titles) if title]
        # Spreadsheets use semicolons where the comma marks decimals, and the dot thousands.
        self.dot_may_group = header.separator == ";"
        below = (line for line in lines if line[0] > header.line)
        records = _records(below, header.separator, quoted)
        self.rows = self._fitted(records, titles, spill)

    def column(self, *keys: str) -> Column:
        """The column with the first of these keys that the header has."""
        for wanted in keys:
            found = [column for column in self.columns if key(column.title) == wanted]
            if len(found) > 1:
                raise LineError(self.header.line, f"two columns are named {found[0].title!r:.60}")
            if found:
                return found[0]
        return Column(keys[0], None)

    def require(self, what: str, *any_of: object) -> None:
        if not any(any_of):
            raise LineError(self.header.line, f"the header has no column for {what}")

    def is_day_first(self, columns: Sequence[Column]) -> bool | None:
        return is_day_first(column.text(row) for row in self.ahead() for column in columns)

    def ahead(self) -> Iterator[Row]:
        """The first rows, which stay in `rows`."""
        self.rows, ahead = tee(self.rows)
        size = 0
        for _, row in ahead:
            yield row
            if (size := size + len(row) + sum(map(len, row))) > _LOOK_AHEAD:
                return

    def _fitted(
        self, records: Iterable[tuple[int, Row]], titles: Row, spill: int | None
    ) -> Iterator[tuple[int, Row]]:
        width, padded = len(titles), len(self.header.titles)
        last: tuple[int, Row] | None = None
        for line, row in records:
            if not any(row) or row[:width] == titles:  # exports joined end to end repeat the header
                continue
            if spill is not None and (extra := len(row) - padded) > 0:
                del row[spill + 1 : spill + 1 + extra]
            if len(row) < width or any(row[width:]):
                hint = f"; does one hold {self.header.separator!r}?" * (len(row) > width)
                raise LineError(line, f"expected {width} cells, found {len(row)}{hint}")
            yield (last := (line, row[:width]))
        if last and key(next(filter(None, last[1]), "")) in _TOTALS:
            raise LineError(last[0], "the last row looks like a row of totals; remove it")


def _records(lines: Iterable[Line], separator: str, quoted: bool) -> Iterator[tuple[int, Row]]:
    start = size = 0

    def texts() -> Iterator[str]:
        nonlocal start, size
        for number, text in lines:
            start, size = start or number, size + len(text)
            if size > MAX_LINE_LENGTH:
                raise csv.Error("the row is too long")
            yield text.rstrip(" \n") + "\n"

    records: Iterable[Row] = (
        csv.reader(texts(), delimiter=separator, skipinitialspace=True, strict=True)
        if quoted
        else (text.split(separator) for text in texts())
    )
    try:
        for record in records:
            yield start, [cell.strip() for cell in record]
            start = size = 0
    except csv.Error as error:
        raise LineError(start, f"a stray quote, or a cell that is too long ({error})") from None
