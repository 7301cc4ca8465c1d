"""What a payload says about itself, whether or not this version knows its type."""

import re

import msgspec

from hoofprint.domain.codec import UnreadableEvent

HEX_HASH = re.compile(r"[0-9a-fA-F]{64}")


class Envelope(msgspec.Struct, frozen=True, gc=False):
    seq: int
    at: int
    type: str
    last: bool = False
    id: str | None = None


_decoder = msgspec.json.Decoder(Envelope)


def read_envelope(payload: bytes) -> Envelope:
    try:
        return _decoder.decode(payload)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UnreadableEvent(f"its payload is not an event: {error}") from None
