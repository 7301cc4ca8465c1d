"""Events as YuniKorn's event records: one record each, so that IDs need no index."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple
from uuid import UUID

from hoofprint.domain import events as ev
from hoofprint.domain.settings import ROOT
from hoofprint.eventstore import EventStore
from hoofprint.output.narration import describe
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.spelling import nanoseconds

MOST_RECORDS = 10_000

NOTHING, REQUEST, APP, NODE, QUEUE = range(5)  # what a record is about
NONE, SET, ADD, REMOVE = range(4)  # how that changed


class Detail(IntEnum):
    NONE = 0
    REQUEST_CANCEL = 100
    REQUEST_TIMEOUT = 102
    APP_ALLOC = 200
    APP_REQUEST = 201
    APP_REJECT = 202
    APP_NEW = 203
    APP_ACCEPTED = 204
    APP_RUNNING = 206
    APP_COMPLETING = 207
    APP_COMPLETED = 208
    APP_FAILING = 209
    APP_FAILED = 210
    APP_RESUMING = 211
    APP_EXPIRED = 212
    NODE_DECOMMISSION = 300
    NODE_SCHEDULABLE = 302
    NODE_ALLOC = 303
    NODE_CAPACITY = 304
    NODE_RESERVATION = 306
    QUEUE_CONFIG = 400
    QUEUE_DYNAMIC = 401
    QUEUE_PREEMPTION = 407
    ALLOC_CANCEL = 500
    ALLOC_PREEMPT = 501
    ALLOC_TIMEOUT = 502
    ALLOC_REPLACED = 503
    ALLOC_NODEREMOVED = 504


class _Code(NamedTuple):
    subject: int
    change: int = NONE
    detail: Detail = Detail.NONE


_CODES: dict[type[ev.Event], _Code] = {
    ev.Configured: _Code(QUEUE, SET, Detail.QUEUE_CONFIG),
    ev.QueueCreated: _Code(QUEUE, ADD, Detail.QUEUE_DYNAMIC),
    ev.QueueQuotaTagged: _Code(QUEUE, SET, Detail.QUEUE_DYNAMIC),
    ev.QueueDraining: _Code(QUEUE, SET, Detail.QUEUE_CONFIG),
    ev.QueueRemoved: _Code(QUEUE, REMOVE),
    ev.QuotaTimerFired: _Code(QUEUE, SET, Detail.QUEUE_PREEMPTION),
    ev.NodeAdded: _Code(NODE, ADD),
    ev.NodeRemoved: _Code(NODE, REMOVE, Detail.NODE_DECOMMISSION),
    ev.NodeReserved: _Code(NODE, ADD, Detail.NODE_RESERVATION),
    ev.ReservationEnded: _Code(NODE, REMOVE, Detail.NODE_RESERVATION),
    ev.ForeignAllocated: _Code(NODE, ADD, Detail.NODE_ALLOC),
    ev.ForeignReleased: _Code(NODE, REMOVE, Detail.NODE_ALLOC),
    ev.AppSubmitted: _Code(APP, ADD, Detail.APP_NEW),
    ev.AppRejected: _Code(APP, SET, Detail.APP_REJECT),
    ev.AppRemoved: _Code(APP, REMOVE),
    ev.AskAdded: _Code(APP, ADD, Detail.APP_REQUEST),
    ev.AskAllocated: _Code(APP, ADD, Detail.APP_ALLOC),
    ev.SwapCompleted: _Code(APP, ADD, Detail.APP_ALLOC),
}
_RELEASES = {
    "STOPPED_BY_RM": Detail.ALLOC_CANCEL,
    "UNBOUND": Detail.ALLOC_CANCEL,
    "PREEMPTED_BY_SCHEDULER": Detail.ALLOC_PREEMPT,
    "TIMEOUT": Detail.ALLOC_TIMEOUT,
    "PLACEHOLDER_REPLACED": Detail.ALLOC_REPLACED,
}
_NAMED_BY = {REQUEST: "key", APP: "app", NODE: "node", QUEUE: "queue"}


def batch_document(store: EventStore, start: int, count: int, upto: int) -> doc.EventBatch:
    """IDs count from 0, so that a record's is one less than its event's number."""
    first = store.row(1)
    end = min(upto, start + min(count, MOST_RECORDS))
    page = list(store.events(start, end)) if start < end else []
    details = dict.fromkeys(_lost_with_node(store, page), Detail.ALLOC_NODEREMOVED)
    details |= dict.fromkeys(_dynamic_removals(store, page), Detail.QUEUE_DYNAMIC)
    return doc.EventBatch(
        instance_uuid=str(UUID(bytes=first.hash[:16] if first else bytes(16))),
        lowest_id=0,
        highest_id=max(0, upto - 1),
        event_records=[_record(event, details.get(event.seq)) for event in page] or None,
    )


def _lost_with_node(store: EventStore, page: list[ev.Event]) -> list[int]:
    """The log tells such a release from its owner's by the cause, which may precede the page."""
    causes = {
        event.seq: event.cause
        for event in page
        if isinstance(event, ev.AllocationReleased) and event.reason == "STOPPED_BY_RM"
        if event.cause
    }
    if not causes:
        return []
    span = min(causes.values()) - 1, max(causes.values())
    removals = {event.seq for event in store.events(*span, types=["node_removal_requested"])}
    return [seq for seq, cause in causes.items() if cause in removals]


