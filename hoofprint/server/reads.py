"""The state, explanations and events, now or at a past moment."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Depends, Query, Response

from hoofprint.domain.errors import InputError
from hoofprint.explain.explanation import explain
from hoofprint.output.answers import Answer
from hoofprint.output.events import event_json
from hoofprint.query.moments import find_period
from hoofprint.query.search import EventFilter
from hoofprint.server.problems import PROBLEMS
from hoofprint.server.routing import MAX_ANSWER_BYTES, QUERY_RULES, Partition, answer
from hoofprint.server.schemas import responds_with
from hoofprint.server.viewpoint import MOMENT, View, with_zone
from hoofprint.timetravel.log import list_events
from hoofprint.timetravel.state import describe_state

MAX_EVENTS_PER_PAGE = 1000
MAX_PAGE_BYTES = MAX_ANSWER_BYTES


def _filter(about: str) -> Any:
    return Query(description=f"Only events about {about}.")


class EventPage(Answer, frozen=True):
    events: list[msgspec.Raw]  # each as in `log --json`
    next: int | None


router = APIRouter(responses=PROBLEMS, dependencies=QUERY_RULES)


@router.get("/v1/state", responses=responds_with("State"))
def get_state(view: View, partition: Partition = None) -> Response:
    """What `hoofprint state --json` prints."""
    return answer(describe_state(view.state, partition, store=view.store))


@router.get("/v1/explain/{name:any_name}", responses=responds_with("Explanation"))
def get_explanation(view: View, name: str, partition: Partition = None) -> Response:
    """Why an ask or application waits, or what became of it: `hoofprint explain --json`."""
    return answer(explain(view.store, name, view.moment, partition, view.state))


def _event_filter(
    types: Annotated[
        list[str], Query(alias="type", default_factory=list, description="It may be repeated.")
    ],
    app: Annotated[str | None, _filter("this application")] = None,
    ask: Annotated[str | None, _filter("this ask or foreign allocation")] = None,
    queue: Annotated[str | None, _filter("this queue or one below it")] = None,
    node: Annotated[str | None, _filter("this node")] = None,
    user: Annotated[str | None, _filter("this user's applications")] = None,
    partition: Annotated[str | None, _filter("this partition")] = None,
    actor: Annotated[str | None, Query(description="Only this actor's commands.")] = None,
) -> EventFilter:
    types = [name.lower() for name in types]
    return EventFilter(
        app=app,
        ask=ask,
        queue=queue,
        node=node,
        user=user,
        partition=partition,
        actor=actor,
        types=types,
    )


@router.get("/v1/events", responses=responds_with("EventPage"))
def get_events(
    view: View,
    wanted: Annotated[EventFilter, Depends(_event_filter)],
    start: Annotated[str, Query(alias="from", description=MOMENT)] = "",
    end: Annotated[str, Query(alias="to", description="Another name for `at`.")] = "",
    last: Annotated[
        int | None, Query(ge=0, le=MAX_EVENTS_PER_PAGE, description="Only the last ones that pass.")
    ] = None,
    after: Annotated[int, Query(ge=0, description="Start after this event.")] = 0,
    limit: Annotated[int, Query(ge=1, le=MAX_EVENTS_PER_PAGE)] = 100,
) -> Response:
    """A page of what `hoofprint log --json` prints, up to `at`. An event must pass every filter."""
    if end and view.named:
        raise InputError("choose at or to, not both")
    period = find_period(view.store, with_zone(start), with_zone(end) or view.named)
    lines: list[msgspec.Raw] = []
    size = 0
    for event in list_events(view.store, wanted, period, last, min(after, period.upto)):
        if len(lines) == limit or size >= MAX_PAGE_BYTES:
            return answer(EventPage(lines, after))
        lines.append(line := msgspec.Raw(event_json(event)))
        after, size = event.seq, size + len(line)
    return answer(EventPage(lines, None))
