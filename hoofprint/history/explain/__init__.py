"""Why an ask or an application is where it is. The scheduler's own predicates give the answers."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from domain import events as ev
from domain.errors import InputError
from domain.time import format_instant
from eventstore import EventStore
from hoofprint.history.explain.applications import AppAccount, ended_app, live_app
from hoofprint.history.explain.asks import AskAccount, ended_ask, live_ask
from hoofprint.history.explain.trail import Trail, naming
from hoofprint.history.moments import Moment
from hoofprint.history.names import UnknownName, find_partition
from hoofprint.replay import state_at
from projections.state import INITIAL, State

_ARRIVALS = ("ask_added", "app_submitted")
_PAST_NAMES_OFFERED = 20_000


class Explanation(NamedTuple):
    seq: int
    at: int
    partition: str
    subject: AskAccount | AppAccount


def explain(
    store: EventStore,
    name: str,
    moment: Moment,
    partition: str | None = None,
    known: State = INITIAL,
) -> Explanation:
    """What is in the state comes before what has left it, and an ask before an application.

    A `known` state of this log at or just before the moment spares a replay.
    """
    state = state_at(store, moment.seq, known)
    now = max(state.at, min(moment.at, store.head().at))  # nothing is known past the log's end
    for trail in _trails(store, state, partition, now):
        if ask := trail.cluster.asks.get(name):
            return Explanation(state.seq, now, trail.partition, live_ask(trail, ask))
        if app := trail.cluster.apps.get(name):
            return Explanation(state.seq, now, trail.partition, live_app(trail, app))
    for event in store.events(0, state.seq, types=_ARRIVALS, containing=naming(name), reverse=True):
        if _is_arrival(event, name, partition):
            assert isinstance(event, ev.AskAdded | ev.AppSubmitted)
            trail = Trail(store, state, event.partition, now)
            if isinstance(event, ev.AskAdded):
                return Explanation(state.seq, now, event.partition, ended_ask(trail, event))
            return Explanation(state.seq, now, event.partition, ended_app(trail, event))
    raise _not_found(store, state, name, partition)


def _trails(store: EventStore, state: State, partition: str | None, now: int) -> list[Trail]:
    """Without a partition, `default` is searched first and then the others."""
    if partition is None:
        names = sorted(state.partitions, key=lambda name: (name != "default", name))
    else:
        names = [find_partition(state, partition)[0]]
    return [Trail(store, state, name, now) for name in names]


def _name_of(arrival: ev.Event) -> str:
    assert isinstance(arrival, ev.AskAdded | ev.AppSubmitted)
    return arrival.key if isinstance(arrival, ev.AskAdded) else arrival.app


def _is_arrival(event: ev.Event, name: str, partition: str | None) -> bool:
    assert isinstance(event, ev.PartitionEvent)
    return _name_of(event) == name and partition in (None, event.partition)


def _not_found(store: EventStore, state: State, name: str, partition: str | None) -> InputError:
    for event in store.events(state.seq, types=_ARRIVALS, containing=naming(name)):
        if _is_arrival(event, name, partition):
            return InputError(
                f"{name} is not there yet at event {state.seq}: "
                f"it arrives with event {event.seq}, at {format_instant(event.at)}"
            )
    for cluster in state.partitions.values():
        for kind, names in (
            ("queue", cluster.queues),
            ("node", cluster.nodes),
            ("user", cluster.trackers.users),
            ("foreign allocation", cluster.partition.foreign),
        ):
            if name in names:
                return InputError(f"{name} is a {kind}, not an ask or application; try `story`")
    return UnknownName("ask or application", name, set(_names(store, state, partition)))


def _names(store: EventStore, state: State, partition: str | None) -> Iterator[str]:
    for name, cluster in state.partitions.items():
        if partition in (None, name):
            yield from cluster.asks
            yield from cluster.apps
    recent = store.events(0, state.seq, types=_ARRIVALS, reverse=True)
    for event in islice(recent, _PAST_NAMES_OFFERED):
        if _is_arrival(event, _name_of(event), partition):
            yield _name_of(event)
