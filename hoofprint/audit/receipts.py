"""The auditor's own record of an audit that passed, which spares the next one a replay."""

import os
from importlib.metadata import version
from pathlib import Path

import msgspec

from hoofprint.audit.snapshots import data_digest
from hoofprint.audit.stretches import Boundary
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import RULES_VERSION
from hoofprint.eventstore import DamagedLog, EventStore
from hoofprint.eventstore.files import draft_of, file_errors
from hoofprint.projections.snapshot import SNAPSHOT_VERSION
from hoofprint.proofs.notes import read_text


class Receipt(msgspec.Struct, frozen=True):
    auditor: str  # the program, since another version may check more
    seq: int
    hash: str
    state: str | None  # the digest of the state after event `seq`
    snapshots: dict[int, str]  # the digest of each that equals the replay
    batches: int | None  # None unless they were decided again


class Outdated(Exception):
    """Why a receipt does not apply."""


def read(path: Path) -> Receipt:
    with path.open("rb") as file:
        name, text = read_text(file, "a receipt")
    try:
        return msgspec.json.decode(text, type=Receipt)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"{name}: this is no receipt of `audit --save`: {error}") from None


def check_target(path: Path) -> None:
    """Before the long work. A receipt replaces only another, and so never a log or a key."""
    if path.exists() and path.stat().st_size:
        try:
            read(path)
        except InputError:
            raise InputError(f"{path}: that file exists, and is no receipt") from None
    with file_errors(str(path)), draft_of(path) as draft:
        draft.touch()


def save(
    path: Path, seq: int, end: Boundary, snapshots: dict[int, str], batches: int | None
) -> None:
    receipt = Receipt(_auditor(), seq, end.hash.hex(), end.state, snapshots, batches)
    with file_errors(str(path)), draft_of(path) as draft:
        with draft.open("wb") as file:
            file.write(msgspec.json.encode(receipt) + b"\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def snapshots_still_true(store: EventStore, receipt: Receipt, redecide: bool) -> dict[int, str]:
    """The log's snapshots up to the receipt's event. Raises `Outdated` unless it applies."""
    if receipt.auditor != _auditor():
        raise Outdated("another version of hoofprint wrote it")
    if redecide and receipt.batches is None:
        raise Outdated("it was saved without --redecide")
    if receipt.seq < 1:
        raise Outdated("it covers no event")
    try:
        if store.hash_at(receipt.seq).hex() != receipt.hash:
            raise Outdated("the log was CUT SHORT OR REWRITTEN since, or it is of another log")
    except DamagedLog as error:
        raise Outdated(error.reason) from None
    stored = {
        seq: data_digest(data) for seq, data in store.snapshots(SNAPSHOT_VERSION, receipt.seq)
    }
    if not stored.items() <= receipt.snapshots.items():
        raise Outdated("the log has snapshots that it does not know")
    return stored


def _auditor() -> str:
    return f"hoofprint {version('hoofprint')}, rules {RULES_VERSION}, state {SNAPSHOT_VERSION}"
