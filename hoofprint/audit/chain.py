"""The verdict on the whole chain, from what the stretches found and what checkpoints promise."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from hoofprint.audit.checkpoints import AnyCheckpoint, Checkpoint
from hoofprint.audit.stretches import Outcome
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.eventstore import GENESIS
from hoofprint.proofs.merkle import CompactRange
from hoofprint.proofs.notes import Note, Unproven


def judge_chain(
    outcomes: list[Outcome], checkpoints: Iterable[AnyCheckpoint]
) -> tuple[Verdict, tuple[int, ...], tuple[int, ...]]:
    """Also the events at which a checkpoint matched, and those at which a signed one did."""
    promises: dict[int, list[Checkpoint | Note]] = defaultdict(list)
    refused = HOLDS
    for one in checkpoints:
        if isinstance(one, Unproven):
            refused = Verdict(None, str(one))
        else:
            promises[one.size if isinstance(one, Note) else one.seq].append(one)
    matched: list[int] = []
    for seq, digest, root in _marks(outcomes):
        if not all(
            one.root == root if isinstance(one, Note) else one.hash == digest
            for one in promises.get(seq, ())
        ):
            first = matched[-1] + 1 if matched else 1
            problem = (
                f"its hash is not the checkpoint's: something from event {first} to here "
                "was rewritten, or the checkpoint is of another log"
            )
            verdict = Verdict(seq, problem)
            break
        if seq in promises:
            matched.append(seq)
    else:
        verdict = _first_fault(outcomes, max(promises, default=0))
    signed = (seq for seq in matched if any(isinstance(one, Note) for one in promises[seq]))
    return refused if verdict.holds else verdict, tuple(matched), tuple(signed)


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
