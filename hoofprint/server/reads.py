"""The state, explanations and events, now or at a past moment."""

from collections.abc import Callable
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Response

from eventstore import EventStore
from hoofprint.history.moments import find_moment
from hoofprint.history.names import find_partition
from hoofprint.replay import state_at
from hoofprint.server import schemas
from hoofprint.server.problems import PROBLEMS
from hoofprint.views.state_document import state_document
from projections.state import INITIAL, State

MAX_EVENTS_PER_PAGE = 1000
MAX_PAGE_BYTES = 8 * 2**20

_MOMENT = "An event's number, an ISO time, or a span before the last event such as `-2h`."
At = Annotated[str | None, Query(description=_MOMENT)]
Partition = Annotated[str | None, Query(description="Which one, where the log has several.")]


def router(store: EventStore, current_state: Callable[[], State]) -> APIRouter:
    routes = APIRouter(responses=PROBLEMS)

    @routes.get("/v1/state", response_model=schemas.State)
    def get_state(at: At = None, partition: Partition = None) -> Response:
        """What `hoofprint state --json` prints."""
        state = current_state() if at is None else state_at(store, find_moment(store, at).seq)
        return _json(state_document(state, *find_partition(state, partition)))

    @routes.get("/v1/events", response_model=schemas.EventPage)
    def get_events(
        after: Annotated[int, Query(ge=0, description="Start after this event.")] = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_EVENTS_PER_PAGE)] = 100,
        at: At = None,
    ) -> Response:
        """A page of the log, each event exactly as it is stored and hashed."""
        end = find_moment(store, at).seq
        events, size = [], 0
        for row in store.rows(after, min(after + limit, end)):
            events.append(msgspec.Raw(row.payload))
            after, size = row.seq, size + len(row.payload)
            if size >= MAX_PAGE_BYTES:
                break
        return _json({"events": events, "next": after if after < end else None})

    return routes


def _json(document: object) -> Response:
    """Encoded on the route's thread. Left to FastAPI, it would hold up the event loop."""
    return Response(msgspec.json.encode(document), media_type="application/json")
