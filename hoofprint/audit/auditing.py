"""The audit: split the log into stretches, check each, and join what they found."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import msgspec

from hoofprint.audit import receipts
from hoofprint.audit.chain import judge_chain
from hoofprint.audit.checkpoints import AnyCheckpoint
from hoofprint.audit.receipts import Receipt
from hoofprint.audit.splitting import Stretch, merged, split, whole_log
from hoofprint.audit.stretches import Outcome, audit_stretch
from hoofprint.audit.verdicts import Audit, Consistent, Redecidable, Verdict
from hoofprint.audit.workers import Workers
from hoofprint.domain.events import Event
from hoofprint.eventstore import DamagedLog, EventStore
from hoofprint.projections.state import INITIAL
from hoofprint.query.provenance import Provenance, provenance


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
    on_events: Callable[[Sequence[Event]], None] = lambda _: None,
) -> Audit:
    """Audit the log up to its present end, and `save` a receipt if it passes.

    `progress` is told how many events are done, and `remark` what affects only the speed.
    `on_events` is given each page that this process finds legal; a page may come twice.
    """
    head, checkpoints = store.head(), list(checkpoints)
    whole = whole_log(store, head.seq, checkpoints, redecide)
    run = _Run(store, whole, workers, progress, remark, on_events)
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
        on_events: Callable[[Sequence[Event]], None],
    ) -> None:
        self._store, self._whole, self._workers = store, whole, workers
        self._progress, self._remark = progress, remark
        self._audit = partial(audit_stretch, store, progress=progress, on_events=on_events)
        self.storage_fault: str | None = None

    def from_start(self) -> list[Outcome]:
        if self._whole.lacks_snapshots:
            self._remark(
                "This log has no usable snapshots, so the audit runs on one core. "
                "`hoofprint rebuild` makes them."
            )
        stretches = split(self._store, self._whole)
        return self._to_the_end(self._joined(stretches, None), None) or [self._alone(0)]

    def resumed(self, receipt: Receipt) -> list[Outcome] | None:
        """None if the receipt does not apply."""
        whole, reason = self._whole, "the log has changed before its last event"
        try:
            snapshots = receipts.snapshots_still_true(self._store, receipt, whole.redecide)
        except receipts.Outdated as error:
            reason = str(error)
        else:
            old = split(self._store, replace(whole, upto=receipt.seq, fold=False))
            new = split(self._store, replace(whole, after=receipt.seq))
            outcomes = self._joined(old + new, receipt)
            old_part_holds = outcomes and outcomes[-1].stretch.upto >= receipt.seq
            if old_part_holds and (outcomes := self._to_the_end(outcomes, receipt)):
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
                workers, stretches = None, list(merged(stretches, self._whole))
                results = map(self._audit, stretches)
            self.storage_fault = self._store.storage_fault()  # while the workers run
            for outcome in results:
                if outcome.stretch.from_snapshot and outcome.stretch.fold and not outcome.start:
                    self._remark(
                        f"The snapshot at event {outcome.stretch.after} is damaged, so the audit "
                        "goes on from there on one core. `hoofprint rebuild` remakes it."
                    )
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
            return digest == self._store.hash_at(stretch.upto)
        return False

    def _to_the_end(self, joined: list[Outcome], receipt: Receipt | None) -> list[Outcome]:
        """After a stretch that failed no start is proved, so the rest is followed in one piece."""
        if joined and joined[-1].stretch.fold and joined[-1].stretch.upto == self._whole.upto:
            return joined
        rest = self._alone(joined[-1].stretch.upto if joined else 0)
        return [*joined, rest] if _follows(rest, joined, receipt) else []

    def _alone(self, after: int) -> Outcome:
        return self._audit(replace(self._whole, after=after))


def _follows(outcome: Outcome, before: list[Outcome], receipt: Receipt | None) -> bool:
    if not before or not outcome.start:
        return outcome.start is not None
    due = before[-1].end
    if due and receipt and outcome.stretch.after == receipt.seq:
        if due.hash.hex() != receipt.hash:
            return False
        due = replace(due, state=receipt.state)
    return outcome.start == due


def _provenance(store: EventStore, trusted: int) -> Provenance | None:
    with suppress(DamagedLog):
        return provenance(store, INITIAL, 0, trusted) if trusted > 0 else None
    return None


def _finding(verdict: Verdict) -> tuple[bool, int | None, str | None]:
    return verdict.holds, verdict.seq, verdict.problem
