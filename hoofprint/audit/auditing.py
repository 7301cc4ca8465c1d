"""One pass over the log, on which each claim is judged by itself."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from hoofprint.audit.checkpoints import Checkpoint
from hoofprint.audit.consistency import Consistency
from hoofprint.audit.envelopes import read_envelope
from hoofprint.audit.integrity import Integrity
from hoofprint.audit.redecision import Redecision
from hoofprint.audit.verdicts import Audit, Consistent, Intact, Redecidable, Verdict
from hoofprint.domain.codec import UnreadableEvent, decode, encode
from hoofprint.domain.events import Event
from hoofprint.eventstore import DamagedLog, EventStore, Head, Row

_EVENTS_PER_REPORT = 1000


class _Gap(Exception):
    """No claim can be followed past this event."""

    def __init__(self, seq: int, problem: str) -> None:
        self.verdict = Verdict(seq, problem)


def audit(
    store: EventStore,
    *,
    redecide: bool = False,
    checkpoints: Iterable[Checkpoint] = (),
    progress: Callable[[int], None] = lambda _: None,
) -> Audit:
    """Audit the log up to its present end. `progress` is told how many events are done."""
    head = store.head()
    integrity = Integrity(checkpoints)
    consistency = Consistency(store)
    redecision = Redecision()
    replays: list[Consistency | Redecision] = [consistency]
    if redecide:
        replays.append(redecision)
    try:
        for row in _numbered_rows(store, head, integrity):
            integrity.take(row)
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
    integrity.finish()
    if integrity.verdict.holds and (fault := store.storage_fault()):
        integrity.fail(Verdict(1, f"answers may read other events than the audit did: {fault}"))
    for claim in replays:
        claim.finish()
    return Audit(
        passed=all(claim.verdict.holds for claim in (integrity, consistency, redecision)),
        seq=head.seq,
        hash=head.hash.hex(),
        intact=Intact(*_finding(integrity.verdict), tuple(integrity.matched)),
        consistent=Consistent(*_finding(consistency.verdict), consistency.snapshots),
        redecidable=(
            Redecidable(*_finding(redecision.verdict), redecision.batches) if redecide else None
        ),
    )


def _finding(verdict: Verdict) -> tuple[bool, int | None, str | None]:
    return verdict.holds, verdict.seq, verdict.problem


def _numbered_rows(store: EventStore, head: Head, integrity: Integrity) -> Iterator[Row]:
    """Rows 1, 2, 3 and so on up to the head."""
    seq = 0
    try:
        for row in _readable_rows(store, head):
            if row.seq <= seq:
                integrity.fail(Verdict(row.seq, "a row of this number does not belong in the log"))
            elif row.seq == seq + 1:
                seq += 1
                yield row
            else:
                break
    except DamagedLog as error:
        raise _Gap(seq + 1, f"the log cannot be read from here on: {error.reason}") from None
    if seq < head.seq:
        raise _Gap(seq + 1, "it is missing")


def _readable_rows(store: EventStore, head: Head) -> Iterator[Row]:
    """Rows come by the thousand, so after a failure they are read singly, to find the first."""
    seq = 0
    try:
        for row in store.rows(upto=head.seq):
            yield row
            seq = row.seq
    except DamagedLog:
        while seq < head.seq and (single := store.row(seq := seq + 1)):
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
    if encode(event) != row.payload and _respelled(row.payload) != row.payload:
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
