"""Maps the lines of a text within a YAML file to those of the file."""

import re
from bisect import bisect_right
from itertools import accumulate

from hoofprint.domain.config.tree import LINE_BREAK, Passage, Relocate, Scalar

_ESCAPE = re.compile(r"\\(?:x..|u.{4}|U.{8}|.|$)")
_BLANK_ESCAPE = re.compile(r"\\(?:[nrt \tNLP]|x0[9aAdD]|x20|u000[9aAdD]|u0020|)")
_BLANK = re.compile("[ \t\x85\u2028\u2029]")


def relocation(inner: Scalar, file: list[str], outer: Relocate) -> Relocate:
    """For the lines of `inner`. `file` has the lines that hold it, and `outer` relocates those.

    Every style of YAML text moves blanks and line breaks about, but keeps the other characters in
    order. So a line is found by counting the characters before it that are not blank.
    """
    if not isinstance(inner, Passage) or inner.event.start_mark.line == inner.event.end_mark.line:
        return lambda _: inner.line
    ends = list(accumulate(map(_ink, _source_lines(inner, file))))
    starts = list(accumulate(map(_ink, LINE_BREAK.split(inner)), initial=0))
    last = max(starts[-1] - 1, 0)
    top = inner.event.start_mark.line
    return lambda line: outer(top + bisect_right(ends, min(starts[line], last), hi=len(ends) - 1))


def _ink(line: str) -> int:
    return len(_BLANK.sub("", line))


def _source_lines(inner: Passage, file: list[str]) -> list[str]:
    """The lines that spell `inner`, with one character that is not blank for each of its own."""
    start, end, style = inner.event.start_mark, inner.event.end_mark, inner.event.style
    lines = file[start.line : end.line + 1]
    if style in "|>":
        return ["", *lines[1:]]
    lines[0] = lines[0][start.column :].partition(style)[2]
    if style == "'":
        return [line.replace("''", "'") for line in lines]
    return [_ESCAPE.sub(_stand_in, line) for line in lines]


def _stand_in(escape: re.Match[str]) -> str:
    return "" if _BLANK_ESCAPE.fullmatch(escape[0]) else "?"
