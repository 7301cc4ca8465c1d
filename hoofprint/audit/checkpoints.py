"""Checkpoints: an event's number and hash, to be kept where the log's owner cannot reach."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from hoofprint.audit.envelopes import HEX_HASH
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import LATEST_INSTANT, to_datetime
from hoofprint.eventstore import GENESIS, DamagedLog, EventStore
from hoofprint.output.answers import Answer
from hoofprint.proofs.keys import VerifierKey, parse_verifier_key
from hoofprint.proofs.notes import (
    NEXT_TEXT,
    Note,
    Unproven,
    check_signature,
    parse_notes,
    read_text,
)


@dataclass(frozen=True)
class Checkpoint:
    seq: int
    hash: bytes


AnyCheckpoint = Checkpoint | Note | Unproven
"""A note is one whose signature holds. One whose signature does not fails the audit."""


class TakenCheckpoint(Answer, frozen=True):
    seq: int
    at: datetime  # only for people
    hash: str


def promised_seq(checkpoint: Checkpoint | Note) -> int:
    return checkpoint.size if isinstance(checkpoint, Note) else checkpoint.seq


def take_checkpoint(store: EventStore) -> TakenCheckpoint:
    seq, at, digest = store.head()
    if seq < 0 or len(digest) != len(GENESIS) or not 0 <= at < LATEST_INSTANT:
        raise DamagedLog("its last event is damaged; run `hoofprint audit`", store.location)
    return TakenCheckpoint(seq, to_datetime(at), digest.hex())


def gather_checkpoints(files: Iterable[BinaryIO], keys: Iterable[str]) -> list[AnyCheckpoint]:
    """Each file holds either signed checkpoints or unsigned ones."""
    verifiers = list(map(parse_verifier_key, keys))
    found: list[AnyCheckpoint] = []
    for file in files:
        name, text = read_text(file, "a file of checkpoints")
        if "\n\n— " in text or (verifiers and not text.lstrip().startswith(("{", "["))):
            found += _signed(name, text, verifiers)
        else:
            found += _unsigned(name, text)
    if verifiers and not found:
        raise InputError("--key needs --checkpoint NOTE")
    if verifiers and all(isinstance(one, Checkpoint) for one in found):
        found.append(Unproven("a key was given, but no checkpoint is signed"))
    return found


def _signed(name: str, text: str, verifiers: list[VerifierKey]) -> list[AnyCheckpoint]:
    if not verifiers:
        raise InputError(f"{name}: a signed checkpoint needs --key VERIFIER_KEY")
    try:
        notes = parse_notes(name, text)
        for note in notes:
            check_signature(note, verifiers)
    except Unproven as error:
        return [error]
    return [*notes]


def _unsigned(name: str, text: str) -> list[Checkpoint]:
    """One or more, one after another, however they are indented."""
    found = list(_parse(name, text.rstrip()))
    if not found:
        raise InputError(f"{name}: it holds no checkpoint; `hoofprint checkpoint > FILE` fills it")
    return found


def _parse(name: str, text: str) -> Iterator[Checkpoint]:
    decoder, end = json.JSONDecoder(), 0
    while start := NEXT_TEXT.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
            yield from map(_checkpoint, document if isinstance(document, list) else [document])
        except (ValueError, RecursionError) as error:
            offset = error.pos if isinstance(error, json.JSONDecodeError) else start.start()
            line = text.count("\n", 0, offset) + 1
            cause = (
                error if isinstance(error, InputError) else f"{text[offset:][:30]!r} is not JSON"
            )
            raise InputError(
                f"{name}:{line}: {cause}; expected what `hoofprint checkpoint` prints"
            ) from None


def _checkpoint(document: object) -> Checkpoint:
    fields = document if isinstance(document, dict) else {}
    seq, digest = fields.get("seq"), fields.get("hash")
    if type(seq) is not int or seq < 0:
        raise InputError("`seq` is missing, or is not a whole number")
    if not isinstance(digest, str) or not HEX_HASH.fullmatch(digest):
        raise InputError("`hash` is missing, or is not 64 hexadecimal digits")
    return Checkpoint(seq, bytes.fromhex(digest))
