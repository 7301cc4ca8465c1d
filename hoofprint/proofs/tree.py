"""The Merkle tree of a stored log."""

import hmac
from collections.abc import Callable

from hoofprint.eventstore import DamagedLog, EventStore, chain_hash
from hoofprint.proofs.cache import SMALLEST_SUBTREE, TreeCache
from hoofprint.proofs.merkle import CompactRange, Span, leaf_hash, node_hash


class LogTree:
    """With a `secret`, it takes from the cache only what was sealed with it for this history.

    Without one it takes anything, so the caller must check the result against a known root.
    """

    def __init__(
        self,
        store: EventStore,
        secret: bytes | None = None,
        progress: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._store, self._secret, self._progress = store, secret, progress
        self._cache = TreeCache(store.location)
        self._done = 0

    def hash_of(self, span: Span) -> bytes:
        if not self._cache.has_place_for(span):
            return self._compute(span)
        history = f"{span.start} {span.end} ".encode() + self._store.hash_at(span.end)
        if cached := self._cache.get(span):
            digest, seal = cached
            if self._secret is None or hmac.compare_digest(seal, self._seal(history, digest)):
                return digest
        digest = self._compute(span)
        self._cache.put(span, digest, self._seal(history, digest))
        return digest

    def _seal(self, history: bytes, digest: bytes) -> bytes:
        return hmac.digest(self._secret or b"", history + digest, "sha256")

    def _compute(self, span: Span) -> bytes:
        if span.end - span.start > SMALLEST_SUBTREE:
            return node_hash(*map(self.hash_of, span.halves()))
        leaves, seq, previous = CompactRange(), span.start, self._store.hash_at(span.start)
        for row in self._store.rows(*span):
            if row.seq != seq + 1 or row.hash != chain_hash(previous, row.payload):
                break
            leaves.append(1, leaf_hash(row.payload))
            seq, previous = row.seq, row.hash
        if seq != span.end:
            reason = f"event {seq + 1} is missing or was changed; run `hoofprint audit`"
            raise DamagedLog(reason, self._store.location)
        self._done += span.end - span.start
        self._progress(self._done)
        return leaves.root()
