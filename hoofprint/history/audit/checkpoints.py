"""Checkpoints: an event's number and hash, to be kept where the log's owner cannot reach."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from domain.errors import InputError
from domain.time import LATEST_INSTANT, format_instant
from eventstore import GENESIS, DamagedLog, EventStore

MAX_FILE_BYTES = 16 * 2**20

_HASH = re.compile(r"[0-9a-fA-F]{64}")
_NEXT = re.compile(r"[^\s\ufeff]")  # joining files leaves a BOM before each


@dataclass(frozen=True)
class Checkpoint:
    seq: int
    hash: bytes


def take_checkpoint(store: EventStore) -> dict[str, object]:
    """As JSON. `at` is only for people."""
    seq, at, digest = store.head()
    if seq < 0 or len(digest) != len(GENESIS) or not 0 <= at < LATEST_INSTANT:
        raise DamagedLog("its last event is damaged; run `hoofprint audit`", store.location)
    return {"seq": seq, "at": format_instant(at), "hash": digest.hex()}


def read_checkpoints(file: BinaryIO) -> list[Checkpoint]:
    """One or more, one after another, however they are indented."""
    name = getattr(file, "name", "<stdin>")
    if len(data := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
        raise InputError(f"{name}: a file of checkpoints is at most {MAX_FILE_BYTES >> 20} MiB")
    found = list(_parse(name, data.decode(json.detect_encoding(data), errors="replace")))
    if not found:
        raise InputError(f"{name}: the file is empty; `hoofprint checkpoint > FILE` fills it")
    return found


def _parse(name: str, text: str) -> Iterator[Checkpoint]:
    decoder, end = json.JSONDecoder(), 0
    while start := _NEXT.search(text, end):
        try:
            document, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError):
            document = None
        match document:
            case {"seq": seq, "hash": str(digest)} if (
                type(seq) is int and seq >= 0 and _HASH.fullmatch(digest)
            ):
                yield Checkpoint(seq, bytes.fromhex(digest))
            case _:
                line = text.count("\n", 0, start.start()) + 1
                raise InputError(
                    f"{name}:{line}: this is not what `hoofprint checkpoint` prints: "
                    'expected {"seq": NUMBER, "hash": "64 HEX DIGITS"}'
                )
