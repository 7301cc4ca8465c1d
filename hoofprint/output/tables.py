"""Tables for people, and CSV for spreadsheets. Users' text stays text in both."""

import csv
import sys
from collections.abc import Collection, Iterable, Sequence
from typing import TextIO

import click
from rich.cells import cell_len

from hoofprint.output.text import plain


def print_table(
    headers: Sequence[str], rows: Iterable[Sequence[object]], *, right: Collection[str] = ()
) -> None:
    """Aligned columns that are never wrapped or cut, so that `grep` and `less -S` work on them."""
    cells = [[plain("-" if cell is None else str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(headers, *cells, strict=True)]

    def line(row: Sequence[str]) -> str:
        padded = (
            f"{gap}{cell}" if header in right else f"{cell}{gap}"
            for header, cell, width in zip(headers, row, widths, strict=True)
            for gap in [" " * (width - cell_len(cell))]
        )
        return "  ".join(padded).rstrip()

    click.secho(line(headers), bold=True)
    if cells:
        click.echo("\n".join(map(line, cells)))


def print_rest(total: int, limit: int | None, remedy: str = "--all") -> None:
    if limit is not None and total > limit:
        click.echo(f"... and {total - limit:,} more; {remedy} shows them")


def print_csv(
    headers: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None
) -> None:
    writer = csv.writer(file or sys.stdout, lineterminator="\n")
    writer.writerow(map(_inert, headers))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    return f"'{plain(cell)}" if cell.lstrip().startswith(("=", "+", "-", "@")) else plain(cell)
