"""Finding the life of an ask or application by its name."""

from collections.abc import Iterable, Iterator
from typing import cast

from hoofprint.domain import events as ev
from hoofprint.domain.errors import InputError
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import EventStore
from hoofprint.explain.applications import AppLifecycle, ended_app, live_app
from hoofprint.explain.asks import AskLifecycle, ended_ask, live_ask
from hoofprint.explain.history import History
from hoofprint.output.narration.phrases import one_line
from hoofprint.output.units import format_time
from hoofprint.projections.state import State
from hoofprint.query.moments import Moment, time_of
from hoofprint.query.names import UnknownName, check_partition
from hoofprint.query.search import ask_key, partitions_of, quoted, recent_names

Subject = AskLifecycle | AppLifecycle | ev.CommandRejected

_ARRIVALS = ("ask_added", "app_submitted")
_NAME_FIELDS = {"ask": "key", "add_app": "app"}


def find_accepted(
    store: EventStore, name: str, moment: Moment, partition: str | None, known: State
) -> tuple[History, AskLifecycle | AppLifecycle]:
    history, subject = find_subject(store, name, moment, partition, known)
    if isinstance(subject, ev.CommandRejected):
        raise InputError(f"{name} never waited, since it was rejected: {one_line(subject.reason)}")
    return history, subject


def find_subject(
    store: EventStore, name: str, moment: Moment, partition: str | None, known: State
) -> tuple[History, Subject]:
    """What is in the state comes before what has left it, and an ask before an application."""
    state = state_at(store, moment.seq, known)
    now = time_of(store, moment, state)
    histories = _histories(store, state, partition, now)
    if not any(name in each.cluster.asks or name in each.cluster.apps for each in histories):
        name = ask_key(store, name, partition, state.seq)
    for history in histories:
        if ask := history.cluster.asks.get(name):
            return history, live_ask(history, ask)
        if app := history.cluster.apps.get(name):
            return history, live_app(history, app)
    stops: list[ev.StopReported] = []  # the cause of an end may be reported after it
    types = (*_ARRIVALS, "stop_reported")
    for event in store.events(0, state.seq, types=types, containing=[quoted(name)], reverse=True):
        if isinstance(event, ev.StopReported):
            stops.insert(0, event)
        elif arrival := next(_arrivals([event], name, partition), None):
            history = History(store, state, arrival.partition, now)
            if isinstance(arrival, ev.AppSubmitted):
                return history, ended_app(history, arrival)
            own = [s for s in stops if (s.key, s.partition) == (name, arrival.partition)]
            return history, ended_ask(history, arrival, own)
    for refusal in _refusals(store, state.seq, name, partition):
        return History(store, state, min(partitions_of(refusal)), now), refusal
    raise _not_found(store, state, name, partition)


def _histories(store: EventStore, state: State, partition: str | None, now: int) -> list[History]:
    """Without a partition, `default` is searched first and then the others."""
    if partition not in state.partitions:
        check_partition(store, partition)
    names = sorted(state.partitions, key=lambda name: (name != DEFAULT_PARTITION, name))
    return [History(store, state, name, now) for name in names if partition in (None, name)]


def _arrivals(
    events: Iterable[ev.Event], name: str, partition: str | None
) -> Iterator[ev.AskAdded | ev.AppSubmitted]:
    for event in cast(Iterator[ev.AskAdded | ev.AppSubmitted], events):
        own = event.key if isinstance(event, ev.AskAdded) else event.app
        if own == name and partition in (None, event.partition):
            yield event


def _refusals(
    store: EventStore, upto: int, name: str, partition: str | None
) -> Iterator[ev.CommandRejected]:
    """The latest first."""
    found = store.events(
        0, upto, types=["command_rejected"], containing=[quoted(name)], reverse=True
    )
    for event in cast(Iterator[ev.CommandRejected], found):
        field = _NAME_FIELDS.get(str(event.command.get("op")), "")
        if event.command.get(field) == name and partition in (None, *partitions_of(event)):
            yield event


def _not_found(store: EventStore, state: State, name: str, partition: str | None) -> InputError:
    later = store.events(state.seq, types=_ARRIVALS, containing=[quoted(name)])
    if event := next(_arrivals(later, name, partition), None):
        return InputError(
            f"{name} is not there yet at event {state.seq}: "
            f"it arrives with event {event.seq}, at {format_time(event.at)}"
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
    known = recent_names(store, ["ask", "app"], state.seq) - {name}
    where = f" in partition {partition}" if partition and len(state.partitions) > 1 else ""
    return UnknownName(f"ask or application{where} named", name, known)


def app_and_key(subject: AskLifecycle | AppLifecycle) -> tuple[str, str | None]:
    """An application has no key."""
    return (subject.app, subject.key) if isinstance(subject, AskLifecycle) else (subject.name, None)
