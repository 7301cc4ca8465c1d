"""A stored snapshot against the replay."""

from hashlib import sha256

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


def snapshot_at(store: EventStore, seq: int) -> tuple[State, bytes] | None:
    """None also for one that readers would skip as damaged, which misleads nobody."""
    snapshot = next(store.snapshots(SNAPSHOT_VERSION, seq), None)
    state = load_state(snapshot.data) if snapshot and snapshot.seq == seq else None
    return (state, snapshot.data) if snapshot and state and state.seq == seq else None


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
