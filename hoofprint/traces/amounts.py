"""The resource columns of a plain CSV, of jobs or of nodes."""

import re
from functools import lru_cache, partial
from typing import NamedTuple

from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MAX_AMOUNT, MULTIPLES, VCORE, parse_quantity
from hoofprint.domain.resources import Resources, canonical
from hoofprint.traces import cells
from hoofprint.traces.lines import LineError
from hoofprint.traces.model import GPU_MILLI, MEMORY
from hoofprint.traces.table import Column, Row, Table, key

_KIND = re.compile(
    r"(?:n|nb|num|numberof|gres|req|request|requested|alloc|allocated|total)?"
    r"(?:(?P<vcore>v?cpus?|v?cores?|cpucores|nproc|procs|processors)|(?P<gpu>gpus?)|memory|mem|ram)"
    r"(?:count|num|number|request|requests|requested|req|alloc|allocated)?"
    r"(?P<unit>milli|bytes|[kmgt]i?b?)?"
)
_EXPLICIT = re.compile(r"resources?\s*:\s*(\S.*)", re.IGNORECASE)
_SPELLED = re.compile(r"(.*[0-9.])\s*([A-Za-z]{0,3})")
_BYTES = {suffix.lower(): suffix for suffix in MULTIPLES}


class Amount(NamedTuple):
    column: Column
    kind: str
    unit: str = ""


def named_amount(column: Column) -> Amount | None:
    """The resource that a title such as `cpus`, `Memory (GiB)` or `resource:fpga` stands for."""
    if explicit := _EXPLICIT.fullmatch(column.title):
        return Amount(column, explicit[1])
    if not (found := _KIND.fullmatch(key(column.title))):
        return None
    unit = found["unit"] or ""
    if not (found["vcore"] or found["gpu"]):
        return None if unit == "milli" else Amount(column, MEMORY, unit.replace("bytes", "b"))
    if unit not in ("", "m", "milli"):
        return None
    if found["vcore"]:
        return Amount(column, VCORE, unit[:1])
    return Amount(column, GPU_MILLI if unit else "gpu")


class Amounts:
    def __init__(self, table: Table, amounts: list[Amount]) -> None:
        table.require("a resource, such as cpus or memory", *amounts)
        titles: dict[str, str] = {}
        for column, kind, _ in amounts:
            if kind in titles:
                both = f"{titles[kind]!r:.60} and {column.title!r:.60}"
                raise LineError(table.header.line, f"the columns {both} name the same resource")
            titles[cells.name(kind)] = column.title
        self._readers = [
            (column, kind, partial(_quantity, kind, unit, table.dot_may_group))
            for column, kind, unit in amounts
        ]

    def of(self, row: Row) -> Resources:
        return canonical(
            {kind: column.optional(row, parse) or 0 for column, kind, parse in self._readers}
        )


def is_quantity(text: str) -> bool:
    found = _SPELLED.fullmatch(text)
    return bool(
        found and cells.is_number(found[1]) and found[2].lower().removesuffix("b") in _BYTES
    )


def check_amounts(resources: Resources) -> None:
    for kind, amount in resources.items():
        if amount > MAX_AMOUNT:
            raise InputError(f"{kind} is too large; amounts must be below 2^63")


@lru_cache(maxsize=1024)
def _quantity(kind: str, unit: str, dot_may_group: bool, text: str) -> int:
    if not (found := _SPELLED.fullmatch(cells.name(text))):
        raise InputError(f"{text!r:.60} is not a quantity such as 2, 500m or 1.5Gi")
    value, suffix = cells.number(found[1], dot_may_group), found[2] or unit
    if value < 0:
        raise InputError(f"{text!r:.60} is negative")
    # Kubernetes would read these as millions of cores, and as a fraction of a byte.
    if (kind, found[2]) in ((VCORE, "M"), (MEMORY, "m")):
        raise InputError(f"{text!r:.60} is ambiguous: m means thousandths and M millions")
    if kind != VCORE and found[2] != "m":
        suffix = _BYTES.get(suffix.lower().removesuffix("b"), suffix)
    return parse_quantity(kind, f"{value:f}{suffix}")
