"""RFC 6962's Merkle tree. Leaves are counted from 0, so event `seq` is leaf `seq - 1`."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple


class Span(NamedTuple):
    """The leaves from `start` up to, but without, `end`."""

    start: int
    end: int

    def halves(self) -> tuple["Span", "Span"]:
        """The left one is the largest power of two that leaves something for the right one."""
        middle = self.start + (1 << (self.end - self.start - 1).bit_length() - 1)
        return Span(self.start, middle), Span(middle, self.end)


def leaf_hash(payload: bytes) -> bytes:
    return sha256(b"\0" + payload).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class CompactRange:
    """Consecutive leaves, held as the fewest whole subtrees that cover them."""

    def __init__(self, start: int = 0) -> None:
        self.subtrees: list[tuple[int, bytes]] = []  # the size and hash of each
        self._end = start

    def append(self, size: int, digest: bytes) -> None:
        subtrees = self.subtrees
        self._end += size
        while subtrees and subtrees[-1][0] == size and not self._end % (2 * size):
            size, digest = 2 * size, node_hash(subtrees.pop()[1], digest)
        subtrees.append((size, digest))

    def root(self, more: Iterable[tuple[int, bytes]] = ()) -> bytes:
        """Of a range that starts at leaf 0, continued by the subtrees of the next range."""
        whole = CompactRange()
        for subtree in (*self.subtrees, *more):
            whole.append(*subtree)
        digest = whole.subtrees.pop()[1] if whole.subtrees else sha256().digest()
        for _, left in reversed(whole.subtrees):
            digest = node_hash(left, digest)
        return digest


def siblings(index: int, size: int) -> list[Span]:
    """The subtrees whose hashes prove leaf `index`, from the leaf upwards."""
    found, span = [], Span(0, size)
    while span.end - span.start > 1:
        left, right = span.halves()
        span, other = (left, right) if index < left.end else (right, left)
        found.append(other)
    return found[::-1]


def is_included(payload: bytes, index: int, path: list[bytes], size: int, root: bytes) -> bool:
    spans = siblings(index, size)
    if not 0 <= index < size or len(path) != len(spans):
        return False
    digest = leaf_hash(payload)
    for span, other in zip(spans, path, strict=True):
        digest = node_hash(other, digest) if span.start < index else node_hash(digest, other)
    return digest == root
