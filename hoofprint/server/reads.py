"""The state, explanations and events, now or at a past moment."""

from collections.abc import Callable
from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Response

from eventstore import EventStore
from hoofprint.history.explain import explain
from hoofprint.history.moments import find_moment
from hoofprint.history.names import find_partition
from hoofprint.replay import state_at
from hoofprint.server import schemas
from hoofprint.server.problems import PROBLEMS
from hoofprint.views.events import event_json
from hoofprint.views.explanation import explanation_document
from hoofprint.views.state.document import state_document
from projections.state import INITIAL, State

MAX_EVENTS_PER_PAGE = 1000
MAX_PAGE_BYTES = 8 * 2**20

_encode = msgspec.json.Encoder(decimal_format="number").encode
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

    @routes.get("/v1/explain/{name:path}", response_model=schemas.Explanation)
    def get_explanation(name: str, at: At = None, partition: Partition = None) -> Response:
        """Why an ask or application waits, or what became of it: `hoofprint explain --json`."""
        known = current_state() if at is None else INITIAL
        explanation = explain(store, name, find_moment(store, at), partition, known)
        return _json(explanation_document(explanation))

    @routes.get("/v1/events", response_model=schemas.EventPage)
    def get_events(
        after: Annotated[int, Query(ge=0, description="Start after this event.")] = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_EVENTS_PER_PAGE)] = 100,
        at: At = None,
    ) -> Response:
        """A page of what `hoofprint log --json` prints, up to `at`."""
        end = find_moment(store, at).seq
        events, size = [], 0
        for event in store.events(after, min(after + limit, end)):
            events.append(line := msgspec.Raw(event_json(event)))
            after, size = event.seq, size + len(line)
            if size >= MAX_PAGE_BYTES:
                break
        return _json({"events": events, "next": after if after < end else None})

    return routes


def _json(document: object) -> Response:
    return Response(_encode(document), media_type="application/json")
