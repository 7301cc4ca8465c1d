"""Auditing one stretch of the log, from the state that the log's snapshots give for its start.

That state is not trusted: the stretch counts only if the one before arrives at the same.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from hoofprint.audit.consistency import Consistency
from hoofprint.audit.envelopes import read_envelope
from hoofprint.audit.integrity import Integrity, Mark
from hoofprint.audit.redecision import Redecision
from hoofprint.audit.snapshots import is_same_state, state_digest
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.codec import UnreadableEvent, decode
from hoofprint.domain.events import Event
from hoofprint.engine.replay import nearest_snapshot, state_at
from hoofprint.eventstore import GENESIS, DamagedLog, EventStore, Row
from hoofprint.projections.state import INITIAL, State

_EVENTS_PER_REPORT = 1000

_to_json = msgspec.json.Encoder().encode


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
    store: EventStore, stretch: Stretch, progress: Callable[[int], None] = lambda _: None
) -> Outcome:
    try:
        start, state = _start_of(store, stretch)
    except Exception:  # whatever was forged there, an earlier stretch finds it
        return Outcome(stretch)
    integrity = Integrity(stretch.after, start.hash, stretch.marks, with_tree=stretch.with_tree)
    consistency = Consistency(store, state, stretch.snapshots, stretch.repeat)
    redecision = Redecision(state, start.rules)
    replays: list[Consistency | Redecision] = [consistency] if stretch.fold else []
    if stretch.fold and stretch.redecide:
        replays.append(redecision)
    row = None
    try:
        for row in _numbered_rows(store, stretch, integrity):
            integrity.take(row)
            if replays:
                try:
                    event = _decode(row)
                except UnreadableEvent as error:
                    for claim in replays:
                        claim.fail(Verdict(row.seq, f"it cannot be read: {error}"))
                else:
                    for claim in replays:
                        claim.take(event)
            if not row.seq % _EVENTS_PER_REPORT:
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
        if not stretch.redecide or is_same_state(redecision.state, state):
            end = _boundary(row, state) if row else start
    return Outcome(
        stretch,
        start,
        end,
        integrity.verdict,
        consistency.verdict,
        redecision.verdict,
        integrity.seq,
        integrity.ends_batch,
        integrity.marks,
        integrity.leaves.subtrees,
        consistency.snapshots,
        redecision.batches,
    )


def _start_of(store: EventStore, stretch: Stretch) -> tuple[Boundary, State]:
    if not (seq := stretch.after):
        return Boundary(GENESIS, 1, state_digest(INITIAL) if stretch.fold else None), INITIAL
    if (row := store.row(seq)) is None:
        raise DamagedLog(f"event {seq} is missing")
    if not stretch.fold:
        return _boundary(row, None), INITIAL
    state = state_at(store, seq, nearest_snapshot(store, seq))
    return _boundary(row, state), state


def _boundary(row: Row, state: State | None) -> Boundary:
    return Boundary(row.hash, _decode(row).rules, state_digest(state) if state else None)


def _numbered_rows(store: EventStore, stretch: Stretch, integrity: Integrity) -> Iterator[Row]:
    """One row of each number, in order."""
    seq = stretch.after
    try:
        for row in _readable_rows(store, stretch):
            if row.seq == seq + 1:
                seq += 1
                yield row
            elif row.seq <= seq:
                integrity.fail(Verdict(row.seq, "a row of this number does not belong in the log"))
            else:
                break
    except DamagedLog as error:
        raise _Gap(seq + 1, f"the log cannot be read from here on: {error.reason}") from None
    if seq < stretch.upto:
        raise _Gap(seq + 1, "it is missing")


def _readable_rows(store: EventStore, stretch: Stretch) -> Iterator[Row]:
    """Rows come by the thousand, so after a failure they are read singly, to find the first."""
    seq = stretch.after
    try:
        for row in store.rows(seq, stretch.upto):
            yield row
            seq = row.seq
    except DamagedLog:
        while seq < stretch.upto and (single := store.row(seq := seq + 1)):
            yield single


def _decode(row: Row) -> Event:
    """The payload counts, whatever the columns say."""
    try:
        event = decode(row.type, row.payload)
    except UnreadableEvent:
        event = decode(read_envelope(row.payload).type, row.payload)
    if event.seq != row.seq:
        raise UnreadableEvent(f"it holds the payload of event {event.seq}")
    # An older event lacks the fields that were added since, so its own bytes are the measure.
    if _to_json(event) != row.payload and _respelled(row.payload) != row.payload:
        raise UnreadableEvent(
            "it is not spelled as hoofprint writes JSON, so a search could miss it: "
            "it has a needless escape or space, or gives a field twice"
        )
    return event


def _respelled(payload: bytes) -> bytes | None:
    try:
        return msgspec.json.encode(msgspec.json.decode(payload))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
