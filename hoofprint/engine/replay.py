"""From a stored log to the state at any of its events."""

from collections.abc import Iterable, Iterator

from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import Event
from hoofprint.eventstore import EventStore
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, load_state
from hoofprint.projections.state import INITIAL, State, evolve

_FEWEST_BETWEEN_SNAPSHOTS = 10_000


class IllegalEvent(HoofprintError):
    def __init__(self, event: Event) -> None:
        super().__init__(
            f"event {event.seq} ({event.type}) does not fit the events before it; "
            "run `hoofprint audit`"
        )


def replay(events: Iterable[Event], state: State = INITIAL) -> Iterator[tuple[Event, State]]:
    """Each event, with the state after it."""
    for event in events:
        try:
            state = evolve(state, event)
        except LookupError:
            raise IllegalEvent(event) from None
        yield event, state


def state_at(store: EventStore, seq: int, known: State = INITIAL) -> State:
    """The state after event `seq`. A `known` state of this log is used if it is near."""
    state = known if known.seq <= seq else INITIAL
    if seq - state.seq > _FEWEST_BETWEEN_SNAPSHOTS // 2:
        state = nearest_snapshot(store, seq, state)
    for _, later in replay(store.events(state.seq, seq), state):
        state = later
    return state


def nearest_snapshot(store: EventStore, seq: int, fallback: State = INITIAL) -> State:
    for snapshot in store.snapshots(SNAPSHOT_VERSION, seq):
        if snapshot.seq <= fallback.seq:
            break
        if (state := load_state(snapshot.data)) and state.seq == snapshot.seq:
            return state
    return fallback


def snapshot_is_due(state: State, last_snapshot: int) -> bool:
    """They are spaced by the state's size, so that their cost per event is bounded."""
    distance = state.seq - last_snapshot
    return distance >= _FEWEST_BETWEEN_SNAPSHOTS and distance >= size_of(state)


def size_of(state: State) -> int:
    """In records, which is what saving or recounting it costs."""
    return sum(
        len(cluster.asks) + len(cluster.apps) + len(cluster.nodes)
        for cluster in state.partitions.values()
    )
