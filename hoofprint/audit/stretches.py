"""Auditing one stretch of the log, from the state that the log's snapshots give for its start.

That state is not trusted: the stretch counts only if the one before arrives at the same.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from hoofprint.audit.consistency import Consistency
from hoofprint.audit.decoding import decode_rows
from hoofprint.audit.integrity import Integrity, Mark
from hoofprint.audit.snapshots import is_same_state, state_digest
from hoofprint.audit.splitting import Stretch
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.codec import UnreadableEvent
from hoofprint.domain.events import Event
from hoofprint.engine.replay import nearest_snapshot, state_at
from hoofprint.eventstore import GENESIS, DamagedLog, EventStore, Row
from hoofprint.eventstore.chain import Values
from hoofprint.projections.state import INITIAL, State


@dataclass(frozen=True)
class Boundary:
    """All that one stretch hands on to the next."""

    hash: bytes
    rules: int
    state: str | None  # its digest; None where nothing was folded


@dataclass(frozen=True)
class Outcome:
    stretch: Stretch
    start: Boundary | None = None  # None if it could not start
    end: Boundary | None = None  # None unless the next stretch can go on from here
    intact: Verdict = HOLDS
    consistent: Verdict = HOLDS
    redecidable: Verdict = HOLDS
    reached: int = 0  # the last event before a gap, or `upto`
    ends_batch: bool = True
    marks: dict[int, Mark] = field(default_factory=dict)
    subtrees: list[tuple[int, bytes]] = field(default_factory=list)
    snapshots: dict[int, str] = field(default_factory=dict)  # the digest of each that is true
    batches: int = 0


class _Gap(Exception):
    """No claim can be followed past this event."""

    def __init__(self, seq: int, problem: str) -> None:
        self.verdict = Verdict(seq, problem)


def audit_stretch(
    store: EventStore,
    stretch: Stretch,
    progress: Callable[[int], None] = lambda _: None,
    on_events: Callable[[Sequence[Event]], None] = lambda _: None,
) -> Outcome:
    try:
        start, state = _start_of(store, stretch)
    except Exception:  # whatever was forged there, an earlier stretch finds it
        return Outcome(stretch)
    integrity = Integrity(stretch.after, start.hash, stretch.marks, with_tree=stretch.with_tree)
    consistency = Consistency(store, state, stretch)
    redecision = None
    if stretch.fold and stretch.redecide:
        from hoofprint.audit.redecision import Redecision  # which imports the scheduler

        redecision = Redecision(state, start.rules)
    replays = [claim for claim in (consistency, redecision) if claim and stretch.fold]
    row = None
    try:
        for rows in _numbered_pages(store, stretch, integrity):
            events, exact, readable = decode_rows(rows if replays else ())
            integrity.take(rows, events if exact else ())
            for claim in replays:
                claim.take(events)
                if not readable.holds:
                    claim.fail(readable)
            if consistency.verdict.holds:
                on_events(events)
            row = Row(*rows[-1])
            progress(row.seq)
    except _Gap as gap:
        integrity.fail(gap.verdict)
        for claim in replays:
            claim.fail(gap.verdict)
    for claim in replays:
        claim.finish()
    end = None
    if not stretch.fold:
        with suppress(UnreadableEvent):
            end = _boundary(row, None) if row and integrity.verdict.holds else None
    elif consistency.is_settled and all(claim.verdict.holds for claim in replays):
        state = consistency.state
        if not redecision or is_same_state(redecision.state, state):
            end = _boundary(row, state) if row else start
    return Outcome(
        stretch,
        start,
        end,
        integrity.verdict,
        consistency.verdict,
        redecision.verdict if redecision else HOLDS,
        integrity.seq,
        integrity.ends_batch,
        integrity.marks,
        integrity.leaves.subtrees,
        consistency.snapshots,
        redecision.batches if redecision else 0,
    )


def _start_of(store: EventStore, stretch: Stretch) -> tuple[Boundary, State]:
    if not (seq := stretch.after):
        return Boundary(GENESIS, 1, state_digest(INITIAL) if stretch.fold else None), INITIAL
    if (row := store.row(seq)) is None:
        raise DamagedLog(f"event {seq} is missing")
    if not stretch.fold:
        return _boundary(row, None), INITIAL
    state = nearest_snapshot(store, seq)
    if stretch.from_snapshot and state.seq != seq:  # or each worker might replay from event 1
        raise DamagedLog(f"the snapshot at event {seq} is damaged")
    state = state_at(store, seq, state)
    return _boundary(row, state), state


def _boundary(row: Row, state: State | None) -> Boundary:
    events, _, readable = decode_rows([row])
    if not events:
        raise UnreadableEvent(readable.problem)
    return Boundary(row.hash, events[0].rules, state_digest(state) if state else None)


def _numbered_pages(
    store: EventStore, stretch: Stretch, integrity: Integrity
) -> Iterator[Sequence[Values]]:
    """One row of each number, in order."""
    due = stretch.after + 1
    try:
        for page in _readable_pages(store, stretch):
            in_order = [row[0] for row in page] == list(range(due, due + len(page)))
            for rows in [page] if in_order else ([row] for row in page):
                if (seq := rows[0][0]) > due:
                    raise _Gap(due, "it is missing")
                if seq < due:
                    integrity.fail(Verdict(seq, "a row of this number does not belong in the log"))
                else:
                    due += len(rows)
                    yield rows
    except DamagedLog as error:
        raise _Gap(due, f"the log cannot be read from here on: {error.reason}") from None
    if due <= stretch.upto:
        raise _Gap(due, "it is missing")


def _readable_pages(store: EventStore, stretch: Stretch) -> Iterator[Sequence[Values]]:
    """After a failure the rows are read singly, to find the first that cannot be read."""
    seq = stretch.after
    try:
        for page in store.pages(seq, stretch.upto):
            yield page
            seq = page[-1][0]
    except DamagedLog:
        while seq < stretch.upto and (single := store.row(seq := seq + 1)):
            yield [single]