def _dynamic_removals(store: EventStore, page: list[ev.Event]) -> Iterator[int]:
    """A queue is dynamic if no configuration has listed it since it was created."""
    removals = [event.seq for event in page if isinstance(event, ev.QueueRemoved)]
    if not removals:
        return
    unknown: dict[tuple[str, str], int] = {}
    types = "queue_created", "queue_removed", "configured"
    for event in store.events(0, removals[-1], types=types, reverse=True):
        match event:
            case ev.QueueRemoved() if event.seq >= removals[0]:
                unknown[event.partition, event.queue] = event.seq
            case ev.QueueCreated() if (event.partition, event.queue) in unknown:
                yield unknown.pop((event.partition, event.queue))
            case ev.Configured():
                for name, settings in event.partitions.items():
                    for path in settings.queues:
                        unknown.pop((name, path), None)
        if not unknown and event.seq < removals[0]:
            return


def _record(event: ev.Event, known_detail: Detail | None) -> doc.EventRecord:
    subject, change, detail = _code(event)
    amounts: dict[str, int] = getattr(event, "resources", None) or {}
    return doc.EventRecord(
        type=subject,
        object_id=getattr(event, _NAMED_BY[subject], ROOT) if subject else "",
        reference_id=getattr(event, "app" if subject == REQUEST else "key", None) or "",
        event_change_type=change,
        event_change_detail=int(known_detail or detail),
        timestamp_nano=nanoseconds(event.at),
        message=describe(event),
        resource=doc.RecordResource({kind: doc.RecordQuantity(n) for kind, n in amounts.items()}),
    )


def _code(event: ev.Event) -> _Code:
    if code := _CODES.get(type(event)):
        return code
    match event:
        case ev.AppStateChanged():
            return _Code(APP, SET, Detail[f"APP_{event.state.upper()}"])
        case ev.AllocationReleased():
            return _Code(APP, REMOVE, _RELEASES[event.reason])
        case ev.AskWithdrawn(reason="TIMEOUT"):
            return _Code(APP, REMOVE, Detail.REQUEST_TIMEOUT)
        case ev.AskWithdrawn():
            return _Code(APP, REMOVE, Detail.REQUEST_CANCEL)
        case ev.NodeUpdated(resources=None):
            return _Code(NODE, SET, Detail.NODE_SCHEDULABLE)
        case ev.NodeUpdated():
            return _Code(NODE, SET, Detail.NODE_CAPACITY)
    # YuniKorn has no code for the others: they only name the narrowest thing that they concern.
    named = (subject for subject, field in _NAMED_BY.items() if getattr(event, field, None))
    return _Code(next(named, NOTHING))
