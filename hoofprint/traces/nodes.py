"""Node lists: openb's, or a plain CSV with a column for each resource type and attribute."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from hoofprint.domain.commands import MAX_ENTRIES
from hoofprint.domain.errors import InputError
from hoofprint.traces import cells, openb
from hoofprint.traces.amounts import Amount, Amounts, check_amounts, is_quantity, named_amount
from hoofprint.traces.lines import LineError, open_lines, parse_each
from hoofprint.traces.model import NodeSpec
from hoofprint.traces.table import Column, Row, Table, first_lines, key, possible_headers

MAX_NODES = 100_000
MAX_FILE_SIZE = 8 * 2**20

_NAMES = ("name", "node", "nodename", "nodeid", "hostname", "host", "sn", "id")
_ATTRIBUTES = {"model", "rack", "zone", "region", "type", "pool", "partition", *_NAMES}
_LABEL = re.compile(r"(?:label|attribute|attr)\s*:\s*(\S.*)", re.IGNORECASE)


def read_nodes(path: str | Path) -> list[NodeSpec]:
    """The nodes of a list, in the file's order."""
    with open_lines(path, MAX_FILE_SIZE) as lines:
        head = first_lines(lines)
        headers = [h for h in possible_headers(head) if h.keys.intersection(_NAMES)]
        if not headers:
            raise InputError(
                "not a node list: expected a CSV with a header such as name,cpu,memory"
            )
        with_resource = (h for h in headers if any(named_amount(Column(t, 0)) for t in h.titles))
        table = Table(next(with_resource, headers[0]), chain(head, lines))
        read = openb.read_nodes if openb.recognises_nodes(table.header) else _read_plain
        nodes: dict[str, NodeSpec] = {}
        for line, node in parse_each(read(table), _checked):
            if nodes.setdefault(node.name, node) is not node:
                raise LineError(line, f"the node {node.name!r:.60} is listed twice")
            if len(nodes) > MAX_NODES:
                raise LineError(line, f"more than the limit of {MAX_NODES:,} nodes")
        if not nodes:
            raise InputError("the list has no nodes")
        return list(nodes.values())


def _checked(node: NodeSpec) -> NodeSpec:
    if not node.resources:
        raise InputError(f"the node {node.name!r:.60} has no resources")
    if len(node.attributes) > MAX_ENTRIES:
        raise InputError(f"more than the limit of {MAX_ENTRIES:,} attributes")
    check_amounts(node.resources)
    return node


def _read_plain(table: Table) -> Iterator[tuple[int, NodeSpec]]:
    name, labels = table.column(*_NAMES), table.column("attributes", "labels")
    rows = list(islice(table.rows, MAX_NODES + 1))
    amounts: list[Amount] = []
    attributes: dict[str, Column] = {}
    for column in table.columns:
        if column in (name, labels):
            continue
        if amount := _amount(column, rows):
            amounts.append(amount)
            continue
        label = _LABEL.fullmatch(column.title)
        attribute = cells.name(label[1] if label else column.title.lower())
        if attributes.setdefault(attribute, column) is not column:
            raise LineError(table.header.line, f"two columns are named {attribute!r:.60}")
    resources = Amounts(table, amounts)

    def node(row: Row) -> NodeSpec:
        given = {a: c.required(row, cells.name) for a, c in attributes.items() if c.text(row)}
        listed = labels.optional(row, cells.pairs) or {}
        in_order = dict(sorted((listed | given).items()))
        return NodeSpec(name.required(row, cells.name), resources.of(row), in_order)

    return parse_each(rows, node)


def _amount(column: Column, rows: list[tuple[int, Row]]) -> Amount | None:
    """A column whose title does not say is a resource if it holds quantities."""
    if amount := named_amount(column):
        return amount
    if _LABEL.fullmatch(column.title) or key(column.title) in _ATTRIBUTES:
        return None
    filled = [(line, text) for line, row in rows if not cells.is_missing(text := column.text(row))]
    words = [(line, text) for line, text in filled if not is_quantity(text)]
    if len(words) == len(filled):
        return None
    if words:
        line, text = words[0]
        raise LineError(
            line,
            f"{column.title!r:.60}: {text!r:.60} is not a quantity, as other cells of the column "
            "are; if they are all attributes, start its title with label:",
        )
    return Amount(column, column.title.lower())
