"""Signed checkpoints: c2sp.org/tlog-checkpoint, inside a c2sp.org/signed-note."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from hoofprint.domain.errors import InputError
from hoofprint.proofs.keys import SigningKey, VerifierKey

HASH = r"[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]="
NUMBER = r"0|[1-9][0-9]{0,18}"
MAX_FILE_BYTES = 16 * 2**20
NEXT_TEXT = re.compile(r"[^\s\ufeff]")  # joining files leaves a BOM before each

_LINE = r"[^\x00-\x1f]+\n"
_BASE64 = r"(?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_NOTE = re.compile(
    rf"(?P<body>(?P<origin>{_LINE})(?P<size>{NUMBER})\n(?P<root>{HASH})\n(?:{_LINE})*+)\n"
    rf"(?P<signatures>(?:— [^\s+\x00-\x1f]+ {_BASE64}\n){{1,100}})"
)


class Unproven(InputError):
    """A note or a proof does not show what it claims."""


class Note(NamedTuple):
    """Nothing in it may be believed before `check_signature`."""

    origin: str
    size: int
    root: bytes
    body: str  # what is signed
    signatures: str

    @property
    def text(self) -> str:
        return f"{self.body}\n{self.signatures}"


def sign_note(key: SigningKey, size: int, root: bytes) -> Note:
    body = f"{key.name}\n{size}\n{b64encode(root).decode()}\n"
    signature = b64encode(key.verifier.id + key.sign(body)).decode()
    return Note(key.name, size, root, body, f"— {key.name} {signature}\n")


def check_signature(note: Note, keys: Iterable[VerifierKey]) -> None:
    """Signatures by other keys, such as those of witnesses, are ignored."""
    known = {(key.name, key.id): key for key in keys}
    subject, signers = f"the checkpoint at event {note.size}", set()
    for line in note.signatures.split("\n")[:-1]:
        _, name, encoded = line.split(" ")
        signature = b64decode(encoded)
        if key := known.get((name, signature[:4])):
            if not key.accepts(signature[4:], note.body):
                raise Unproven(f"{subject} does not match its signature")
            signers.add(name)
    if not signers:
        raise Unproven(f"{subject} is not signed by the given key")
    if note.origin not in signers:
        raise Unproven(f"{subject} is of the log {note.origin!r:.80}, which is not the key's name")


def read_text(file: BinaryIO, what: str, limit: int = MAX_FILE_BYTES) -> tuple[str, str]:
    """The file's name, and its text with the line ends that were signed."""
    name = getattr(file, "name", "<stdin>")
    if len(data := file.read(limit + 1)) > limit:
        raise InputError(f"{name}: {what} is at most {limit >> 20} MiB")
    text = data.decode(json.detect_encoding(data), errors="replace")
    return name, text.replace("\r\n", "\n").rstrip() + "\n"


def parse_notes(name: str, text: str, end: int = 0) -> list[Note]:
    """One or more, one after another, from the offset `end` on."""
    notes: list[Note] = []
    while (start := NEXT_TEXT.search(text, end)) or not notes:
        offset = start.start() if start else end
        if not (found := _NOTE.match(text, offset)):
            line = text.count("\n", 0, offset) + 1
            raise Unproven(
                f"{name}:{line}: this is no signed checkpoint; "
                "expected what `hoofprint checkpoint --sign` prints"
            )
        origin, size, root = found["origin"][:-1], int(found["size"]), b64decode(found["root"])
        notes.append(Note(origin, size, root, found["body"], found["signatures"]))
        end = found.end()
    return notes
