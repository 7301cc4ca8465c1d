"""A unified diff that stays quick when thousands of queues change at once.

`difflib` alone is quadratic then, so it compares only what lies between the lines that both texts
have once, such as the names of queues.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from difflib import Match, SequenceMatcher

_MOST_PAIRS = 10**6  # of lines between two anchors; a larger stretch counts as replaced


def text_diff(before: str, after: str) -> list[str]:
    """The hunks, without file names. Line endings do not count."""
    old, new = before.splitlines(), after.splitlines()
    lines = []
    for hunk in _Matcher(old, new).get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        lines.append(f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@")
        for tag, start, end, new_start, new_end in hunk:
            lines += [f"{' ' if tag == 'equal' else '-'}{line}" for line in old[start:end]]
            if tag != "equal":
                lines += [f"+{line}" for line in new[new_start:new_end]]
    return lines


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        for block in _matches(self._old, self._new):
            last = blocks[-1] if blocks else None
            if last and (last.a + last.size, last.b + last.size) == (block.a, block.b):
                blocks[-1] = last._replace(size=last.size + block.size)
            elif block.size:
                blocks.append(block)
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _matches(old: list[str], new: list[str]) -> Iterator[Match]:
    a = b = 0
    for end_a, end_b in [*_anchors(old, new), (len(old), len(new))]:
        left, right = old[a:end_a], new[b:end_b]
        if left == right:
            yield Match(a, b, len(left))
        elif len(left) * len(right) <= _MOST_PAIRS:
            for block in SequenceMatcher(None, left, right).get_matching_blocks():
                yield Match(a + block.a, b + block.b, block.size)
        yield Match(end_a, end_b, int(end_a < len(old)))
        a, b = end_a + 1, end_b + 1


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of the most lines that both texts have once, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    once = {line: a for a, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    places = {once[line]: b for b, line in enumerate(new) if line in once}
    ends: list[int] = []  # the lowest last place of a rising run, by its length
    previous: dict[int, int] = {}
    for a in places:
        length = bisect_left(ends, a)
        previous[a] = ends[length - 1] if length else -1
        ends[length : length + 1] = [a]
    anchors, a = [], ends[-1] if ends else -1
    while a >= 0:
        anchors.append((a, places[a]))
        a = previous[a]
    return anchors[::-1]
