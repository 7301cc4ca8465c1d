"""A stored snapshot against the replay."""

from hashlib import sha256
from itertools import takewhile

import msgspec

from hoofprint.eventstore import EventStore
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, load_state
from hoofprint.projections.state import State

PROJECTIONS = {
    "partition": "partition",
    "queues": "queues",
    "nodes": "nodes",
    "apps": "workload",
    "users": "trackers",
}
"""The field of `Cluster` behind each name that users know."""

_EVENTS_AHEAD = 250_000  # snapshots are spaced by their size, so this bounds the bytes


class StoredSnapshots:
    """Asked in the order of the log. It reads ahead, since each search lists every snapshot."""

    def __init__(self, store: EventStore, upto: int) -> None:
        self._store, self._upto = store, upto
        self._read_upto = 0
        self._data: dict[int, bytes] = {}

    def at(self, seq: int) -> tuple[State, bytes] | None:
        """None also for one that readers would skip as damaged, which misleads nobody."""
        if seq > self._read_upto:
            self._read_upto = min(self._upto, seq + _EVENTS_AHEAD)
            newest_first = self._store.snapshots(SNAPSHOT_VERSION, self._read_upto)
            self._data = dict(takewhile(lambda one: one[0] >= seq, newest_first))
        data = self._data.pop(seq, None)
        state = load_state(data) if data else None
        return (state, data) if data and state and state.seq == seq else None


def data_digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def state_digest(state: State) -> str:
    """Equal where `is_same_state` holds, in any process. A snapshot's bytes follow hash order."""
    in_order = msgspec.json.encode(state, enc_hook=dict, order="deterministic")
    return data_digest(in_order + _ordered_parts(state))


def views_of(state: State, projection: str) -> dict[str, object]:
    """One projection, for each partition."""
    field = PROJECTIONS[projection]
    return {name: getattr(cluster, field) for name, cluster in state.partitions.items()}


def is_same_state(one: State, other: State) -> bool:
    """`==` ignores the order of a dict, but of two group limits the first one applies."""
    return one == other and _ordered_parts(one) == _ordered_parts(other)


def _ordered_parts(state: State) -> bytes:
    return msgspec.json.encode(
        [
            (name, c.partition.settings, [c.queues[path].settings for path in sorted(c.queues)])
            for name, c in state.partitions.items()
        ]
    )


def differing_projections(one: State, other: State) -> list[str]:
    return [name for name in PROJECTIONS if views_of(one, name) != views_of(other, name)]
