"""YAML text to a tree that keeps each scalar as written, and the line of everything.

The tree is built here from the parser's events, because the stock composers recurse without a
limit (the one in C crashes), and know an alias bomb only once it has gone off.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from hoofprint.domain.config.problems import Allowance, Findings, shown
from hoofprint.domain.names import MAX_QUEUE_DEPTH

MAX_NESTING = 2 * MAX_QUEUE_DEPTH + 32  # a level of queues is a list and a mapping
VALUES = Allowance(250_000, "the file has more than {} keys and values, with aliases written out")
CHARACTERS = Allowance(
    2 * MAX_CONFIG_LENGTH, "the file has more than {} characters, with aliases written out"
)

LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_TYPED_TAGS = frozenset(f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float"))
_TOO_DEEP = f"it is nested more than {MAX_NESTING} levels deep"
_SYNTAX_HINTS = (
    (rf"(?:[\[{{] ?){{{MAX_NESTING}}}", _TOO_DEEP),  # libyaml looks ahead, and may give up first
    (r"^[ -]*\t", "indent with spaces, not tabs"),
    ("\xa0", "replace the non-breaking space on or above this line with a plain one"),
    ("^```", "remove the Markdown fence"),
    (r"\{\{", "if this is a Helm template, render it first"),
    (r"[\[,:-] *\*(?![\w-])", "write * in quotes, as '*'"),
)


class Scalar(str):
    """`plain` is true if it has no quotes, and so may also be a number, a boolean or null."""

    __slots__ = ("line", "plain")
    line: int
    plain: bool


class Passage(Scalar):
    """Quoted or block text, which may be a whole file within this one. It knows its source."""

    __slots__ = ("event",)
    event: Any


class Sequence(list["Node"]):
    __slots__ = ("line",)
    line: int


class Mapping(dict[str, "Node"]):
    """Merge keys are applied. Of a repeated key, the last value is kept."""

    __slots__ = ("line", "lines", "repeated")

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}  # of each key
        self.repeated: list[Scalar] = []


Node = Scalar | Sequence | Mapping
Relocate = Callable[[int], int]
"""From a line of the text, counted from 0, to the line that the user sees."""


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.plain and node in _NULLS


def documents(text: str, findings: Findings, relocate: Relocate | None = None) -> Iterator[Node]:
    """Each document in turn. Raises `ConfigError` on reaching something that is unreadable."""
    relocate = relocate or (lambda line: line + 1)
    if len(text) > MAX_CONFIG_LENGTH:
        findings.stop(relocate(0), f"the file is longer than {MAX_CONFIG_LENGTH:,} characters")
    if found := _FORBIDDEN.search(text):
        line = relocate(len(LINE_BREAK.findall(text, 0, found.start())))
        findings.stop(line, f"YAML does not allow the character {shown(found[0])}; save as UTF-8")
    builder = _Builder(findings)
    for event, line in _events(text, findings, relocate):
        if (document := builder.take(event, line)) is not None:
            yield document


def _events(text: str, findings: Findings, relocate: Relocate) -> Iterator[tuple[yaml.Event, int]]:
    line = relocate(0)
    event: Any
    try:
        for event in yaml.parse(text, _LOADER):
            yield event, (line := relocate(event.start_mark.line))
    except yaml.MarkedYAMLError as error:
        findings.stop(*_syntax_problem(error, text, relocate))
    except (ValueError, OverflowError):  # PyYAML lets these through, with no position
        findings.stop(line, "this YAML cannot be read: an escape after this is not a character")


def _syntax_problem(error: yaml.MarkedYAMLError, text: str, relocate: Relocate) -> tuple[int, str]:
    lines = LINE_BREAK.split(text.rstrip())
    at = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    advice = "check the indentation, colons, quotes and brackets"
    if error.context_mark and (start := relocate(error.context_mark.line)) < relocate(at):
        advice += f" from line {start} to here"
    near = "\n".join(lines[max(at - 1, 0) : at + 1])  # a fault often shows only on the next line
    hints = (hint for pattern, hint in _SYNTAX_HINTS if re.search(pattern, near, re.MULTILINE))
    return relocate(at), f"this YAML cannot be read: {next(hints, advice)}"


@dataclass(slots=True)
class _Extent:
    """How big a node is, with its aliases written out."""

    values: int = 1
    characters: int = 0
    height: int = 0


@dataclass(slots=True)
class _Open:
    """A list or mapping whose end has not come yet. A mapping's items are key, value, key..."""

    is_mapping: bool
    anchor: str | None
    items: Sequence
    extent: _Extent


