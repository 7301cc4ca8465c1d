"""Inclusion proofs, as in c2sp.org/tlog-proof. Checking one needs no log."""

import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from hoofprint.output.answers import Answer
from hoofprint.proofs.keys import VerifierKey
from hoofprint.proofs.merkle import is_included
from hoofprint.proofs.notes import (
    HASH,
    NUMBER,
    Note,
    Unproven,
    check_signature,
    parse_notes,
    read_text,
)

_MAX_FILE_BYTES = 192 * 2**20  # the largest event that `import` takes, in base64
_FORMAT = "c2sp.org/tlog-proof@v1"
_PROOF = re.compile(
    rf"\s*{re.escape(_FORMAT)}\nextra (?P<extra>.*)\nindex (?P<index>{NUMBER})\n"
    rf"(?P<path>(?:{HASH}\n){{0,64}})\n"
)


class Proof(NamedTuple):
    payload: bytes
    leaf: int
    path: list[bytes]
    note: Note

    @property
    def text(self) -> str:
        extra, *path = (b64encode(part).decode() for part in (self.payload, *self.path))
        lines = _FORMAT, f"extra {extra}", f"index {self.leaf}", *path, "", self.note.text
        return "\n".join(lines)


class VerifiedEvent(Answer, frozen=True):
    origin: str
    size: int  # of the checkpoint's tree
    seq: int
    payload: str  # the event as it is stored


def read_proof(file: BinaryIO) -> Proof:
    name, text = read_text(file, "a proof", _MAX_FILE_BYTES)
    unreadable = Unproven(f"{name}: this is no proof; expected what `hoofprint prove` prints")
    if not (found := _PROOF.match(text)):
        raise unreadable
    notes = parse_notes(name, text, found.end())
    try:
        payload, [note] = b64decode(found["extra"], validate=True), notes
    except ValueError:
        raise unreadable from None
    return Proof(payload, int(found["index"]), list(map(b64decode, found["path"].split())), note)


def verify(proof: Proof, keys: Iterable[VerifierKey]) -> VerifiedEvent:
    payload, leaf, path, note = proof
    check_signature(note, keys)
    if not is_included(payload, leaf, path, note.size, note.root):
        raise Unproven(f"the proof does not lead from this event {leaf + 1} to the checkpoint")
    return VerifiedEvent(note.origin, note.size, leaf + 1, payload.decode(errors="replace"))
