"""Intact: the stored rows are an unbroken chain, and each one's columns repeat its payload."""

from collections.abc import Container, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from hoofprint.audit.envelopes import read_envelope
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.codec import UnreadableEvent
from hoofprint.domain.events import Event
from hoofprint.eventstore import Row, chain_hash
from hoofprint.eventstore.chain import Values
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

    def take(self, rows: Sequence[Values], events: Iterable[Event] = ()) -> None:
        """The rows that have the next numbers. Exact `events` of the first spare reading those."""
        self.seq = rows[-1][0]
        if self.verdict is HOLDS:
            self.verdict = self._first_fault(rows, events)

    def fail(self, verdict: Verdict) -> None:
        if self.verdict is HOLDS:
            self.verdict = verdict

    def _first_fault(self, rows: Sequence[Values], events: Iterable[Event]) -> Verdict:
        previous = self._hash
        for (seq, at, kind, command_id, payload, digest), event in zip_longest(rows, events):
            if digest != chain_hash(previous, payload):
                return Verdict(seq, "it does not match its hash: it was changed or moved")
            try:
                said = read_envelope(payload) if event is None else event
            except UnreadableEvent as error:
                return Verdict(seq, str(error))
            said_id = getattr(said, "id", None)
            if said.seq != seq or said.at != at or said.type != kind or said_id != command_id:
                due = said.seq, said.at, said.type, said_id
                return Verdict(seq, _difference((seq, at, kind, command_id), due))
            previous = digest
            if self._with_tree:
                self.leaves.append(1, leaf_hash(payload))
            if seq in self._wanted:
                self.marks[seq] = Mark(digest, self.leaves.subtrees.copy())
        self._hash, self.ends_batch = previous, said.last
        return HOLDS


def _difference(columns: Sequence[object], said: Sequence[object]) -> str:
    return next(
        f"its column {name} holds {stored!r:.60}, but its payload says {due!r:.60}"
        for name, stored, due in zip(Row._fields, columns, said, strict=False)
        if stored != due
    )
