"""Why an ask or an application is where it is. The scheduler's own predicates give the answers."""

from collections.abc import Iterator
from typing import cast

from hoofprint.domain import events as ev
from hoofprint.domain.errors import InputError
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import format_instant
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import EventStore
from hoofprint.explain.answers import Explanation
from hoofprint.explain.applications import ended_app, live_app
from hoofprint.explain.asks import ended_ask, live_ask
from hoofprint.explain.history import History
from hoofprint.explain.wording.subjects import Context, describe_app, describe_ask, describe_refusal
from hoofprint.projections.state import INITIAL, State
from hoofprint.query.moments import Moment, time_of
from hoofprint.query.names import UnknownName, check_partition
from hoofprint.query.search import partitions_of, quoted, recent_names

_ARRIVALS = ("ask_added", "app_submitted")
_NAME_FIELDS = {"ask": "key", "add_app": "app"}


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
    now = time_of(store, moment, state)

    def context(partition: str) -> Context:
        return Context(state.seq, now, partition, moment.ending)

    for history in _histories(store, state, partition, now):
        if ask := history.cluster.asks.get(name):
            return describe_ask(context(history.partition), live_ask(history, ask))
        if app := history.cluster.apps.get(name):
            return describe_app(context(history.partition), live_app(history, app))
    earlier = store.events(0, state.seq, types=_ARRIVALS, containing=[quoted(name)], reverse=True)
    if event := next(_arrivals(earlier, name, partition), None):
        history = History(store, state, event.partition, now)
        if isinstance(event, ev.AskAdded):
            return describe_ask(context(event.partition), ended_ask(history, event))
        return describe_app(context(event.partition), ended_app(history, event))
    for refusal in _refusals(store, state.seq, name, partition):
        return describe_refusal(context(min(partitions_of(refusal))), name, refusal)
    raise _not_found(store, state, name, partition)


def _histories(store: EventStore, state: State, partition: str | None, now: int) -> list[History]:
    """Without a partition, `default` is searched first and then the others."""
    if partition not in state.partitions:
        check_partition(store, partition)
    names = sorted(state.partitions, key=lambda name: (name != DEFAULT_PARTITION, name))
    return [History(store, state, name, now) for name in names if partition in (None, name)]


def _arrivals(
    events: Iterator[ev.Event], name: str, partition: str | None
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
    known = recent_names(store, ["ask", "app"], state.seq) - {name}
    where = f" in partition {partition}" if partition and len(state.partitions) > 1 else ""
    return UnknownName(f"ask or application{where} named", name, known)
