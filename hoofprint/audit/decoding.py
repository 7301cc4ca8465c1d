"""From rows to events, more strictly than other readers. The payload counts, not the columns."""

from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from hoofprint.audit.envelopes import read_envelope
from hoofprint.audit.verdicts import HOLDS, Verdict
from hoofprint.domain.codec import UnreadableEvent, decode
from hoofprint.domain.events import Event
from hoofprint.eventstore.chain import Values

_to_json = msgspec.json.Encoder().encode


class Decoded(NamedTuple):
    events: list[Event]  # as far as they can be read
    exact: bool  # each payload has every field of its event, so none is a default
    verdict: Verdict = HOLDS


def decode_rows(rows: Iterable[Values]) -> Decoded:
    events: list[Event] = []
    exact = True
    for seq, _, kind, _, payload, _ in rows:
        try:
            try:
                event = decode(kind, payload)
            except UnreadableEvent:
                event = decode(read_envelope(payload).type, payload)
            if event.seq != seq:
                raise UnreadableEvent(f"it holds the payload of event {event.seq}")
            if _to_json(event) != payload:
                exact = False
                _require_plain_spelling(payload)
        except UnreadableEvent as error:
            return Decoded(events, exact, Verdict(seq, f"it cannot be read: {error}"))
        events.append(event)
    return Decoded(events, exact)


def _require_plain_spelling(payload: bytes) -> None:
    """An older event lacks the fields that were added since, so its own bytes are the measure."""
    try:
        respelled = _to_json(msgspec.json.decode(payload))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        respelled = None
    if respelled != payload:
        raise UnreadableEvent(
            "it is not spelled as hoofprint writes JSON, so a search could miss it: "
            "it has a needless escape or space, or gives a field twice"
        )
