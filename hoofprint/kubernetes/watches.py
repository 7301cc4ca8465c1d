"""Listing one kind of object, and then following its changes."""

import asyncio
import logging
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import NamedTuple

import msgspec

from hoofprint.domain.facts import AskFacts
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.client import AccessError, ApiError, Client, Status
from hoofprint.kubernetes.inventory import Change, change_of
from hoofprint.kubernetes.mapping import CONFIG_MAPS, Options
from hoofprint.output.text import plain

RESUME_S = 5
"""A watch that is down for longer means a gap, since what it missed would be dated too late."""

_PAGE = 500
_WATCH_S = 60  # then the server ends it, so a longer silence is a dead connection
_PAUSE_S = 0.2

_log = logging.getLogger(__name__)


class Source(NamedTuple):
    path: str
    kind: type[k8s.Object]
    selector: str = ""
    history: bool = False  # a change that is missed leaves a gap
    optional: bool = False  # the right to read it may be missing


def common_sources(namespace: str) -> list[Source]:
    config_maps = f"/api/v1/namespaces/{namespace}/configmaps"
    return [
        *(Source(config_maps, k8s.ConfigMap, f"metadata.name={name}") for name in CONFIG_MAPS),
        Source("/api/v1/namespaces", k8s.Namespace),
        Source("/apis/scheduling.k8s.io/v1/priorityclasses", k8s.PriorityClass),
        Source("/api/v1/nodes", k8s.Node, history=True),
        Source("/api/v1/pods", k8s.Pod, history=True),
    ]


class _Position(k8s.Part, frozen=True):
    resource_version: str = ""
    next_page: str = msgspec.field(default="", name="continue")


class _Page(k8s.Part, frozen=True):
    metadata: _Position
    items: list[msgspec.Raw] | None = None


class _WatchEvent(k8s.Part, frozen=True):
    type: str
    object: msgspec.Raw


_WATCH_EVENTS = msgspec.json.Decoder(_WatchEvent)


class Watch:
    def __init__(self, client: Client, source: Source, options: Options) -> None:
        self.source = source
        self.down_since: float | None = time.monotonic()
        self._client, self._options = client, options
        self._decoder = msgspec.json.Decoder(source.kind)
        self._query = {"fieldSelector": source.selector} if source.selector else {}
        self._version = ""
        self._known: dict[str, Change] = {}  # not kept for history, which `gaps` compares
        self._facts: dict[str, AskFacts] = {}  # by pod, since they are costly to read

    async def list(self, deliver: Callable[[Change], object]) -> None:
        vanished, self._known = self._known, {}
        query = self._query | {"limit": str(_PAGE)}
        while True:
            body = await self._client.get(self.source.path, query)
            try:
                page = msgspec.json.decode(body, type=_Page)
            except msgspec.DecodeError as error:
                raise self._unreadable(error) from None
            for item in page.items or ():
                self._take(item, deliver, gone=False)
            if not page.metadata.next_page:
                break
            query["continue"] = page.metadata.next_page
        self._version = page.metadata.resource_version
        for key in sorted(vanished.keys() - self._known.keys()):
            deliver(vanished[key]._replace(gone=True))

    async def follow(self, deliver: Callable[[Change], object]) -> None:
        """From the list's version on. It ends only with an `ApiError`, when history is lost."""
        self.down_since = time.monotonic()
        while True:
            opened, wait_s = time.monotonic(), _PAUSE_S
            try:
                await self._stream(deliver)
            except AccessError as error:
                if not self.source.optional or error.status != HTTPStatus.FORBIDDEN:
                    raise
                self.down_since, wait_s = None, _WATCH_S
            except ApiError as error:
                self.down_since = self.down_since or time.monotonic()
                wait_s = max(wait_s, error.retry_after_s)
                if error.status == HTTPStatus.GONE:
                    if self.source.history:
                        raise
                    await self.list(deliver)
                    self.down_since = time.monotonic()
                elif time.monotonic() + wait_s - self.down_since > RESUME_S:
                    raise
            else:
                self.down_since = self.down_since or time.monotonic()
                wait_s -= time.monotonic() - opened
            await asyncio.sleep(wait_s)

    async def _stream(self, deliver: Callable[[Change], object]) -> None:
        query = self._query | {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": self._version,
            "timeoutSeconds": str(_WATCH_S),
        }
        path, heard, rest = self.source.path, time.monotonic(), b""
        down_since = self.down_since
        try:
            async with self._client.request("GET", path, query, silence_s=_WATCH_S + 15) as answer:
                self.down_since = None
                async for chunk in answer.content.iter_any():
                    *lines, rest = (rest + chunk).split(b"\n")
                    for line in lines:
                        self._read(line, deliver)
                    heard, down_since = time.monotonic(), None
        except ApiError as error:
            if error.status:  # an ERROR in place of the first event: it was never up
                self.down_since = down_since
            elif time.monotonic() - heard > _WATCH_S + RESUME_S:
                self.down_since = heard
            raise

    def _read(self, line: bytes, deliver: Callable[[Change], object]) -> None:
        try:
            event = _WATCH_EVENTS.decode(line)
            if event.type == "ERROR":
                status = msgspec.json.decode(event.object, type=Status)
                problem = f"the watch of {self.source.path} got {status.code}"
                raise ApiError(f"{problem}: {status.message:.300}", status.code)
            if event.type == "BOOKMARK":
                bookmark = msgspec.json.decode(event.object, type=_Page)
                self._version = bookmark.metadata.resource_version
            else:
                self._take(event.object, deliver, gone=event.type == "DELETED")
        except msgspec.DecodeError as error:
            raise self._unreadable(error) from None

    def _take(self, raw: msgspec.Raw, deliver: Callable[[Change], object], *, gone: bool) -> None:
        try:
            found = self._decoder.decode(raw)
            self._version = found.metadata.resource_version
            facts = self._facts.pop(found.metadata.uid, None)
            change = change_of(found, raw, self._options, gone=gone, facts=facts)
        except ValueError as error:  # one odd object must not stop the record of all the others
            _log.warning("an object of %s is left out: %s", self.source.path, plain(str(error)))
            return
        if change is None:
            return
        if gone:
            self._known.pop(change.key, None)
        elif change.table == "pods":
            self._facts[change.key] = change.value.facts
        elif not self.source.history:
            self._known[change.key] = change
        deliver(change)

    def _unreadable(self, error: Exception) -> ApiError:
        server = self._client.credentials.server
        return ApiError(f"{server}{self.source.path} does not answer as Kubernetes does: {error}")


async def cluster_uid(client: Client, patience_s: float = 60) -> str:
    """That of `kube-system`. It takes a list, since the right to get is not asked for."""
    query = {"fieldSelector": "metadata.name=kube-system"}
    body = await client.get("/api/v1/namespaces", query, patience_s)
    try:
        (item,) = msgspec.json.decode(body, type=_Page).items or []
        return msgspec.json.decode(item, type=k8s.Namespace).metadata.uid
    except ValueError:
        raise ApiError(f"{client.credentials.server} has no namespace kube-system") from None
