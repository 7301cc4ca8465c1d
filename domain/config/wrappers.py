"""Finds the queues.yaml inside a ConfigMap, a manifest or Helm values."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from hoofprint.domain.config.problems import Findings
from hoofprint.domain.config.tree import (
    LINE_BREAK,
    Mapping,
    Node,
    Passage,
    Relocate,
    Scalar,
    Sequence,
)

_KEY = "queues.yaml"
_OLD_CHART_KEY = "configuration"
_OVERRIDING_CONFIG_MAP = "yunikorn-configs"  # YuniKorn lays it over yunikorn-defaults
_ESCAPE = re.compile(r"\\(?:x..|u.{4}|U.{8}|.|$)")
_BLANK_ESCAPE = re.compile(r"\\(?:[nrt \tNLP]|x0[9aAdD]|x20|u000[9aAdD]|u0020|)")
_BLANK = re.compile("[ \t\x85\u2028\u2029]")


class _Candidate(NamedTuple):
    line: int
    node: Node
    overrides: bool


def embedded_config(documents: Iterable[Node], findings: Findings) -> Scalar | None:
    """The one queues.yaml that YuniKorn would take from these documents, if they hold any."""
    found = [candidate for document in documents for candidate in _candidates(document, False)]
    found = [candidate for candidate in found if candidate.overrides] or found
    if not found:
        return None
    first = found[0]
    for other in found[1:]:
        if other.node != first.node:
            message = f"a different queues.yaml is on line {first.line}; keep one in the file"
            findings.stop(other.line, message)
    if not isinstance(first.node, Scalar):
        findings.stop(first.line, f"'{_KEY}' must hold text; write '{_KEY}: |'")
    return first.node


def _candidates(node: Node, overrides: bool) -> Iterator[_Candidate]:
    if isinstance(node, Sequence):
        for item in node:
            yield from _candidates(item, overrides)
    elif isinstance(node, Mapping):
        if isinstance(metadata := node.get("metadata"), Mapping):
            overrides = metadata.get("name") == _OVERRIDING_CONFIG_MAP
        for key, value in node.items():
            if key == _KEY or (key == _OLD_CHART_KEY and _mentions_partitions(value)):
                yield _Candidate(node.lines[key], value, overrides)
            else:
                yield from _candidates(value, overrides)


def _mentions_partitions(node: Node) -> bool:
    """Other charts have a `configuration` too."""
    return isinstance(node, Scalar) and "partitions" in node


def relocation(inner: Scalar, file: str) -> Relocate:
    """Maps the lines of `inner` to those of the file that holds it.

    Every style of YAML text moves blanks and line breaks about, but keeps the other characters in
    order. So a line is found by counting the characters before it that are not blank.
    """
    if not isinstance(inner, Passage):
        return lambda _: inner.line
    ends = list(accumulate(map(_ink, _source_lines(inner, file))))
    starts = list(accumulate(map(_ink, LINE_BREAK.split(inner)), initial=0))
    last = max(starts[-1] - 1, 0)
    return lambda line: inner.line + bisect_right(ends, min(starts[line], last), hi=len(ends) - 1)


def _ink(line: str) -> int:
    return len(_BLANK.sub("", line))


def _source_lines(inner: Passage, file: str) -> list[str]:
    """The lines that spell `inner`, with one character that is not blank for each of its own."""
    start, end, style = inner.event.start_mark, inner.event.end_mark, inner.event.style
    lines = LINE_BREAK.split(file)[start.line : end.line + 1]
    if style in "|>":
        return ["", *lines[1:]]
    lines[0] = lines[0][start.column :].partition(style)[2]
    if style == "'":
        return [line.replace("''", "'") for line in lines]
    return [_ESCAPE.sub(_stand_in, line) for line in lines]


def _stand_in(escape: re.Match[str]) -> str:
    return "" if _BLANK_ESCAPE.fullmatch(escape[0]) else "?"
