"""Intact: the stored rows are an unbroken chain, and each one's columns repeat its payload."""

from collections.abc import Container
from typing import NamedTuple

from hoofprint.audit.envelopes import read_envelope
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.codec import UnreadableEvent
from hoofprint.eventstore import Row, chain_hash
from hoofprint.proofs.merkle import CompactRange, leaf_hash


class Mark(NamedTuple):
    """What a checkpoint at some event is compared with."""

    hash: bytes
    subtrees: list[tuple[int, bytes]]  # from the start of the stretch


class Integrity:
    def __init__(self, seq: int, digest: bytes, wanted: Container[int], *, with_tree: bool) -> None:
        self.verdict = HOLDS
        self.seq, self.ends_batch = seq, True
        self.marks: dict[int, Mark] = {}
        self.leaves = CompactRange(seq)
        self._hash, self._wanted, self._with_tree = digest, wanted, with_tree

    def take(self, row: Row) -> None:
        """The row that has the next number."""
        self.seq = row.seq
        if self.verdict is not HOLDS:
            return
        if problem := self._fault_in(row):
            self.verdict = Verdict(row.seq, problem)
            return
        self._hash = row.hash
        if self._with_tree:
            self.leaves.append(1, leaf_hash(row.payload))
        if row.seq in self._wanted:
            self.marks[row.seq] = Mark(row.hash, self.leaves.subtrees.copy())

    def fail(self, verdict: Verdict) -> None:
        if self.verdict is HOLDS:
            self.verdict = verdict

    def _fault_in(self, row: Row) -> str | None:
        if row.hash != chain_hash(self._hash, row.payload):
            return "it does not match its hash: it was changed or moved"
        try:
            said = read_envelope(row.payload)
        except UnreadableEvent as error:
            return str(error)
        self.ends_batch = said.last
        columns = said.seq, said.at, said.type, said.id
        if columns == row[:4]:
            return None
        return next(
            f"its column {name} holds {stored!r:.60}, but its payload says {due!r:.60}"
            for name, stored, due in zip(Row._fields, row, columns, strict=False)
            if stored != due
        )
