"""What a condition can ask about. Each value is a few look-ups, so it is cheap at every event."""

import math
from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

from hoofprint.domain.lifecycle import AppState, AskState, QueueState
from hoofprint.domain.settings import ROOT
from hoofprint.projections.reducer import EMPTY
from hoofprint.projections.state import Cluster

Reading = bool | int | float | str
ABSENT = "absent"
NONE = "none"


class Field(NamedTuple):
    """An `amount` is followed by a resource type. A `word` is one of `choices`, or else a name."""

    sort: Literal["amount", "count", "word"]
    read: Callable[[Any], Any]
    choices: tuple[str, ...] = ()
    names: str | None = None  # the subject whose name it is
    missing: float = 0  # the amount of a type that is not listed


class Subject(NamedTuple):
    find: Callable[[Cluster, str, str], Any]  # by name and queue; None if it is absent
    known: Callable[[Cluster], Iterable[str]] | None  # None if it takes no name
    fields: dict[str, Field]
    per_queue: bool = False


def _amounts(*names: str) -> dict[str, Field]:
    return {name: Field("amount", attrgetter(name)) for name in names}


def _state(read: Callable[[Any], str], *choices: str) -> Field:
    return Field("word", read, (*choices, ABSENT))


def _root(cluster: Cluster, total: str) -> Any:
    return getattr(cluster.queues.get(ROOT), total, None)


_CLUSTER = {
    "capacity": Field("amount", lambda cluster: cluster.partition.capacity),
    "allocated": Field("amount", lambda cluster: cluster.partition.allocated),
    "pending": Field("amount", lambda cluster: _root(cluster, "pending")),
    "preempting": Field("amount", lambda cluster: _root(cluster, "preempting")),
    "nodes": Field("count", lambda cluster: len(cluster.nodes)),
    "applications": Field("count", lambda cluster: _root(cluster, "slots") or 0),
    "allocations": Field("count", lambda cluster: cluster.partition.allocations),
    "waiting": Field("count", lambda cluster: len(cluster.asks) - cluster.partition.allocations),
    "placeholders": Field("count", lambda cluster: cluster.partition.placeholders),
    "reservations": Field("count", lambda cluster: cluster.partition.reservations),
    "preemptions": Field("count", lambda cluster: cluster.partition.preemptions),
}
_QUEUE = {
    **_amounts("allocated", "pending", "preempting"),
    "guaranteed": Field("amount", lambda queue: queue.settings.guaranteed),
    "max": Field("amount", lambda queue: queue.max, missing=math.inf),
    "applications": Field("count", lambda queue: queue.slots),
    "state": _state(lambda queue: queue.state, *get_args(QueueState)),
}
_NODE = {
    **_amounts("capacity", "allocated", "occupied", "available"),
    "allocations": Field("count", lambda node: len(node.asks)),
    "reservations": Field("count", lambda node: len(node.reservations)),
    "state": _state(
        lambda node: "schedulable" if node.schedulable else "cordoned", "schedulable", "cordoned"
    ),
}
_APP = {
    **_amounts("allocated", "pending"),
    "asks": Field("count", lambda app: len(app.asks)),
    # One that expires leaves the state, so it is absent.
    "state": _state(lambda app: app.state, *(s for s in get_args(AppState) if s != "Expired")),
}
_ASK = {
    **_amounts("resources"),
    "state": _state(lambda ask: ask.state, *get_args(AskState)),
    "node": Field("word", lambda ask: ask.node or NONE, (NONE, ABSENT), names="node"),
}
_TRACKER = {
    **_amounts("usage"),
    "applications": Field("count", lambda level: len(level.applications)),
}

SUBJECTS = {
    "cluster": Subject(lambda cluster, _, __: cluster, None, _CLUSTER),
    "queue": Subject(lambda c, name, _: c.queues.get(name), lambda c: c.queues, _QUEUE),
    "node": Subject(lambda c, name, _: c.nodes.get(name), lambda c: c.nodes, _NODE),
    "app": Subject(lambda c, name, _: c.apps.get(name), lambda c: c.apps, _APP),
    "ask": Subject(lambda c, name, _: c.asks.get(name), lambda c: c.asks, _ASK),
    "user": Subject(
        lambda c, name, queue: c.trackers.users.get(name, EMPTY).get(queue),
        lambda c: {*c.trackers.users, *(app.user for app in c.apps.values())},
        _TRACKER,
        per_queue=True,
    ),
    "group": Subject(
        lambda c, name, queue: c.trackers.groups.get(name, EMPTY).get(queue),
        lambda c: c.trackers.groups,
        _TRACKER,
        per_queue=True,
    ),
}


def pod_subject(keys: list[str]) -> Subject:
    """The first of these asks that exists. Given the latest first, that is the latest pod."""
    return SUBJECTS["ask"]._replace(
        find=lambda c, _, __: next((c.asks[key] for key in keys if key in c.asks), None)
    )


def reader(
    subject: Subject, name: str, queue: str, field: Field, kind: str
) -> Callable[[Cluster], Reading]:
    """Whatever is absent has nothing, and its words are `absent`."""
    find, read, missing = subject.find, field.read, field.missing
    blank: Reading = ABSENT if field.sort == "word" else 0

    def value(cluster: Cluster) -> Reading:
        record = find(cluster, name, queue)
        if record is None:
            return blank
        found: Reading = (read(record) or {}).get(kind, missing) if kind else read(record)
        return found

    return value
