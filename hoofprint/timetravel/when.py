"""When values of the state changed, and the periods in which a condition held.

Only the states at the ends of batches count. Nobody ever saw the others, in which every ask is
pending for a moment. The event that is named is still the one that made the difference.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from hoofprint.domain.events import Event
from hoofprint.engine.replay import replay, state_at
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import EMPTY_CLUSTER, State
from hoofprint.query.moments import batch_end_before
from hoofprint.query.scope import Scope
from hoofprint.timetravel.conditions import Expression, check_mentions
from hoofprint.timetravel.conditions.fields import Reading

_EVENTS_PER_REPORT = 2000


class Shift(NamedTuple):
    event: Event
    expression: Expression
    value: Reading  # at the end of that event's batch


class Spell(NamedTuple):
    """A period in which a condition held. An end that lies outside the search has no event."""

    start: int
    end: int
    began: Event | None
    ended: Event | None


def find_shifts(
    store: EventStore,
    expressions: Sequence[Expression],
    partition: str,
    start: State,
    upto: int,
    progress: Callable[[int], None] = lambda _: None,
) -> Iterator[list[Shift]]:
    """Batch by batch, from `start`, which must be the end of a batch, up to event `upto`."""
    if start.seq >= upto:
        return
    cluster = start.partitions.get(partition, EMPTY_CLUSTER)
    reads = list(enumerate(expression.read for expression in expressions))
    settled = [read(cluster) for _, read in reads]
    values = settled.copy()
    movers: dict[int, Event] = {}
    for event, state in replay(store.events(start.seq), start):
        cluster = state.partitions.get(partition, EMPTY_CLUSTER)
        for index, read in reads:
            if (value := read(cluster)) != values[index]:
                values[index], movers[index] = value, event
        if not event.seq % _EVENTS_PER_REPORT:
            progress(event.seq)
        if not event.last:
            continue
        if movers:
            yield [
                Shift(mover, expressions[index], values[index])
                for index, mover in sorted(movers.items(), key=lambda item: (item[1].seq, item[0]))
                if values[index] != settled[index] and mover.seq <= upto
            ]
            settled, movers = values.copy(), {}
        if event.seq >= upto:
            return


def find_spells(scope: Scope, condition: Expression) -> Iterator[Spell]:
    """A mistyped name is refused at once; the periods come as the log is read."""
    store, period = scope.store, scope.period
    start = state_at(store, batch_end_before(store, period.after))
    cluster = start.partitions.get(scope.partition, EMPTY_CLUSTER)
    check_mentions(store, condition, scope.partition, cluster)
    shifts = find_shifts(store, [condition], scope.partition, start, period.upto, scope.progress)
    return _spells(scope, bool(condition.read(cluster)), chain.from_iterable(shifts))


def _spells(scope: Scope, holds: bool, shifts: Iterator[Shift]) -> Iterator[Spell]:
    period = scope.period
    since, began = period.start, None
    for event, _, value in shifts:
        if event.seq > period.after:
            if value:
                since, began = event.at, event
            elif began or event.at > since:  # or else it was over as the search began
                yield Spell(since, event.at, began, event)
        holds = bool(value)
    if holds:
        yield Spell(since, period.end, began, None)
