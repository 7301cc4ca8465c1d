"""Cutting the log into stretches, at its snapshots."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from hoofprint.audit.checkpoints import AnyCheckpoint, promised_seq
from hoofprint.audit.envelopes import read_envelope
from hoofprint.domain.codec import UnreadableEvent
from hoofprint.eventstore import DamagedLog, EventStore
from hoofprint.projections.snapshot import SNAPSHOT_VERSION
from hoofprint.proofs.notes import Note, Unproven

# The split depends on the log alone, so that every way of running it makes the same checks.
_SHORTEST_STRETCH, _LONG_STRETCH = 20_000, 250_000
_STRETCHES = 64


@dataclass(frozen=True)
class Stretch:
    """The events with `after < seq <= upto`, and what to check of them."""

    after: int
    upto: int
    fold: bool  # if not, only the chain and the columns are checked
    redecide: bool
    with_tree: bool
    marks: frozenset[int]  # the events that checkpoints name
    snapshots: frozenset[int]
    repeat: int | None  # the first command whose id an earlier one has
    from_snapshot: bool = False  # it starts at a cut
    cuts: frozenset[int] = frozenset()  # the ends of those that it was merged from

    @property
    def lacks_snapshots(self) -> bool:
        """It is long enough to be split, but has no place to cut."""
        return not self.snapshots and self.upto - self.after > 2 * _SHORTEST_STRETCH


def whole_log(
    store: EventStore, upto: int, checkpoints: Sequence[AnyCheckpoint], redecide: bool
) -> Stretch:
    repeat = None
    with suppress(DamagedLog):  # reading the rows will say so
        repeat = store.first_repeated_command()
    marks = frozenset(promised_seq(one) for one in checkpoints if not isinstance(one, Unproven))
    with_tree = any(isinstance(one, Note) for one in checkpoints)
    snapshots = frozenset(store.snapshot_seqs(SNAPSHOT_VERSION))
    return Stretch(0, upto, True, redecide, with_tree, marks, snapshots, repeat)


def split(store: EventStore, whole: Stretch) -> list[Stretch]:
    cuts = [whole.after]
    length = max(_SHORTEST_STRETCH, min(_LONG_STRETCH, whole.upto // _STRETCHES))
    for seq in sorted(whole.snapshots):
        if cuts[-1] + length <= seq < whole.upto and _ends_batch(store, seq):
            cuts.append(seq)
    return [
        replace(
            whole,
            after=start,
            upto=end,
            from_snapshot=start != whole.after,
            marks=frozenset(seq for seq in whole.marks if start < seq <= end),
            snapshots=frozenset(seq for seq in whole.snapshots if start < seq <= end),
        )
        for start, end in pairwise([*cuts, whole.upto])
    ]


def merged(stretches: list[Stretch], whole: Stretch) -> Iterator[Stretch]:
    """For one process, which can go on from its own state instead of loading a snapshot."""
    for fold, group in groupby(stretches, lambda one: one.fold):
        run = list(group)
        cuts = frozenset(one.upto for one in run[:-1])
        yield replace(whole, after=run[0].after, upto=run[-1].upto, fold=fold, cuts=cuts)


def _ends_batch(store: EventStore, seq: int) -> bool:
    with suppress(DamagedLog, UnreadableEvent):
        return (row := store.row(seq)) is not None and read_envelope(row.payload).last
    return False
