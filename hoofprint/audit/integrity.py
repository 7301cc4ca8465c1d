"""Intact: the stored rows are an unbroken chain, and each one's columns repeat its payload."""

from collections import defaultdict
from collections.abc import Iterable

from hoofprint.audit.checkpoints import Checkpoint
from hoofprint.audit.envelopes import read_envelope
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.codec import UnreadableEvent
from hoofprint.eventstore import GENESIS, Row, chain_hash


class Integrity:
    def __init__(self, checkpoints: Iterable[Checkpoint]) -> None:
        self.verdict = HOLDS
        self.matched: list[int] = []
        self._expected: dict[int, set[bytes]] = defaultdict(set)
        for checkpoint in checkpoints:
            self._expected[checkpoint.seq].add(checkpoint.hash)
        self._seq, self._hash, self._ends_batch = 0, GENESIS, True
        if 0 in self._expected:
            self._compare_checkpoint()

    def take(self, row: Row) -> None:
        """The row that has the next number."""
        if self.verdict is not HOLDS:
            return
        if problem := self._fault_in(row):
            self.fail(Verdict(row.seq, problem))
        self._seq, self._hash = row.seq, row.hash
        if row.seq in self._expected and not problem:
            self._compare_checkpoint()

    def fail(self, verdict: Verdict) -> None:
        if self.verdict is HOLDS:
            self.verdict = verdict

    def finish(self) -> None:
        if (promised := max(self._expected, default=0)) > self._seq:
            problem = f"it is missing: the log was cut short of the checkpoint at event {promised}"
            self.fail(Verdict(self._seq + 1, problem))
        elif not self._ends_batch:
            self.fail(Verdict(self._seq + 1, "it is missing: the log ends inside a batch"))

    def _fault_in(self, row: Row) -> str | None:
        if row.hash != chain_hash(self._hash, row.payload):
            return "it does not match its hash: it was changed or moved"
        try:
            said = read_envelope(row.payload)
        except UnreadableEvent as error:
            return str(error)
        self._ends_batch = said.last
        columns = said.seq, said.at, said.type, said.id
        if columns == row[:4]:
            return None
        return next(
            f"its column {name} holds {stored!r:.60}, but its payload says {due!r:.60}"
            for name, stored, due in zip(Row._fields, row, columns, strict=False)
            if stored != due
        )

    def _compare_checkpoint(self) -> None:
        if self._expected[self._seq] == {self._hash}:
            self.matched.append(self._seq)
            return
        first = self.matched[-1] + 1 if self.matched else 1
        problem = (
            f"its hash is not the checkpoint's: something from event {first} to here "
            "was rewritten, or the checkpoint is of another log"
        )
        self.fail(Verdict(self._seq, problem))
