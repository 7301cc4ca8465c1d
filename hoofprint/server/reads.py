"""The state, explanations and events, now or at a past moment."""

from typing import Annotated

import msgspec
from fastapi import APIRouter, Query, Response

from hoofprint.explain.explanation import explain
from hoofprint.explain.render import explanation_document
from hoofprint.output.events import event_json
from hoofprint.query.names import find_partition
from hoofprint.server import schemas
from hoofprint.server.problems import PROBLEMS
from hoofprint.server.routing import answer
from hoofprint.server.viewpoint import View
from hoofprint.timetravel.state import state_document

MAX_EVENTS_PER_PAGE = 1000
MAX_PAGE_BYTES = 8 * 2**20

Partition = Annotated[str | None, Query(description="Which one, where the log has several.")]

router = APIRouter(responses=PROBLEMS)


@router.get("/v1/state", response_model=schemas.State)
def get_state(view: View, partition: Partition = None) -> Response:
    """What `hoofprint state --json` prints."""
    return answer(state_document(view.state, *find_partition(view.state, partition)))


@router.get("/v1/explain/{name:any_name}", response_model=schemas.Explanation)
def get_explanation(view: View, name: str, partition: Partition = None) -> Response:
    """Why an ask or application waits, or what became of it: `hoofprint explain --json`."""
    explanation = explain(view.store, name, view.moment, partition, view.state)
    return answer(explanation_document(explanation))


@router.get("/v1/events", response_model=schemas.EventPage)
def get_events(
    view: View,
    after: Annotated[int, Query(ge=0, description="Start after this event.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_EVENTS_PER_PAGE)] = 100,
) -> Response:
    """A page of what `hoofprint log --json` prints, up to `at`."""
    events, size = [], 0
    for event in view.store.events(after, min(after + limit, view.seq)):
        events.append(line := msgspec.Raw(event_json(event)))
        after, size = event.seq, size + len(line)
        if size >= MAX_PAGE_BYTES:
            break
    return answer({"events": events, "next": after if after < view.seq else None})
