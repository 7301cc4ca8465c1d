"""The verdict on the whole chain, from what the stretches found and what checkpoints promise."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hoofprint.audit.checkpoints import AnyCheckpoint, Checkpoint, promised_seq
from hoofprint.audit.stretches import Outcome
from hoofprint.audit.verdicts import HOLDS, Intact, Verdict
from hoofprint.eventstore import GENESIS
from hoofprint.proofs.merkle import CompactRange
from hoofprint.proofs.notes import Note, Unproven


def judge_chain(outcomes: list[Outcome], checkpoints: Iterable[AnyCheckpoint]) -> Intact:
    promises: dict[int, list[Checkpoint | Note]] = defaultdict(list)
    refused = HOLDS
    for one in checkpoints:
        if isinstance(one, Unproven):
            refused = Verdict(None, str(one))
        else:
            promises[promised_seq(one)].append(one)
    matched: list[int] = []
    signed: list[int] = []
    first, verdict = 1, _first_fault(outcomes, max(promises, default=0))
    for seq, digest, root in _marks(outcomes):
        if not (due := promises.get(seq)):
            continue
        if not all(
            one.root == root if isinstance(one, Note) else one.hash == digest for one in due
        ):
            problem = (
                f"its hash is not the checkpoint's: something from event {first} to here "
                "was rewritten, or the checkpoint is of another log"
            )
            verdict = refused = Verdict(seq, problem)
            break
        matched.append(seq)
        first = seq + 1
        if any(isinstance(one, Note) for one in due):
            signed.append(seq)
    if verdict.holds:
        verdict = refused
    doubted = None if refused.holds else first
    return Intact(verdict.holds, verdict.seq, verdict.problem, (*matched,), (*signed,), doubted)


def _marks(outcomes: list[Outcome]) -> Iterator[tuple[int, bytes, bytes]]:
    """Up to the first fault: an event, the chain's hash there, and the tree's root."""
    tree = CompactRange()
    yield 0, GENESIS, tree.root()
    for outcome in outcomes:
        for seq, mark in outcome.marks.items():
            yield seq, mark.hash, tree.root(mark.subtrees)
        if not outcome.intact.holds:
            return
        for subtree in outcome.subtrees:
            tree.append(*subtree)


def _first_fault(outcomes: list[Outcome], promised: int) -> Verdict:
    for outcome in outcomes:
        if not outcome.intact.holds:
            return outcome.intact
    last = outcomes[-1]
    if promised > last.reached:
        problem = f"it is missing: the log was cut short of the checkpoint at event {promised}"
        return Verdict(last.reached + 1, problem)
    if not last.ends_batch:
        return Verdict(last.reached + 1, "it is missing: the log ends inside a batch")
    return HOLDS
