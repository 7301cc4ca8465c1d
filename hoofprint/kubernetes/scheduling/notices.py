"""What `kubectl describe pod` shows: why a pod waits, and Events. Binds go first."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Iterator
from http import HTTPStatus
from itertools import islice
from typing import NamedTuple

from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.explain.gist import gists
from hoofprint.kubernetes import gangs
from hoofprint.kubernetes.client import ApiError
from hoofprint.kubernetes.constraints.volumes import late_claims
from hoofprint.kubernetes.differences import cluster_of
from hoofprint.kubernetes.mapping import MappedPod
from hoofprint.kubernetes.mirror import Mirror
from hoofprint.kubernetes.scheduling import writes
from hoofprint.output.text import plain

_ROUND_S = 0.25
_REST = 10  # times as long as it took to explain every waiting pod
_LONGEST_YIELD_S = 15  # to binds, so that a cluster which is never idle is still told
_AT_ONCE = 8
_EVENTS_HELD = 5000
_SKIPPED = "SchedulingSkipped"

_log = logging.getLogger(__name__)


class _Wait(NamedTuple):
    pod: MappedPod
    reason: str
    message: str


class Notices:
    def __init__(self, mirror: Mirror, scheduler_name: str, is_busy: Callable[[], bool]) -> None:
        self._mirror, self._name, self._is_busy = mirror, scheduler_name, is_busy
        self._waiting: dict[str, MappedPod] = {}
        self._fresh: dict[str, None] = {}  # those that have changed since the last round
        self._events: deque[tuple[MappedPod, str, str]] = deque(maxlen=_EVENTS_HELD)
        self._yielding_since: float | None = None
        self._has_warned = False

    def reconsider(self, key: str) -> None:
        pod = self._mirror.inventory.pods.get(key)
        if pod and not (pod.node or pod.result or pod.gated) and pod.stopped is None:
            self._waiting[key], self._fresh[key] = pod, None
        else:
            self._waiting.pop(key, None)
            self._fresh.pop(key, None)

    def post(self, pod: MappedPod, reason: str, note: str) -> None:
        """The oldest are dropped when too many wait."""
        self._events.append((pod, reason, note))

    async def keep_conditions(self) -> None:
        """Any commit may change why any pod waits, so all are explained again now and then."""
        explained_seq, rest_until = 0, 0.0
        while True:
            await asyncio.sleep(_ROUND_S)
            await self._await_turn()
            seq = self._mirror.writer.current_state().seq
            everyone = seq != explained_seq and time.monotonic() >= rest_until
            keys, self._fresh = list(self._fresh | self._waiting if everyone else self._fresh), {}
            waits, spent_s = self._waits(keys), 0.0
            while True:
                began = time.thread_time()
                some = list(islice(waits, _AT_ONCE))
                spent_s += time.thread_time() - began
                if not some:
                    break
                await self._await_turn()
                news = [w for w in some if (w.reason, w.message) != (w.pod.waits_as, w.pod.message)]
                await asyncio.gather(asyncio.sleep(0), *map(self._tell, news))
            if everyone:
                explained_seq, rest_until = seq, time.monotonic() + _REST * spent_s

    async def send_events(self) -> None:
        while True:
            while not self._events:
                await asyncio.sleep(_ROUND_S)
            await self._await_turn()
            some = [self._events.popleft() for _ in range(min(_AT_ONCE, len(self._events)))]
            await asyncio.gather(*(self._send(*event) for event in some))

    async def _await_turn(self) -> None:
        while True:
            now, busy = time.monotonic(), self._is_busy()
            since = self._yielding_since = (self._yielding_since or now) if busy else None
            if self._mirror.is_current() and (since is None or now - since > _LONGEST_YIELD_S):
                return
            await asyncio.sleep(_ROUND_S)

    def _waits(self, keys: list[str]) -> Iterator[_Wait]:
        state = self._mirror.writer.current_state()
        cluster, asking = cluster_of(state), []
        for pod in list(filter(None, map(self._waiting.get, keys))):
            ask, app = cluster.asks.get(pod.key), cluster.apps.get(pod.app)
            if ask and ask.state != "allocated":
                asking.append(pod)
            elif ask and (late := late_claims(self._mirror.inventory.storage, pod.claims)):
                yield _Wait(
                    pod, _SKIPPED, f"volume: claim {late[0].name} waits for its provisioner"
                )
            elif not (ask or pod.placeholder) and app and gangs.is_gathering(app):
                why = f"gang: application {app.name} waits for room for all its placeholders"
                yield _Wait(pod, _SKIPPED, plain(why))
        if asking:
            now = self._mirror.writer.clock()
            found = gists(state, DEFAULT_PARTITION, [pod.key for pod in asking], now)
            for pod, gist in zip(asking, found, strict=True):
                # Autoscalers add a node for a pod that is Unschedulable.
                yield _Wait(
                    pod, "Unschedulable" if gist.node_could_help else _SKIPPED, gist.message
                )

    async def _tell(self, wait: _Wait) -> None:
        pod = wait.pod
        ask = cluster_of(self._mirror.writer.current_state()).asks.get(pod.key)
        is_being_bound = ask and ask.state == "allocated" and not pod.claims
        if self._waiting.get(pod.key) is not pod or is_being_bound:
            return
        try:
            await writes.say_why_it_waits(self._mirror.client, *wait)
        except ApiError as error:
            self._warn(error)
            if error.may_pass:
                self._fresh[pod.key] = None
                await asyncio.sleep(max(1, error.retry_after_s))
        else:
            self.post(pod, "FailedScheduling", wait.message)

    async def _send(self, pod: MappedPod, reason: str, note: str) -> None:
        try:
            await writes.post_event(self._mirror.client, pod, reason, note, self._name)
        except ApiError as error:
            self._warn(error)
            await asyncio.sleep(error.retry_after_s)

    def _warn(self, error: ApiError) -> None:
        outdated = error.status in (HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT)
        if not (outdated or error.may_pass or self._has_warned):
            self._has_warned = True
            _log.warning("a pod could not be told what happens to it: %s", plain(str(error)))
