"""When values of the state changed, and the periods in which a condition held.

Only the states at the ends of batches count. Nobody ever saw the others, in which every ask is
pending for a moment. The event that is named is still the one that made the difference.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from msgspec import UNSET

from hoofprint.domain.events import Event
from hoofprint.domain.time import to_datetime
from hoofprint.engine.replay import replay, state_at
from hoofprint.eventstore import EventStore
from hoofprint.output.documents import in_seconds
from hoofprint.output.events import ShownEvent
from hoofprint.projections.state import EMPTY_CLUSTER, State
from hoofprint.query.moments import batch_end_before
from hoofprint.query.scope import Scope
from hoofprint.timetravel.answers import Interval, When
from hoofprint.timetravel.conditions import Expression, check_mentions
from hoofprint.timetravel.conditions.fields import Reading
from hoofprint.timetravel.provenance import noted

_EVENTS_PER_REPORT = 2000


class ValueChange(NamedTuple):
    event: Event
    expression: Expression
    value: Reading  # at the end of that event's batch


def find_changes(
    store: EventStore,
    expressions: Sequence[Expression],
    partition: str,
    start: State,
    upto: int,
    progress: Callable[[int], None] = lambda _: None,
) -> Iterator[list[ValueChange]]:
    """Batch by batch, from `start`, which must be the end of a batch, up to event `upto`."""
    if start.seq >= upto:
        return
    cluster = start.partitions.get(partition, EMPTY_CLUSTER)
    reads = list(enumerate(expression.read for expression in expressions))
    settled = [read(cluster) for _, read in reads]
    values = settled.copy()
    changed_by: dict[int, Event] = {}
    for event, state in replay(store.events(start.seq), start):
        cluster = state.partitions.get(partition, EMPTY_CLUSTER)
        for index, read in reads:
            if (value := read(cluster)) != values[index]:
                values[index], changed_by[index] = value, event
        if not event.seq % _EVENTS_PER_REPORT:
            progress(event.seq)
        if not event.last:
            continue
        if changed_by:
            yield [
                ValueChange(cause, expressions[index], values[index])
                for index, cause in sorted(
                    changed_by.items(), key=lambda item: (item[1].seq, item[0])
                )
                if values[index] != settled[index] and cause.seq <= upto
            ]
            settled, changed_by = values.copy(), {}
        if event.seq >= upto:
            return


def find_when(scope: Scope, condition: Expression) -> tuple[When, Iterator[Interval]]:
    """A mistyped name is refused at once; the periods come as the log is read."""
    store, period = scope.store, scope.period
    start = state_at(store, batch_end_before(store, period.after))
    cluster = start.partitions.get(scope.partition, EMPTY_CLUSTER)
    check_mentions(store, condition, scope.partition, cluster)
    changes = find_changes(store, [condition], scope.partition, start, period.upto, scope.progress)
    times = to_datetime(period.start), to_datetime(period.end)
    notes = scope.others or UNSET, noted(scope.provenance())
    heading = When(condition.text, scope.partition, *times, period.ending, *notes)
    return heading, _intervals(scope, bool(condition.read(cluster)), chain.from_iterable(changes))


def _intervals(scope: Scope, holds: bool, changes: Iterator[ValueChange]) -> Iterator[Interval]:
    period = scope.period
    since, began = period.start, None
    for event, _, value in changes:
        if event.seq > period.after:
            if value:
                since, began = event.at, event
            elif began or event.at > since:  # or else it was over as the search began
                yield _interval(since, event.at, began, event)
        holds = bool(value)
    if holds:
        yield _interval(since, period.end, began, None)


def _interval(start: int, end: int, began: Event | None, ended: Event | None) -> Interval:
    edges = ShownEvent(began) if began else None, ShownEvent(ended) if ended else None
    return Interval(to_datetime(start), to_datetime(end), in_seconds(end - start), *edges)