class _Builder:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Node, _Extent]] = {}

    def take(self, event: yaml.Event, line: int) -> Node | None:
        """Returns the document that this event completes, if any."""
        if isinstance(event, yaml.ScalarEvent):
            extent = _Extent(characters=len(event.value))
            self._admit(extent, line)
            return self._place(self._scalar(event, line), extent, event.anchor)
        if isinstance(event, yaml.CollectionStartEvent):
            extent, items = _Extent(height=1), Sequence()
            items.line = line
            self._admit(extent, line)
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            self._open.append(_Open(is_mapping, event.anchor, items, extent))
        elif isinstance(event, yaml.CollectionEndEvent):
            done = self._open.pop()
            node: Node = self._mapping(done.items) if done.is_mapping else done.items
            return self._place(node, done.extent, done.anchor)
        elif isinstance(event, yaml.AliasEvent):
            if (name := event.anchor or "") not in self._anchors:
                self._findings.stop(line, f"no anchor &{shown(name)} ends before this alias")
            node, extent = self._anchors[name]
            self._admit(extent, line)
            return self._place(node, extent, None)
        return None

    def _admit(self, extent: _Extent, line: int) -> None:
        if len(self._open) + extent.height > MAX_NESTING:
            self._findings.stop(line, f"this YAML cannot be read: {_TOO_DEEP}")
        self._findings.spend(VALUES, extent.values, line)
        self._findings.spend(CHARACTERS, extent.characters, line)

    def _place(self, node: Node, extent: _Extent, anchor: str | None) -> Node | None:
        if anchor:
            self._anchors[anchor] = node, extent
        if not self._open:
            return node
        parent = self._open[-1]
        parent.items.append(node)
        parent.extent.values += extent.values
        parent.extent.characters += extent.characters
        parent.extent.height = max(parent.extent.height, extent.height + 1)
        return None

    def _scalar(self, event: yaml.ScalarEvent, line: int) -> Scalar:
        scalar: Scalar
        if event.style and "\n" in event.value:
            scalar = Passage(event.value)
            scalar.event = event
        else:
            scalar = Scalar(event.value)
        if event.style == '"' and (found := _UNSTORABLE.search(scalar)):
            self._findings.stop(line, f"the character {shown(found[0])} is not allowed")
        scalar.line = line
        scalar.plain = event.tag in _TYPED_TAGS if event.tag else not event.style
        return scalar

    def _mapping(self, items: Sequence) -> Mapping:
        mapping = Mapping(items.line)
        merged: list[Mapping] | None = None
        for key, value in zip(items[::2], items[1::2], strict=True):
            if not isinstance(key, Scalar):
                self._findings.stop(
                    key.line, "a key must be text; if this is a Helm template, render it first"
                )
            is_merge = key.plain and key == "<<"
            if merged is not None if is_merge else key in mapping:
                mapping.repeated.append(key)
            if is_merge:
                merged = self._merged(value, key.line)
            else:
                mapping[str(key)] = value
                mapping.lines[str(key)] = key.line
        for other in merged or ():
            mapping.repeated += other.repeated
            for name, value in other.items():
                mapping.setdefault(name, value)
                mapping.lines.setdefault(name, other.lines[name])
        return mapping

    def _merged(self, value: Node, line: int) -> list[Mapping]:
        sources = value if isinstance(value, Sequence) else [value]
        mappings = [source for source in sources if isinstance(source, Mapping)]
        if len(mappings) < len(sources):
            self._findings.stop(line, "'<<' takes a mapping, or a list of mappings")
        return mappings
