"""A row for each real allocation, in every partition. A resize ends one row and starts the next."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from hoofprint.accounting.results import Causes
from hoofprint.domain import events as ev
from hoofprint.domain.lifecycle import JobResult
from hoofprint.domain.resources import Resources

TYPES = (
    *("ask_added", "ask_withdrawn", "ask_allocated", "swap_completed", "ask_resized"),
    *("allocation_released", *Causes.TYPES),
)


class Allocation(NamedTuple):
    partition: str
    key: str
    app: str
    user: str
    queue: str
    node: str
    asked: int
    started: int
    resources: Resources
    ended: int | None = None
    ended_by: str | None = None  # released, preempted, node_lost, unbound or resized
    result: JobResult | None = None


def list_allocations(events: Iterable[Any]) -> Iterator[Allocation]:
    """In the order in which they end, and then those that still run."""
    asked: dict[tuple[str, str], int] = {}
    running: dict[tuple[str, str], Allocation] = {}
    causes = Causes()
    for event in events:
        if event.type in Causes.TYPES:
            causes.latest = event
            continue
        if event.placeholder:
            continue
        kind, key = type(event), (event.partition, event.key)
        if kind is ev.AskAdded:
            asked[key] = event.at
        elif kind is ev.AskWithdrawn:
            del asked[key]
        elif kind is ev.AskAllocated or kind is ev.SwapCompleted:
            where = event.app, event.user, event.queue, event.node
            running[key] = Allocation(*key, *where, asked[key], event.at, event.resources)
        elif kind is ev.AllocationReleased:
            ended_by = causes.ended_by(event)
            if event.ends_ask:
                del asked[key]
            result = causes.result(event)
            yield running.pop(key)._replace(ended=event.at, ended_by=ended_by, result=result)
        elif (row := running.get(key)) and row.resources != event.resources:
            yield row._replace(ended=event.at, ended_by="resized")
            running[key] = row._replace(started=event.at, resources=event.resources)
    yield from running.values()
