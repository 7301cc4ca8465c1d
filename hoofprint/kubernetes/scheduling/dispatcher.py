"""Carries out, many at once, the acts that the committed state calls for."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Iterator
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus

from hoofprint.domain import commands as cmd
from hoofprint.domain import events as ev
from hoofprint.domain.errors import InputError
from hoofprint.kubernetes import arrivals, differences, gangs
from hoofprint.kubernetes.client import ApiError
from hoofprint.kubernetes.differences import Commands, Step, cluster_of
from hoofprint.kubernetes.inventory import Change
from hoofprint.kubernetes.mapping import MappedPod
from hoofprint.kubernetes.mirror import Mirror
from hoofprint.kubernetes.modes import Scheduling
from hoofprint.kubernetes.scheduling import placeholders, writes
from hoofprint.kubernetes.scheduling.acts import (
    Act,
    Bind,
    Delete,
    Fail,
    Provision,
    next_act,
    objection,
)
from hoofprint.kubernetes.scheduling.notices import Notices
from hoofprint.output.text import plain
from hoofprint.projections.state import Cluster, State
from hoofprint.projections.workload import App

_AT_ONCE = 64
_FIRST_RETRY_S = 0.1
_LONGEST_RETRY_S = 10
_CONTACT_POLL_S = 0.05
_GONE_OR_REPLACED = HTTPStatus.NOT_FOUND, HTTPStatus.CONFLICT
_OUTSIDE_NEWS = (
    *(ev.ForeignAllocated, ev.ForeignAmended, ev.AskAmended),
    *(ev.NodeAdded, ev.NodeUpdated, ev.NodeRemoved, ev.NamespaceLabelled),
)

_log = logging.getLogger(__name__)


class Dispatcher:
    """It never changes the inventory: what came of an act, the watch of pods reports."""

    def __init__(self, mirror: Mirror, settings: Scheduling) -> None:
        self._mirror, self._settings = mirror, settings
        self._inventory, self._client = mirror.inventory, mirror.client
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self._requests = 0  # that run, or wait for a slot
        self.notices = Notices(mirror, settings.name, is_busy=lambda: self._requests > 0)
        self._begun: dict[str, Act] = {}  # by pod, until the state no longer calls for it
        self._fresh: set[str] = set()  # placed since the last news that could put a pod in the way
        self._creating: set[str] = set()  # the placeholders that the watch has not shown yet
        self._tasks: set[asyncio.Task[None]] = set()
        self._failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run(self) -> None:
        """Until it is cancelled, or an act has failed in a way that it does not know."""
        try:
            await self._failure
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def review_all(self) -> None:
        own = [pod for pod in self._inventory.pods.values() if not pod.foreign]
        self._review((), {*(pod.app for pod in own), *self._cluster.apps})

    def review(self, changes: list[Change], events: list[ev.Event]) -> None:
        """After a commit. Only the pods and applications that it touched are looked at."""
        keys: dict[str, None] = {}
        apps: set[str] = set()
        for change in changes:
            if change.table == "pods" and not (pod := change.value).foreign:
                keys[pod.key] = None
                self._creating.discard(pod.name)
                if (app := self._cluster.apps.get(pod.app)) and app.gang_total:
                    apps.add(pod.app)
            elif change.table == "claims":
                keys |= dict.fromkeys(pod.key for pod in self._inventory.users_of(change))
        for event in events:
            if isinstance(event, ev.AskAllocated) and not event.recovered:
                self._fresh.add(event.key)
            elif isinstance(event, (ev.AskAllocated, *_OUTSIDE_NEWS)):
                self._fresh.clear()
            elif isinstance(event, ev.AllocationReleased):
                self._fresh.discard(event.key)
            if isinstance(event, ev.AskEvent):
                keys[event.key] = None
                if isinstance(event, ev.SwapStarted):
                    keys[event.placeholder_key] = None
                if event.placeholder:
                    apps.add(event.app)
            elif isinstance(event, ev.AppEvent | ev.AppRejected):
                apps.add(event.app)
                if isinstance(event, ev.AppPlaced) and not event.gang_total:
                    self._report_unreadable_gang(event.app)
        self._review(keys, apps)

    @property
    def _cluster(self) -> Cluster:
        return cluster_of(self._mirror.writer.current_state())

    def _review(self, keys: Iterable[str], apps: set[str]) -> None:
        cluster, pods, due = self._cluster, self._inventory.pods, dict.fromkeys(keys)
        for name in sorted(apps):
            due |= dict.fromkeys(pod.key for pod in self._inventory.pods_of(name))
            if (app := cluster.apps.get(name)) and gangs.is_gathering(app):
                self._gather(app)
            elif app and app.placeholders and not app.placeholder_timer:
                self._submit(partial(placeholders.drop_untimed, name))
        admitted = []
        for key in due:
            pod = pods.get(key)
            self.notices.reconsider(key)
            if not (pod and (act := next_act(pod, cluster, self._inventory.storage))):
                self._begun.pop(key, None)
                if pod and self._may_come_in(pod, cluster):
                    admitted.append(pod)
            elif (before := self._begun.get(key)) != act:
                self._begun[key] = act
                if isinstance(act, Provision) and before == act._replace(claims=()):
                    self._refuse(pod, act, f"no volume could be made for it on {act.node}")
                else:
                    self._spawn(self._carry_out(pod, act))
        for pod in sorted(admitted, key=placeholders.age):
            self._mirror.submit(self._compare_again(pod.key, self._mirror.now()))

    def _may_come_in(self, pod: MappedPod, cluster: Cluster) -> bool:
        """Its gang has gathered, its ask was withdrawn, or its application has ended."""
        if pod.key in cluster.asks or pod.foreign or pod.node or pod.result:
            return False
        app = cluster.apps.get(pod.app)
        return not (app and app.live) or arrivals.is_admitted(pod, self._inventory, cluster)

    def _compare_again(self, key: str, at: int) -> Iterator[Step]:
        if pod := self._inventory.pods.get(key):
            yield from differences.pod_steps(pod, at, self._inventory)

    def _submit(self, compare: Callable[[State], Commands]) -> None:
        self._mirror.submit([Step(self._mirror.now(), compare)])

    def _spawn(self, work: Coroutine[None, None, None]) -> None:
        if self._failure.done():  # nobody would cancel it
            work.close()
            return
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)

    def _finished(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()) and not self._failure.done():
            self._failure.set_exception(error)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Only the leader writes, and only while it hears the cluster."""
        self._requests += 1
        try:
            async with self._slots:
                while not self._mirror.is_current():
                    await asyncio.sleep(_CONTACT_POLL_S)
                yield
        finally:
            self._requests -= 1

    def _is_due(self, key: str, act: Act, cluster: Cluster) -> bool:
        pod = self._inventory.pods.get(key)
        return pod is not None and next_act(pod, cluster, self._inventory.storage) == act

    async def _carry_out(self, pod: MappedPod, act: Act) -> None:
        tries = 0
        while True:
            try:
                async with self._turn():
                    cluster = self._cluster
                    if not self._is_due(pod.key, act, cluster):
                        if self._begun.get(pod.key) == act:
                            del self._begun[pod.key]
                    elif isinstance(act, Bind):
                        is_late = bool(tries or pod.claims) or pod.key not in self._fresh
                        await self._bind(pod, act, cluster, is_late=is_late)
                    elif isinstance(act, Provision):
                        await self._provision(pod, act)
                    elif isinstance(act, Delete):
                        await self._delete(self._inventory.pods.get(pod.key, pod), act, cluster)
                    else:
                        await self._fail(pod, act)
                    return
            except ApiError as error:
                tries += 1
                await _back_off(error, tries, f"pod {pod.name}")

    async def _bind(self, pod: MappedPod, act: Bind, cluster: Cluster, *, is_late: bool) -> None:
        """The room stays taken for as long as the outcome is unknown."""
        refusal = objection(cluster.asks[pod.key], cluster, thorough=is_late)
        if refusal is None:
            try:
                await writes.bind(self._client, pod, act.node)
            except ApiError as error:
                if error.may_pass:
                    raise
                refusal = f"the binding to {act.node} was refused: {error.said}"
            else:
                self.notices.post(pod, "Scheduled", f"Assigned {pod.name} to {act.node}")
                return
        # An earlier try may have gone through, whatever this one got.
        if await writes.still_waits(self._client, pod):
            self._refuse(pod, act, refusal)

    async def _provision(self, pod: MappedPod, act: Provision) -> None:
        for claim in act.claims:
            try:
                await writes.select_node(self._client, claim, act.node)
            except ApiError as error:
                if error.may_pass:
                    raise
                if error.status not in _GONE_OR_REPLACED:
                    self._refuse(pod, act, f"claim {claim.name} was refused a node: {error.said}")
                return

    def _refuse(self, pod: MappedPod, act: Bind | Provision, reason: str) -> None:
        self.notices.post(pod, "FailedScheduling", reason)
        self._submit(partial(self._take_back, pod.key, act, reason))

    def _take_back(self, key: str, act: Act, reason: str, state: State) -> Commands:
        cluster = cluster_of(state)
        if self._is_due(key, act, cluster):
            yield differences.take_back(cluster.asks[key], reason, cluster)

    async def _delete(self, pod: MappedPod, act: Delete, cluster: Cluster) -> None:
        evicts = act.victim and self._settings.preempt_by == "evict"
        preemptor = cluster.asks[pod.key].preempted_by if act.victim else None
        why = f"Preempted by pod {preemptor}" if preemptor else "Preempted by its queue's maximum"
        try:
            if act.victim and not evicts:  # an eviction sets the condition itself
                await writes.mark_victim(self._client, pod, why)
            await (writes.evict if evicts else writes.delete)(self._client, pod)
        except ApiError as error:
            if error.status == HTTPStatus.NOT_FOUND:
                return
            # A disruption budget refuses with 429, and two that overlap with 500.
            budget = HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.INTERNAL_SERVER_ERROR
            may_pass = error.may_pass or error.status == HTTPStatus.CONFLICT
            if not act.victim or (may_pass and not (evicts and error.status in budget)):
                raise
            self._submit(partial(self._spare, pod.key, act, error.said))
        else:
            if act.victim:
                self.notices.post(pod, "Preempted", why)

    def _spare(self, key: str, act: Delete, reason: str, state: State) -> Commands:
        if self._is_due(key, act, cluster_of(state)):
            yield cmd.Spare(key=key, reason=reason.replace("\0", " "))

    async def _fail(self, pod: MappedPod, act: Fail) -> None:
        try:
            await writes.fail(self._client, pod, act.reason, act.message)
        except ApiError as error:
            if error.status not in _GONE_OR_REPLACED:
                raise
        else:
            self.notices.post(pod, "FailedScheduling", act.message)

    def _gather(self, app: App) -> None:
        owner = placeholders.originator(app, self._inventory)
        try:
            wanted = list(placeholders.missing(app, owner, self._inventory)) if owner else None
        except InputError:  # its annotation has changed
            wanted = None
        if owner is None or wanted is None:
            self._submit(partial(placeholders.give_up, app.name, self._inventory))
            return
        for name, group in wanted:
            if (full_name := f"{owner.namespace}/{name}") not in self._creating:
                self._creating.add(full_name)
                self._spawn(self._create(name, group, owner))

    async def _create(self, name: str, group: gangs.TaskGroup, owner: MappedPod) -> None:
        settings, tries = self._settings, 0
        body = placeholders.manifest(name, group, owner, settings.name, settings.placeholder_image)
        while True:
            try:
                async with self._turn():
                    if (app := self._cluster.apps.get(owner.app)) and gangs.is_gathering(app):
                        await writes.create(self._client, owner.namespace, body)
                        return
                    break
            except ApiError as error:
                if error.status == HTTPStatus.CONFLICT and "already exists" in error.said:
                    return
                if not error.may_pass and error.status != HTTPStatus.CONFLICT:
                    self._say_no_gang(owner, f"a placeholder was refused: {error.said}")
                    self._submit(partial(placeholders.give_up, owner.app, self._inventory))
                    break
                tries += 1
                await _back_off(error, tries, f"placeholder {owner.namespace}/{name}")
        self._creating.discard(f"{owner.namespace}/{name}")

    def _report_unreadable_gang(self, name: str) -> None:
        app = self._cluster.apps.get(name)
        if app and (owner := placeholders.originator(app, self._inventory)) and owner.gang:
            try:
                gangs.request(owner.gang)
            except InputError as error:
                self._say_no_gang(owner, f"its task-groups cannot be read: {error}")

    def _say_no_gang(self, pod: MappedPod, why: str) -> None:
        note = f"application {pod.app} goes on without a gang, since {why}"
        _log.warning("%s", plain(note))
        self.notices.post(pod, "GangIgnored", note)


async def _back_off(error: ApiError, tries: int, subject: str) -> None:
    wait_s = _FIRST_RETRY_S * 2 ** min(tries - 1, 16)
    if wait_s / 2 < _LONGEST_RETRY_S <= wait_s:
        _log.warning("a request for %s keeps failing: %s", subject, plain(str(error)))
    await asyncio.sleep(max(min(wait_s, _LONGEST_RETRY_S), error.retry_after_s))
