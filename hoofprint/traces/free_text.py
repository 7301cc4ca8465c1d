"""sacct quotes nothing, so a cell may hold the delimiter or a line break. This repairs its row."""

import re
from collections.abc import Iterable, Iterator

from hoofprint.traces import slurm
from hoofprint.traces.lines import LineError
from hoofprint.traces.table import Header, Row, key
from hoofprint.traces.titles import TITLES, keys_of

_MAX_EXTRA_CELLS = 10_000
_TEXT = {
    *("jobname", "comment", "admincomment", "systemcomment", "extra", "submitline", "workdir"),
    *("constraints", "container", "stdin", "stdout", "stderr"),
}
_GRES = keys_of("gres", "gres_per_node")
_LISTS = {"nodelist", "flags", "licenses", "partition", *_GRES}  # joined by commas
_READ = {*keys_of(*TITLES), "ncpus", "alloccpus", "reqcpus"} - _TEXT
_TRES_ENTRY = re.compile(r"(cpu|mem|node|billing|energy|vmem|pages|[a-z]+/[^=,]+)=[^=,]+")
_TIME = r"[0-9]+[-/.][0-9]+[-/.][0-9]+.*|[0-9]{9,}|Unknown|None|"
# What a cell must look like, which tells where the cells around it begin and end.
_SHAPES = {
    title: re.compile(shape)
    for titles, shape in {
        "jobid jobidraw": slurm.JOB_ID.pattern,
        "submit eligible start end": _TIME,
        "elapsed": r"[0-9:.-]*|INVALID",
        "elapsedraw ncpus alloccpus reqcpus nnodes uid gid": r"[0-9.]*[KM]?",
        "exitcode": r"[0-9]+:[0-9]+|",
        "state": r"[A-Z_]*( by [0-9]+)?",
        "alloctres reqtres": r".+=.+|",
        "allocgres reqgres": r".+:.+|gpu|",
        "user group account": r"\S*",
    }.items()
    for title in titles.split()
} | {"": re.compile("")}


class RowRepair:
    def __init__(self, header: Header) -> None:
        self._separator, self._keys = header.separator, list(map(key, header.titles))
        wide = _TEXT | _LISTS if header.separator == "," else _TEXT
        self._may_spread = [title in wide for title in self._keys]
        self._first_text = next((n for n, k in enumerate(self._keys) if k in _TEXT), None)
        self._id = next(n for n, title in enumerate(self._keys) if title.startswith("jobid"))

    def __call__(self, records: Iterable[tuple[int, Row]]) -> Iterator[tuple[int, Row]]:
        for line, row in self._with_broken_lines_joined(records):
            if len(row) > len(self._keys):  # even with tabs: a spreadsheet may have split it
                row = _with_tres_joined(row)
            if 0 < len(row) - len(self._keys) <= _MAX_EXTRA_CELLS and any(row):
                row = self._fitted(line, row)
            yield line, row

    def _with_broken_lines_joined(
        self, records: Iterable[tuple[int, Row]]
    ) -> Iterator[tuple[int, Row]]:
        start, held = 0, list[str]()
        for line, row in records:
            if held and self._continues(held, row):
                held += row[1:]  # the text itself is not used
            elif any(row):
                if held:
                    yield start, held
                start, held = line, row
        if held:
            yield start, held

    def _continues(self, held: Row, row: Row) -> bool:
        """Whatever looks like a row is one, so that a damaged row is reported and not swallowed."""
        width = len(self._keys)
        if self._first_text is None or not self._first_text < len(held) < _MAX_EXTRA_CELLS:
            return False
        has_id = len(row) > max(self._id, 1) and slurm.JOB_ID.fullmatch(row[self._id])
        if len(row) >= width or (has_id and len(held) + len(row) - 1 != width):
            return False
        return len(held) < width or self._keys[-1] in _TEXT or not self._placings(held)[-1]

    def _placings(self, row: Row) -> list[set[int]]:
        """For each column, and the row's end: the cells at which it can begin, from the left."""
        starts = [{0}]
        for n in range(len(self._keys)):
            last = len(row) - len(self._keys) + n  # or too few cells would be left
            ends, is_open = set(), False
            for at in range(min(starts[-1], default=last + 1), last + 1):
                begins = at in starts[-1] or (is_open and self._may_spread[n])
                if is_open := begins and self._suits(n, row[at]):
                    ends.add(at + 1)
            starts.append(ends)
        starts[-1] &= {len(row)}
        return starts

    def _suits(self, column: int, cell: str) -> bool:
        shape = _SHAPES.get(self._keys[column])
        return shape is None or bool(shape.fullmatch(cell))

    def _fitted(self, line: int, row: Row) -> Row:
        """The row unchanged, if its cells fit the columns in no way."""
        starts = self._placings(row)
        if not (ends := starts[-1]):
            return row
        fitted = []
        for n in reversed(range(len(self._keys))):
            begins, is_open = set(), False
            for at in reversed(range(min(starts[n]), max(ends))):
                closes = at + 1 in ends or (is_open and self._may_spread[n])
                if (is_open := closes and self._suits(n, row[at])) and at in starts[n]:
                    begins.add(at)
            if self._keys[n] in _READ and len(begins) * len(ends) > 1:
                raise LineError(
                    line,
                    f"a cell holds {self._separator!r}, and it is unclear which; export again "
                    "with another --delimiter, or without columns of free text",
                )
            fitted.append(self._separator.join(row[min(begins) : min(ends)]))
            ends = begins
        return fitted[::-1]


def _with_tres_joined(row: Row) -> Row:
    """A list such as `cpu=4,mem=1G` ends where a name comes again."""
    cells: list[list[str]] = []
    names: set[str] = set()
    for cell in row:
        entry = _TRES_ENTRY.fullmatch(cell)
        if not (entry and names) or entry[1] in names:
            cells.append([])
            names = set()
        cells[-1].append(cell)
        if entry:
            names.add(entry[1])
    return list(map(",".join, cells))
