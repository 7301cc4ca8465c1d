"""The hashes of large subtrees, in a file of the user's cache folder. It may hold anything."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from hoofprint.proofs.merkle import Span

SMALLEST_SUBTREE = 1024  # leaves; a power of two
_RECORD_BYTES = 64


class TreeCache:
    """Each whole subtree has its place in the file, for a hash and a seal of 32 bytes each."""

    def __init__(self, location: str) -> None:
        log = location if "://" in location else os.path.realpath(location)
        # Unlike `Path.home`, this does not raise for a user without a home.
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
        self.path = Path(home, "hoofprint", f"{sha256(os.fsencode(log)).hexdigest()[:32]}.tree")

    @staticmethod
    def has_place_for(span: Span) -> bool:
        size = span.end - span.start
        return size >= SMALLEST_SUBTREE and size.bit_count() == 1

    def get(self, span: Span) -> tuple[bytes, bytes] | None:
        with suppress(OSError), self.path.open("rb", buffering=0) as file:
            record = os.pread(file.fileno(), _RECORD_BYTES, _offset(span))
            if len(record) == _RECORD_BYTES and any(record):
                return record[:32], record[32:]
        return None

    def put(self, span: Span, digest: bytes, seal: bytes) -> None:
        if not self.path.is_absolute():
            return
        with suppress(OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                os.pwrite(file.fileno(), digest + seal, _offset(span))


def _offset(span: Span) -> int:
    """No two subtrees have the same middle."""
    return (span.start + span.end) // SMALLEST_SUBTREE * _RECORD_BYTES
