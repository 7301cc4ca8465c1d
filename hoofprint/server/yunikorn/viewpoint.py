"""The point of the log that a request asks about, and the things that it names there."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated
from urllib.parse import unquote

from fastapi import Query

from domain.lifecycle import APP_TRANSITIONS, ENDED
from domain.names import is_queue_name
from domain.time import DAY
from eventstore import EventStore
from hoofprint.engine import wall_clock
from hoofprint.history.chronicle import Annals, Chronicle, Chronicler
from hoofprint.history.moments import find_moment
from hoofprint.replay import state_at
from hoofprint.server.yunikorn.answers import Refusal
from hoofprint.server.yunikorn.applications import application_document
from hoofprint.server.yunikorn.spelling import Document
from projections.queues import Queue
from projections.state import Cluster, State
from projections.workload import App

At = Annotated[
    str | None,
    Query(description="An event's number, an ISO time, or a span before the last event: `-2h`."),
]

_ACTIVE = [state.lower() for state in APP_TRANSITIONS if state not in ENDED]
_GROUPS = {"active": _ACTIVE, "completed": ["completed", "failed"], "rejected": ["rejected"]}


class Viewpoints:
    """Finds the viewpoint of each request."""

    def __init__(self, store: EventStore, current_state: Callable[[], State]) -> None:
        self._store = store
        self._current_state = current_state
        self._chronicler = Chronicler(store)
        # A dashboard asks several routes about one point.
        self._past = lru_cache(maxsize=2)(lambda seq: state_at(store, seq, current_state()))

    def find(self, at: At = None) -> "Viewpoint":
        if at:
            moment = find_moment(self._store, at)
            return Viewpoint(
                moment.seq, moment.at, lambda: self._past(moment.seq), self._chronicler
            )
        state, now = self._current_state(), wall_clock()
        # A log that has been still for a day is an archive, and its last day is the one to show.
        instant = now if state.at < now < state.at + DAY else state.at
        return Viewpoint(state.seq, instant, lambda: state, self._chronicler)


@dataclass
class Viewpoint:
    """Nothing is replayed until a route needs it."""

    seq: int
    at: int
    _load: Callable[[], State]
    _chronicler: Chronicler

    @cached_property
    def state(self) -> State:
        return self._load()

    @cached_property
    def chronicle(self) -> Chronicle:
        return self._chronicler.at(self.seq)

    def cluster(self, partition: str) -> Cluster:
        return self.state.partitions[known("Partition", partition, self.state.partitions)]

    def annals(self, partition: str) -> Annals:
        return self.chronicle.partitions[partition]

    def queue(self, partition: str, name: str) -> Queue:
        queues = self.cluster(partition).queues
        path = legal("queue", name, (), lambda path: all(map(is_queue_name, path.split("."))))
        return queues[known("Queue", path.lower(), queues)]

    def apps_in(self, partition: str, queue: str) -> list[App]:
        apps = self.cluster(partition).apps
        return [apps[name] for name in self.queue(partition, queue).apps]

    def application(self, partition: str, app: App) -> Document:
        cluster, annals = self.cluster(partition), self.annals(partition)
        return application_document(app, partition, cluster, annals, self.at)

    def applications(self, partition: str, apps: Iterable[App]) -> list[Document]:
        return [self.application(partition, app) for app in sorted(apps, key=lambda app: app.seq)]


def known(what: str, name: str, names: Container[str]) -> str:
    if name not in names:
        raise Refusal(404, f"{what} not found")
    return name


def legal(what: str, name: str, in_use: Container[str], is_legal: Callable[[str], bool]) -> str:
    """YuniKorn's clients must escape these names twice. Once is enough here."""
    if name in in_use:
        return name
    name = unquote(name)
    if name not in in_use and not is_legal(name):
        raise Refusal(400, f"Invalid {what} name")
    return name


def select(apps: Iterable[App], group: str, status: str, offered: Container[str]) -> list[App]:
    """Those in a group of states. `status` narrows the active ones to one state."""
    group, status = group.lower(), status.lower()
    if group not in _GROUPS or group not in offered:
        choices = ", ".join(name for name in _GROUPS if name in offered)
        raise Refusal(400, f"state must be one of: {choices}")
    wanted = _GROUPS[group]
    if status and group == "active":
        if status not in _ACTIVE:
            raise Refusal(400, f"status must be one of: {', '.join(_ACTIVE)}")
        wanted = [status]
    return [app for app in apps if app.state.lower() in wanted]
