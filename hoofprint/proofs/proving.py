"""Proving that one event is in a signed tree."""

import secrets
from collections.abc import Callable

from hoofprint.domain.errors import InputError
from hoofprint.eventstore import EventStore
from hoofprint.output.answers import Answer
from hoofprint.proofs.inclusion import Proof
from hoofprint.proofs.merkle import is_included, siblings
from hoofprint.proofs.notes import Note, Unproven
from hoofprint.proofs.tree import LogTree


class ProvedEvent(Answer, frozen=True):
    seq: int
    size: int  # of the checkpoint's tree
    proof: str


def prove(
    store: EventStore, seq: int, note: Note, progress: Callable[[int], None] = lambda _: None
) -> ProvedEvent:
    if not 1 <= seq <= note.size:
        raise InputError(f"the checkpoint covers the first {note.size} events, and not event {seq}")
    if store.head().seq >= note.size and (row := store.row(seq)):
        # First with whatever the cache holds. A new secret then has it all computed again.
        for secret in (None, secrets.token_bytes()):
            tree = LogTree(store, secret, progress)
            path = [tree.hash_of(span) for span in siblings(seq - 1, note.size)]
            if is_included(row.payload, seq - 1, path, note.size, note.root):
                return ProvedEvent(seq, note.size, Proof(row.payload, seq - 1, path, note).text)
    raise Unproven(
        f"{store.location} does not hold the checkpoint's {note.size} events: it was cut short or "
        "rewritten, or the checkpoint is of another log"
    )
