"""The things that a request names, or YuniKorn's refusal."""

from collections.abc import Callable, Container, Iterable, Mapping
from typing import Annotated, TypeVar
from urllib.parse import unquote

from fastapi import Depends, Request

from hoofprint.domain.lifecycle import APP_TRANSITIONS, ENDED
from hoofprint.domain.names import is_queue_name
from hoofprint.projections.queues import Queue
from hoofprint.projections.workload import App
from hoofprint.server.dashboard_cache import DashboardHistoryCache
from hoofprint.server.dashboard_history import PartitionHistory
from hoofprint.server.problems import Refusal
from hoofprint.server.viewpoint import View
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.applications import application_document

_T = TypeVar("_T")

_ACTIVE = [state.lower() for state in APP_TRANSITIONS if state not in ENDED]
_GROUPS = {"active": _ACTIVE, "completed": ["completed", "failed"], "rejected": ["rejected"]}


def _histories(request: Request) -> DashboardHistoryCache:
    cache: DashboardHistoryCache = request.app.state.histories
    return cache


Histories = Annotated[DashboardHistoryCache, Depends(_histories)]


class _Partition:
    """The one in a request's path, at the request's point of the log."""

    def __init__(self, view: View, histories: Histories, partition: str) -> None:
        self.name = partition
        self.cluster = find("Partition", partition, view.state.partitions)
        self._view, self._histories = view, histories

    @property
    def history(self) -> PartitionHistory:
        return self._histories.at(self._view.seq).partitions[self.name]

    def queue(self, name: str) -> Queue:
        path = unescaped("queue", name, (), lambda path: all(map(is_queue_name, path.split("."))))
        return find("Queue", path.lower(), self.cluster.queues)

    def apps_in(self, queue: str) -> dict[str, App]:
        return {name: self.cluster.apps[name] for name in self.queue(queue).apps}

    def document_of(self, app: App) -> doc.ApplicationInfo:
        return application_document(app, self.name, self.cluster, self.history, self._view.now)

    def documents_of(self, apps: Iterable[App]) -> list[doc.ApplicationInfo]:
        return [self.document_of(app) for app in sorted(apps, key=lambda app: app.seq)]


Partition = Annotated[_Partition, Depends(_Partition)]


def find(what: str, name: str, things: Mapping[str, _T]) -> _T:
    if name not in things:
        raise Refusal("not_found", f"{what} not found")
    return things[name]


def unescaped(what: str, name: str, in_use: Container[str], is_legal: Callable[[str], bool]) -> str:
    """YuniKorn's clients must escape these names twice. Once is enough here."""
    if name in in_use:
        return name
    name = unquote(name)
    if name not in in_use and not is_legal(name):
        raise Refusal("malformed", f"Invalid {what} name")
    return name


def select(apps: Iterable[App], group: str, status: str, offered: list[str]) -> list[App]:
    """Those in a group of states. `status` narrows the active ones to one state."""
    group, status = group.lower(), status.lower()
    if group not in offered:
        raise Refusal("malformed", f"state must be one of: {', '.join(offered)}")
    wanted = _GROUPS[group]
    if status and group == "active":
        if status not in _ACTIVE:
            raise Refusal("malformed", f"status must be one of: {', '.join(_ACTIVE)}")
        wanted = [status]
    return [app for app in apps if app.state.lower() in wanted]
