"""Rows of cells under a header, whatever the separator."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, tee
from typing import NamedTuple, TypeVar

from hoofprint.domain.commands import MAX_ENTRIES
from hoofprint.domain.errors import InputError
from hoofprint.traces.cells import MISSING, is_missing
from hoofprint.traces.dates import is_day_first
from hoofprint.traces.lines import MAX_LINE_LENGTH, Line, LineError

SEPARATORS = "|\t;,"
MAX_PREAMBLE = 1000
_TOTALS = {"total", "totals", "grandtotal"}
_LOOK_AHEAD = 4 * 2**20
_RULE = re.compile(r" *-+( +-+)+\s*")

Row = list[str]
_Records = Iterable[tuple[int, Row]]
_Spans = tuple[tuple[int, int], ...]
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
    spans: _Spans = ()  # of aligned columns, which have no separator

    @property
    def keys(self) -> set[str]:
        return set(map(key, self.titles))


def possible_headers(head: list[Line]) -> Iterator[Header]:
    """Each way to split a line into several cells, the one that gives the most first."""
    for (number, text), (_, below) in pairwise([*head, (0, "")]):
        if _RULE.fullmatch(below):
            spans = tuple(dashes.span() for dashes in re.finditer("-+", below))
            if titles := _aligned_cells(text, spans):
                yield Header(number, " ", titles, spans)
        splits = [Header(number, s, _split(text, s)) for s in SEPARATORS if s in text]
        for header in sorted(splits, key=lambda split: -len(split.titles)):
            if sum(map(bool, header.titles)) > 1:
                yield header


def _aligned_cells(text: str, spans: _Spans) -> Row | None:
    """None if there is text between the columns. sacct pads by bytes, and editors by letters."""
    gaps = list(zip((0, *(end for _, end in spans)), (*(at for at, _ in spans), None), strict=True))
    data = text.encode(errors="surrogateescape")
    if not any(data[start:end].strip() for start, end in gaps):
        return [data[start:end].decode(errors="surrogateescape").strip() for start, end in spans]
    if not any(text[start:end].strip() for start, end in gaps):
        return [text[start:end].strip() for start, end in spans]
    return None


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
    is_aligned: bool = False  # then a value that is too wide is cut, and ends in `+`

    def __bool__(self) -> bool:
        return self.position is not None

    def text(self, row: Row) -> str:
        return "" if self.position is None else row[self.position]

    def required(self, row: Row, parse: Callable[[str], _Value]) -> _Value:
        try:
            if not (text := self.text(row)):
                raise InputError("the cell is empty")
            if self.is_aligned and text.endswith("+"):
                raise InputError(
                    f"sacct has cut {text!r:.60} short; export again and add --parsable2"
                )
            return parse(text)
        except InputError as error:
            raise InputError(f"{self.title!r:.60}: {error}") from None

    def optional(self, row: Row, parse: Callable[[str], _Value]) -> _Value | None:
        if self.position is None or (text := row[self.position]) in MISSING:
            return None
        try:
            return self.required(row, parse)
        except InputError:
            if is_missing(text):
                return None
            raise


ABSENT = Column("", None)


class Table:
    def __init__(
        self,
        header: Header,
        lines: Iterator[Line],
        quoted: bool = True,
        repair: Callable[[_Records], _Records] = iter,
    ) -> None:
        """`repair` may put right the rows that have too many cells or too few."""
        titles = header.titles.copy()
        while not titles[-1]:
            titles.pop()
        if len(titles) > MAX_ENTRIES:
            raise LineError(header.line, f"more than the limit of {MAX_ENTRIES:,} columns")
        self.header = header
        self.columns = [Column(t, n, bool(header.spans)) for n, t in enumerate(titles) if t]
        self._by_key: dict[str, list[Column]] = {}
        for column in self.columns:
            self._by_key.setdefault(key(column.title), []).append(column)
        # Spreadsheets use semicolons where the comma marks decimals, and the dot thousands.
        self.dot_may_group = header.separator == ";"
        below = (line for line in lines if line[0] > header.line)
        records = (
            _aligned_records(below, header.spans)
            if header.spans
            else _records(below, header.separator, quoted)
        )
        self.rows = self._fitted(repair(records), titles)

    def column(self, *keys: str) -> Column:
        """The column with the first of these keys that the header has."""
        for wanted in keys:
            found = self._by_key.get(wanted, [])
            if len(found) > 1:
                raise LineError(self.header.line, f"two columns are named {found[0].title!r:.60}")
            if found:
                return found[0]
        return ABSENT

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

    def _is_header(self, row: Row) -> bool:
        return 2 * len(self._by_key.keys() & set(map(key, row))) > len(self._by_key)

    def _fitted(self, records: _Records, titles: Row) -> Iterator[tuple[int, Row]]:
        width, keys = len(titles), list(map(key, titles))
        last: tuple[int, Row] | None = None
        for line, row in records:
            if not any(row) or row[:width] == titles:  # exports joined end to end repeat the header
                continue
            if row[0] and key(row[0]) in self._by_key and self._is_header(row):
                if list(map(key, row[:width])) == keys:
                    continue
                raise LineError(line, "a second header, with other columns; give all rows the same")
            if len(row) < width or any(row[width:]):
                hint = f"; does one hold {self.header.separator!r}?" * (len(row) > width)
                raise LineError(line, f"expected {width} cells, found {len(row)}{hint}")
            yield (last := (line, row[:width]))
        if last and key(next(filter(None, last[1]), "")) in _TOTALS:
            raise LineError(last[0], "the last row looks like a row of totals; remove it")


def _aligned_records(lines: Iterable[Line], spans: _Spans) -> Iterator[tuple[int, Row]]:
    for number, text in lines:
        if (row := _aligned_cells(text, spans)) is None:
            raise LineError(
                number, "the cells are not under the rule of dashes; export again with --parsable2"
            )
        if not _RULE.fullmatch(text):
            yield number, row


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
