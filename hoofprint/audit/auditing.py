"""The audit: split the log into stretches, check each, and join what they found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import msgspec

from hoofprint.audit import receipts
from hoofprint.audit.chain import judge_chain
from hoofprint.audit.checkpoints import AnyCheckpoint
from hoofprint.audit.envelopes import read_envelope
from hoofprint.audit.receipts import Receipt
from hoofprint.audit.stretches import Outcome, Stretch, audit_stretch
from hoofprint.audit.verdicts import Audit, Consistent, Redecidable, Verdict
from hoofprint.audit.workers import Workers
from hoofprint.domain.codec import UnreadableEvent
from hoofprint.eventstore import DamagedLog, EventStore
from hoofprint.projections.snapshot import SNAPSHOT_VERSION
from hoofprint.projections.state import INITIAL
from hoofprint.proofs.notes import Note, Unproven
from hoofprint.proofs.tree import hash_at
from hoofprint.query.provenance import Provenance, provenance

# The split depends on the log alone, so that every way of running it makes the same checks.
_SHORTEST_STRETCH, _LONG_STRETCH = 20_000, 250_000
_STRETCHES = 64


def audit(
    store: EventStore,
    *,
    redecide: bool = False,
    checkpoints: Iterable[AnyCheckpoint] = (),
    workers: Workers | None = None,
    resume: Receipt | None = None,
    save: Path | None = None,
    progress: Callable[[int], None] = lambda _: None,
    remark: Callable[[str], None] = lambda _: None,
) -> Audit:
    """Audit the log up to its present end, and `save` a receipt if it passes.

    `progress` is told how many events are done, and `remark` what affects only the speed.
    """
    head, checkpoints = store.head(), list(checkpoints)
    run = _Run(store, _whole_log(store, head.seq, checkpoints, redecide), workers, progress, remark)
    resumed = run.resumed(resume) if resume else None
    outcomes = resumed or run.from_start()
    chain = judge_chain(outcomes, checkpoints)
    if chain.holds and run.storage_fault:
        problem = f"answers may read other events than the audit did: {run.storage_fault}"
        chain = msgspec.structs.replace(chain, holds=False, seq=1, problem=problem)
    last = outcomes[-1]  # only it can fail the other claims
    snapshots = {seq: digest for outcome in outcomes for seq, digest in outcome.snapshots.items()}
    batches = sum(outcome.batches for outcome in outcomes)
    bad = [seq for seq in (chain.seq, last.consistent.seq) if seq is not None]
    found = Audit(
        passed=chain.holds and last.consistent.holds and last.redecidable.holds,
        seq=head.seq,
        hash=head.hash.hex(),
        intact=chain,
        consistent=Consistent(*_finding(last.consistent), len(snapshots)),
        redecidable=Redecidable(*_finding(last.redecidable), batches) if redecide else None,
        provenance=_provenance(store, min(bad, default=head.seq + 1) - 1),
    )
    if save and found.passed and last.end:
        receipts.save(save, head.seq, last.end, snapshots, batches if redecide else None)
    return found


class _Run:
    def __init__(
        self,
        store: EventStore,
        whole: Stretch,
        workers: Workers | None,
        progress: Callable[[int], None],
        remark: Callable[[str], None],
    ) -> None:
        self._store, self._whole, self._workers = store, whole, workers
        self._progress, self._remark = progress, remark
        self.storage_fault: str | None = None

    def from_start(self) -> list[Outcome]:
        whole = self._whole
        stretches = self._split(0, whole.upto, fold=True)
        if len(stretches) == 1 and whole.upto > 2 * _SHORTEST_STRETCH and not whole.snapshots:
            self._remark(
                "This log has no usable snapshots, so the audit runs on one core. "
                "`hoofprint rebuild` makes them."
            )
        return self._to_the_end(self._joined(stretches, None), None) or [self._alone(0)]

    def resumed(self, receipt: Receipt) -> list[Outcome] | None:
        """None if the receipt does not apply."""
        whole, reason = self._whole, "the log has changed before its last event"
        try:
            snapshots = receipts.snapshots_still_true(self._store, receipt, whole.redecide)
        except receipts.Outdated as error:
            reason = str(error)
        else:
            old = self._split(0, receipt.seq, fold=False)
            outcomes = self._joined(old + self._split(receipt.seq, whole.upto, fold=True), receipt)
            if len(outcomes) >= len(old) and (outcomes := self._to_the_end(outcomes, receipt)):
                self._remark(
                    f"Events up to {receipt.seq} were not replayed: the receipt vouches for them."
                )
                batches = receipt.batches or 0
                return [replace(outcomes[0], snapshots=snapshots, batches=batches), *outcomes[1:]]
        self._remark(f"The receipt does not apply, so this is a full audit: {reason}.")
        return None

    def _joined(self, stretches: list[Stretch], receipt: Receipt | None) -> list[Outcome]:
        """The first outcomes, as far as each goes on from the last and arrives at its own end."""
        joined: list[Outcome] = []
        with ExitStack() as stack:
            workers = self._workers
            results: Iterator[Outcome]
            if workers and workers.are_worth_starting(stretches):
                results = stack.enter_context(workers.auditing(stretches))
            else:
                workers = None
                results = (audit_stretch(self._store, one, self._progress) for one in stretches)
            self.storage_fault = self._store.storage_fault()  # while the workers run
            for outcome in results:
                if not _follows(outcome, joined, receipt):
                    break
                if not workers and outcome.stretch is stretches[-1]:
                    return [*joined, outcome]  # nothing needs its end
                if not (outcome.end and self._is_of_this_log(outcome.stretch, outcome.end.hash)):
                    break
                joined.append(outcome)
                self._progress(outcome.reached)
        return joined

    def _is_of_this_log(self, stretch: Stretch, digest: bytes) -> bool:
        """A worker may have found another log under the same name."""
        with suppress(DamagedLog):
            return digest == hash_at(self._store, stretch.upto)
        return False

    def _to_the_end(self, joined: list[Outcome], receipt: Receipt | None) -> list[Outcome]:
        """After a stretch that failed no start is proved, so the rest is followed in one piece."""
        if joined and joined[-1].stretch.fold and joined[-1].stretch.upto == self._whole.upto:
            return joined
        rest = self._alone(joined[-1].stretch.upto if joined else 0)
        return [*joined, rest] if _follows(rest, joined, receipt) else []

    def _alone(self, after: int) -> Outcome:
        return audit_stretch(self._store, replace(self._whole, after=after), self._progress)

    def _split(self, after: int, upto: int, *, fold: bool) -> list[Stretch]:
        whole, cuts = self._whole, [after]
        length = max(_SHORTEST_STRETCH, min(_LONG_STRETCH, upto // _STRETCHES))
        for seq in sorted(whole.snapshots):
            if cuts[-1] + length <= seq < upto and _ends_batch(self._store, seq):
                cuts.append(seq)
        return [
            replace(
                whole,
                after=start,
                upto=end,
                fold=fold,
                marks=frozenset(seq for seq in whole.marks if start < seq <= end),
                snapshots=frozenset(seq for seq in whole.snapshots if start < seq <= end),
            )
            for start, end in pairwise([*cuts, upto])
        ]


def _whole_log(
    store: EventStore, upto: int, checkpoints: Sequence[AnyCheckpoint], redecide: bool
) -> Stretch:
    repeat = None
    with suppress(DamagedLog):  # reading the rows will say so
        repeat = store.first_repeated_command()
    marks = frozenset(
        one.size if isinstance(one, Note) else one.seq
        for one in checkpoints
        if not isinstance(one, Unproven)
    )
    with_tree = any(isinstance(one, Note) for one in checkpoints)
    snapshots = frozenset(store.snapshot_seqs(SNAPSHOT_VERSION))
    return Stretch(0, upto, True, redecide, with_tree, marks, snapshots, repeat)


def _follows(outcome: Outcome, before: list[Outcome], receipt: Receipt | None) -> bool:
    if not before or not outcome.start:
        return outcome.start is not None
    due = before[-1].end
    if due and receipt and outcome.stretch.after == receipt.seq:
        if due.hash.hex() != receipt.hash:
            return False
        due = replace(due, state=receipt.state)
    return outcome.start == due


def _ends_batch(store: EventStore, seq: int) -> bool:
    with suppress(DamagedLog, UnreadableEvent):
        return (row := store.row(seq)) is not None and read_envelope(row.payload).last
    return False


def _provenance(store: EventStore, trusted: int) -> Provenance | None:
    with suppress(DamagedLog):
        return provenance(store, INITIAL, 0, trusted) if trusted > 0 else None
    return None


def _finding(verdict: Verdict) -> tuple[bool, int | None, str | None]:
    return verdict.holds, verdict.seq, verdict.problem
