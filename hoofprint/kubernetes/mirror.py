"""One unbroken stretch of contact, in which the log follows the cluster."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import suppress
from functools import partial
from http import HTTPStatus
from itertools import chain, islice

from pydantic import ValidationError

from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import Event
from hoofprint.domain.time import SECOND, format_duration
from hoofprint.engine.engine import Engine
from hoofprint.engine.writer import HEARTBEAT_S, Writer
from hoofprint.kubernetes import gaps
from hoofprint.kubernetes.client import ApiError, Client
from hoofprint.kubernetes.differences import Step, cluster_of, dated, steps_for
from hoofprint.kubernetes.inventory import Change, Inventory
from hoofprint.kubernetes.mapping import Options
from hoofprint.kubernetes.watches import Source, Watch, cluster_uid
from hoofprint.output.text import plain
from hoofprint.scheduler.intake import refusal

PROBE_S = 10.0
TICK_S = 60.0
_LONGEST_SILENCE = 30 * SECOND
_STEPS_PER_COMMIT = 500
_ARRIVALS_PER_COMMIT = 64  # so that the first are bound while the next are placed
_OPENING_S = 0.02

_log = logging.getLogger(__name__)


class Mirror:
    """Call `list`, and then `follow` with the gap's steps. After a failure, make a new one.

    Once it follows, the writer's thread changes `inventory`, though never during `on_commit`.
    """

    def __init__(self, writer: Writer, client: Client, cluster: str, options: Options) -> None:
        self.writer, self.client, self.cluster = writer, client, cluster
        self.inventory = Inventory(schedules=options.scheduler_name is not None)
        self._term = writer.term
        self.state = writer.current_state()  # after this mirror's last commit
        self.contact = 0  # the last time at which the cluster was known to be heard
        self._options = options
        self._watches: list[Watch] = []
        self._waiting: list[tuple[Iterable[Step], Change | None]] = []
        self._urgent = 0  # how many of them the next commit must hold
        self._events: list[Event] = []  # since `on_commit` was last called
        self._deadline: int | None = None
        self.on_commit: Callable[[list[Change], list[Event]], None] = lambda *_: None
        self._news = asyncio.Event()

    async def list(self, sources: Iterable[Source]) -> None:
        for source in sources:
            watch = Watch(self.client, source, self._options)
            try:
                await watch.list(self.inventory.apply)
            except ApiError as error:
                if not source.optional or error.status != HTTPStatus.FORBIDDEN:
                    raise
                _log.info("going on without %s, which it may not read", source.path)
            else:
                self._watches.append(watch)
        self.contact = self.writer.clock()

    async def follow(
        self,
        first: Iterable[Step],
        on_current: Callable[[], None],
        gather_s: float,
        beside: Iterable[Callable[[], Coroutine[None, None, None]]] = (),
    ) -> None:
        """Write `first`, and then each change, until a failure. The watches start before it.

        Changes that come within `gather_s` of a commit share the next one. What runs `beside`
        ends with it, and its failure is this one's.
        """
        tasks = [asyncio.create_task(watch.follow(self._receive)) for watch in self._watches]
        tasks.append(asyncio.create_task(self._probe()))
        tasks.append(asyncio.create_task(self._watch_lease()))
        tasks += (asyncio.create_task(run()) for run in beside)
        for task in tasks:
            task.add_done_callback(lambda _: self._news.set())
        try:
            while any(watch.down_since for watch in self._watches):
                done, _ = await asyncio.wait(tasks, timeout=_OPENING_S)
                for task in done:  # the right to list is not the right to watch
                    task.result()
            await self.write(first)
            on_current()
            while not any(task.done() for task in tasks):
                await self._await_news()
                await self._write_received()
                await asyncio.wait(tasks, timeout=gather_s, return_when=asyncio.FIRST_COMPLETED)
            if self.contact > self.state.at:  # so that the gap starts no earlier than it must
                self.submit([gaps.tick(self.contact)])
            self._urgent = len(self._waiting)
            await self._write_received()
            next(task for task in tasks if task.done()).result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def submit(self, steps: Iterable[Step], change: Change | None = None) -> None:
        """For the next commit, after the changes so far. It is read on the writer's thread."""
        self._waiting.append((steps, change))
        # No bind may go out ahead of news that could forbid it, such as a cordon.
        if not (self.inventory.schedules and change and self._takes_no_new_room(change)):
            self._urgent = len(self._waiting)
        self._news.set()

    def _takes_no_new_room(self, change: Change) -> bool:
        """A pod of ours that waits, or that has the node and the size which the log has."""
        if change.table != "pods" or (pod := change.value).foreign:
            return False
        ask = cluster_of(self.state).asks.get(pod.key)
        return not pod.node or bool(ask and (ask.node, ask.resources) == (pod.node, pod.resources))

    def is_current(self) -> bool:
        """Whether this server surely leads, and hears what happens to pods and nodes."""
        return self.writer.holds_lease(self._term) and self._is_watching()

    def _is_watching(self) -> bool:
        return not any(watch.down_since for watch in self._watches if watch.source.history)

    async def _await_news(self) -> None:
        """Where we schedule, timers are news too. They wait while the cluster is not heard."""
        while not self._news.is_set():
            timeout_s = None
            if self.inventory.schedules and self._deadline is not None:
                now = max(self.writer.clock(), self.state.at)
                if self._deadline <= now < self.contact + _LONGEST_SILENCE and self._is_watching():
                    self.submit([Step(now, lambda _: iter(()))])
                timeout_s = min(max((self._deadline - now) / SECOND, _OPENING_S), PROBE_S)
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    await self._news.wait()
        self._news.clear()

    async def write(self, steps: Iterable[Step]) -> None:
        """`steps` is read on the writer's thread."""
        remaining = iter(steps)
        while await asyncio.wrap_future(self.writer.run(partial(self._stage, remaining))):
            pass
        self._check_lease()

    def _stage(self, steps: Iterator[Step], engine: Engine) -> bool:
        """Whether more steps may remain."""
        if self.writer.term != self._term:
            return False
        count = 0
        for step in islice(steps, _STEPS_PER_COMMIT):
            count += 1
            self._events += _stage_step(step, engine)
        self.state, self._deadline = engine.staged_state, engine.next_deadline()
        if self.state.mode != "decide":
            self._events.clear()  # nobody acts on them, and a long list is not worth holding
        return count == _STEPS_PER_COMMIT

    async def _write_received(self) -> None:
        count, self._urgent = self._urgent, 0
        arrivals = 0
        for _, change in self._waiting[count:]:
            if arrivals == _ARRIVALS_PER_COMMIT:
                self._news.set()
                break
            count, arrivals = count + 1, arrivals + bool(change and not change.value.node)
        taken, self._waiting = self._waiting[:count], self._waiting[count:]
        if taken:
            await self.write(chain.from_iterable(steps for steps, _ in taken))
            events, self._events = self._events, []
            self.on_commit([change for _, change in taken if change], events)

    def _receive(self, change: Change) -> None:
        self.submit(steps_for(change, self.now(), self.inventory), change)

    def now(self) -> int:
        """After a suspension, old news would be dated as new."""
        now = self.writer.clock()
        if now - self.contact > _LONGEST_SILENCE:
            raise ContactLost(f"no contact for {format_duration(now - self.contact)}")
        return now

    def _check_lease(self) -> None:
        if self.writer.term != self._term:
            raise ContactLost("this server lost the lead, or could not write the log")

    async def _watch_lease(self) -> None:
        while True:
            self._check_lease()
            await asyncio.sleep(HEARTBEAT_S / 2)

    async def _probe(self) -> None:
        """An open watch proves nothing: a dead connection is as quiet as an idle cluster."""
        ticked = self.contact
        while True:
            await asyncio.sleep(PROBE_S)
            asked = self.now()
            try:
                async with asyncio.timeout(_LONGEST_SILENCE / SECOND / 2):
                    cluster = await cluster_uid(self.client, patience_s=0)
            except TimeoutError:
                raise ContactLost("the API server does not answer") from None
            except ApiError as error:
                if error.status != HTTPStatus.TOO_MANY_REQUESTS:
                    continue  # the watches, or the silence, will tell if it lasts
                cluster = self.cluster
            if cluster != self.cluster:
                raise ContactLost("another cluster answers")
            if self._is_watching():
                self.contact = asked
                if asked - max(self.state.at, ticked) >= (TICK_S - PROBE_S / 2) * SECOND:
                    ticked = asked
                    self.submit([gaps.tick(asked)])


def _stage_step(step: Step, engine: Engine) -> list[Event]:
    now = max(step.at, engine.staged_state.at)
    fired = [event for batch in engine.stage_deadlines(now) for event in batch.events]
    try:
        commands = list(step.compare(engine.staged_state))
    except ValidationError as error:
        _log.warning("an object is left out: %s", plain(error.errors()[0]["msg"]))
        return fired
    if any(command.id or command.op == "configure" for command in commands):
        # Only `stage` drops a repeated id, and keeps all but queues.yaml out of the log.
        events = [event for batch in engine.stage(dated(commands, now)) for event in batch.events]
    else:
        events = engine.stage_batch(commands, now) if commands else []
    for event in events:
        if reason := refusal(event):
            _log.warning("event %d: %s", event.cause or event.seq, plain(reason))
    return fired + events


class ContactLost(HoofprintError):
    pass
