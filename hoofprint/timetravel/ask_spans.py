"""When asks arrived, ran and ended."""

from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from hoofprint.domain import events as ev
from hoofprint.domain.settings import lineage
from hoofprint.output.answers import Answer
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.timetravel.answers import Subject

SPAN_TYPES = (
    *("ask_added", "ask_allocated", "swap_completed"),
    *("allocation_released", "ask_withdrawn"),
)


class AskSpan(Answer, frozen=True):
    """One life of an ask. Times are microseconds, and None for what has not happened."""

    key: str
    name: str | None
    placeholder: bool
    arrived: int
    placed: int | None = None
    node: str | None = None
    ended: int | None = None
    outcome: Literal["released", "preempted", "withdrawn"] | None = None


def follow_asks(
    events: Iterable[ev.Event], subject: Subject, skip: int, most: int
) -> list[AskSpan]:
    """An application's or one ask's, from its `SPAN_TYPES`, in order of arrival."""
    spans: list[AskSpan] = []
    live: dict[str, int] = {}
    for event in events:
        assert isinstance(event, ev.AskEvent)
        if (event.key if subject.kind == "ask" else event.app) != subject.name:
            continue
        if type(event) is ev.AskAdded:
            if (skip := skip - 1) < 0 and len(spans) < most:
                live[event.key] = len(spans)
                name = event.details.name if event.details else None
                spans.append(AskSpan(event.key, name, event.placeholder, event.at))
        elif (index := live.get(event.key)) is not None:
            spans[index] = span = _advanced(spans[index], event)
            if span.outcome:
                del live[event.key]
                if not live and len(spans) == most:
                    break
    return spans


def _advanced(span: AskSpan, event: ev.AskEvent) -> AskSpan:
    match event:
        case ev.AskAllocated() | ev.SwapCompleted():
            return replace(span, placed=event.at, node=event.node)
        case ev.AllocationReleased(ends_ask=False):
            return replace(span, placed=None, node=None)
        case ev.AllocationReleased():
            return replace(
                span, ended=event.at, outcome="preempted" if event.victim else "released"
            )
    return replace(span, ended=event.at, outcome="withdrawn")


def live_spans(cluster: Cluster, subject: Subject) -> list[AskSpan]:
    """The asks that a node, queue or user has at one moment, the oldest first."""

    def belongs(ask: Ask) -> bool:
        if subject.kind == "node":
            return subject.name in (ask.node, ask.reservation and ask.reservation.node)
        app = cluster.apps[ask.app]
        return subject.name in (lineage(app.queue) if subject.kind == "queue" else [app.user])

    return [
        AskSpan(ask.key, ask.name, ask.placeholder, ask.at, ask.allocated_at, ask.node)
        for ask in sorted(filter(belongs, cluster.asks.values()), key=lambda ask: ask.seq)
    ]
