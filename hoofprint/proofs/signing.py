"""Signing the log as it stands."""

import hmac
from base64 import b64encode
from collections.abc import Callable

from hoofprint.eventstore import EventStore
from hoofprint.output.answers import Answer
from hoofprint.proofs.keys import SigningKey
from hoofprint.proofs.merkle import Span
from hoofprint.proofs.notes import sign_note
from hoofprint.proofs.tree import LogTree


class SignedCheckpoint(Answer, frozen=True):
    origin: str
    size: int  # the number of events
    root: str  # in base64
    note: str


def sign_checkpoint(
    store: EventStore, key: SigningKey, size: int, progress: Callable[[int], None] = lambda _: None
) -> SignedCheckpoint:
    # Who can write to the cache, but lacks the key, must not choose what is signed.
    secret = hmac.digest(key.seed, b"hoofprint tree cache", "sha256")
    root = LogTree(store, secret, progress).hash_of(Span(0, size))
    note = sign_note(key, size, root)
    return SignedCheckpoint(key.name, size, b64encode(root).decode(), note.text)
