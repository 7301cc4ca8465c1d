"""From a stored log to the state at any of its events."""

from collections.abc import Iterable, Iterator

from hoofprint.domain.events import Event
from hoofprint.eventstore import GENESIS, EventStore, Head
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, load_state
from hoofprint.projections.state import INITIAL, IllegalEvent, State, evolve, fold

_FEWEST_BETWEEN_SNAPSHOTS = 10_000


def replay(events: Iterable[Event], state: State = INITIAL) -> Iterator[tuple[Event, State]]:
    """Each event, with the state after it."""
    for event in events:
        try:
            state = evolve(state, event)
        except LookupError:
            raise IllegalEvent(event) from None
        yield event, state


def state_at(store: EventStore, seq: int, known: State = INITIAL) -> State:
    """The state after event `seq`. A `known` state of this log is used if it is near.

    It is taken on trust, so keep one that outlives a question in a `StateCache`.
    """
    state = known if known.seq <= seq else INITIAL
    far = seq - state.seq > _FEWEST_BETWEEN_SNAPSHOTS // 2
    if far or state.seq < store.archived_upto() <= seq:  # a snapshot spares opening a file
        state = nearest_snapshot(store, seq, state)
    return fold(store.events(state.seq, seq), state)


class StateCache:
    """The state that was asked for last, which spares the next replay.

    A log that fails over to a lagging copy is rewound, and may then grow again. So the state is
    reused only while the log still has its hash.
    """

    def __init__(self, store: EventStore) -> None:
        self._store = store
        self._kept = INITIAL, GENESIS

    def offer(self, state: State, head: Head) -> None:
        self._kept = state, head.hash

    def at(self, seq: int) -> State:
        known, known_hash = self._kept
        if known.seq > seq or self._store.hash_at(known.seq) != known_hash:
            known = INITIAL
        if known.seq == seq:
            return known
        new_hash = self._store.hash_at(seq)  # first, so that a rewind meanwhile is seen next time
        state = state_at(self._store, seq, known)
        self._kept = state, new_hash
        return state


def nearest_snapshot(store: EventStore, seq: int, fallback: State = INITIAL) -> State:
    for snapshot in store.snapshots(SNAPSHOT_VERSION, seq):
        if snapshot.seq <= fallback.seq:
            break
        if (state := load_state(snapshot.data)) and state.seq == snapshot.seq:
            return state
    return fallback


def snapshot_is_due(state: State, last_snapshot: int) -> bool:
    return state.seq >= next_snapshot(state, last_snapshot)


def next_snapshot(state: State, last_snapshot: int) -> int:
    """From which event one is due. Spacing them by the state's size bounds their cost."""
    return last_snapshot + max(_FEWEST_BETWEEN_SNAPSHOTS, size_of(state))


def size_of(state: State) -> int:
    """In records, which is what saving or recounting it costs."""
    return sum(
        len(cluster.asks) + len(cluster.apps) + len(cluster.nodes)
        for cluster in state.partitions.values()
    )
