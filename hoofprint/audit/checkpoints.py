"""Checkpoints: an event's number and hash, to be kept where the log's owner cannot reach."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from hoofprint.audit.envelopes import HEX_HASH
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import LATEST_INSTANT, to_datetime
from hoofprint.eventstore import GENESIS, DamagedLog, EventStore
from hoofprint.output.answers import Answer

MAX_FILE_BYTES = 16 * 2**20

_NEXT = re.compile(r"[^\s\ufeff]")  # joining files leaves a BOM before each


@dataclass(frozen=True)
class Checkpoint:
    seq: int
    hash: bytes


class TakenCheckpoint(Answer, frozen=True):
    seq: int
    at: datetime  # only for people
    hash: str


def take_checkpoint(store: EventStore) -> TakenCheckpoint:
    seq, at, digest = store.head()
    if seq < 0 or len(digest) != len(GENESIS) or not 0 <= at < LATEST_INSTANT:
        raise DamagedLog("its last event is damaged; run `hoofprint audit`", store.location)
    return TakenCheckpoint(seq, to_datetime(at), digest.hex())


def read_checkpoints(file: BinaryIO) -> list[Checkpoint]:
    """One or more, one after another, however they are indented."""
    name = getattr(file, "name", "<stdin>")
    if len(data := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise InputError(f"{name}: a file of checkpoints is at most {MAX_FILE_BYTES >> 20} MiB")
    found = list(_parse(name, data.decode(json.detect_encoding(data), errors="replace")))
    if not found:
        raise InputError(f"{name}: it holds no checkpoint; `hoofprint checkpoint > FILE` fills it")
    return found


def _parse(name: str, text: str) -> Iterator[Checkpoint]:
    decoder, end = json.JSONDecoder(), 0
    while start := _NEXT.search(text, end):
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
