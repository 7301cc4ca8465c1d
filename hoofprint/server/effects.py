"""`GET /v1/effects`: what the resource manager must do, as server-sent events.

Each stream reads the log at its client's pace. So nothing piles up for a slow client, and any
server can resume any stream.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Annotated, Literal

import anyio
import anyio.to_thread
from fastapi import APIRouter, Depends, Header, Query
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, BeforeValidator, Field, NonNegativeInt
from starlette.types import Receive, Scope, Send

from hoofprint.domain.errors import HoofprintError, InputError
from hoofprint.domain.lifecycle import ReleaseReason
from hoofprint.domain.resources import Resources
from hoofprint.domain.time import format_instant
from hoofprint.engine.writer import Writer
from hoofprint.eventstore import EventStore
from hoofprint.scheduler.effects import EFFECT_TYPES, effects_of
from hoofprint.server.problems import PROBLEMS, Refusal
from hoofprint.server.routing import refuse_unknown_parameters

EFFECTS_PATH = "/v1/effects"
MAX_STREAMS = 64
EVENTS_PER_PAGE = 1000
KEEP_ALIVE_S = 2

_LastEventId = Annotated[
    NonNegativeInt | None,
    Header(description="Overrides `after`, unless it is empty."),
    BeforeValidator(lambda text: text or None),
]


class Effect(BaseModel):
    """The `data` of a message. Its `id` is `seq`, and its `event` is `action`."""

    seq: int = Field(description="The event that it follows from.")
    at: str
    action: Literal["start", "stop"]
    partition: str
    app: str
    key: str
    node: str | None = Field(description="Null for an ask that never ran.")
    resources: Resources | None = Field(
        description="Of a start: millicores for `vcore`, bytes for `memory`."
    )
    placeholder: bool
    reason: ReleaseReason | None = Field(description="Of a stop.")
    confirm: bool = Field(description="The room stays taken until `confirm` is sent for this key.")


class Feed:
    """All but `_page` runs on the event loop."""

    def __init__(self, store: EventStore, writer: Writer) -> None:
        self.streams = 0
        self._store = store
        self._writer = writer
        self._progress = asyncio.Event()
        self._closed = False
        self._threads = anyio.CapacityLimiter(2)  # they share the interpreter with the writer

    def wake(self) -> None:
        self._progress.set()
        self._progress = asyncio.Event()

    def close(self) -> None:
        self._closed = True
        self.wake()

    def _is_current(self) -> bool:
        """A server cut off from the log must not seem alive, while another may go on deciding."""
        return self._writer.status.role != "unavailable"

    async def check_start(self, seq: int) -> None:
        if not self._is_current():
            raise Refusal("unavailable", self._writer.status.detail)
        # Waiting for the log to reach `seq` would silently skip what comes before.
        if seq > self._writer.current_state().seq:
            head = await anyio.to_thread.run_sync(self._store.head, limiter=self._threads)
            if seq > head.seq:
                raise InputError(f"there is no event {seq}: the log ends at {head.seq}")

    async def messages(self, after: int) -> AsyncIterator[str]:
        yield "retry: 1000\n\n"
        due = anyio.current_time() + KEEP_ALIVE_S
        with suppress(HoofprintError):  # the client comes back, here or to another server
            while self._is_current() and not self._closed:
                text, upto = "", min(self._writer.current_state().seq, after + EVENTS_PER_PAGE)
                if upto > after:
                    text = await anyio.to_thread.run_sync(
                        self._page, after, upto, limiter=self._threads
                    )
                    after = upto
                else:
                    with anyio.move_on_after(due - anyio.current_time()):
                        await self._progress.wait()
                if text or anyio.current_time() >= due:
                    yield text or ": alive\n\n"
                    due = anyio.current_time() + KEEP_ALIVE_S

    def _page(self, after: int, upto: int) -> str:
        messages = []
        for effect in effects_of(self._store.events(after, upto, types=EFFECT_TYPES)):
            data = Effect.model_validate(effect._asdict() | {"at": format_instant(effect.at)})
            text = data.model_dump_json(ensure_ascii=True)  # some clients split lines at U+2028
            messages.append(f"id: {effect.seq}\nevent: {effect.action}\ndata: {text}\n\n")
        return "".join(messages)


class _Stream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, feed: Feed, after: int) -> None:
        unbuffered = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
        super().__init__(feed.messages(after), headers=unbuffered)
        self._feed = feed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._feed.streams >= MAX_STREAMS:
            raise Refusal("busy", f"{MAX_STREAMS} streams are open already")
        self._feed.streams += 1
        try:
            await super().__call__(scope, receive, send)
        finally:
            self._feed.streams -= 1


def router(feed: Feed) -> APIRouter:
    routes = APIRouter(responses=PROBLEMS, dependencies=[Depends(refuse_unknown_parameters)])
    text, effect = {"type": "string"}, Effect.model_json_schema()
    data = {**text, "contentMediaType": "application/json", "contentSchema": effect}
    fields = {"id": text, "event": text, "data": data}
    schema = {"type": "object", "description": "One message.", "properties": fields}

    @routes.get(
        EFFECTS_PATH,
        response_class=StreamingResponse,
        responses={200: {"content": {_Stream.media_type: {"schema": schema}}}},
    )
    async def stream_effects(
        after: Annotated[int, Query(ge=0, description="Start after this event.")] = 0,
        last_event_id: _LastEventId = None,
    ) -> StreamingResponse:
        """What to start and what to stop, as server-sent events. If it ends, resume it.

        This page cannot try it, because the answer never ends. Use
        `curl -N localhost:9080/v1/effects`.
        """
        position = after if last_event_id is None else last_event_id
        await feed.check_start(position)
        return _Stream(feed, position)

    return routes
