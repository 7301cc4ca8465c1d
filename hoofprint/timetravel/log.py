"""The events that pass a filter: all of a period, a page of them, or new ones as they come."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import Event
from hoofprint.eventstore import EventStore
from hoofprint.query.moments import Period, find_moment
from hoofprint.query.names import check_partition
from hoofprint.query.search import EventFilter, check_names, find_events, pod_keys, with_ask_key

_POLL_S = 0.2


def list_events(
    store: EventStore, wanted: EventFilter, period: Period, last: int | None = None, after: int = 0
) -> Iterator[Event]:
    """Oldest first. `after` resumes a listing. If nothing passes, a mistyped name is refused."""
    check_partition(store, wanted.partition)
    wanted = with_ask_key(store, wanted, period.upto)
    events = find_events(store, wanted, max(after, period.after), period.upto, last=last)
    if not (first := list(islice(events, 1))):
        check_names(store, wanted)
    return chain(first, events)


def follow_events(
    store: EventStore, wanted: EventFilter, period: Period, start: str | None, last: int | None
) -> Iterator[Iterator[Event]]:
    """The period's events, and then what is appended, a stretch at a time, for ever.

    A name, and the time `start`, may be yet to come.
    """
    check_partition(store, wanted.partition)
    earliest = 0 if start is None else find_moment(store, start).at
    seen, row = period.upto, store.row(period.upto)
    pod, wanted = wanted.ask or "", with_ask_key(store, wanted, seen)
    yield find_events(store, wanted, period.after, seen, last=last)
    while True:
        head = store.head()
        if store.row(seen) != row:
            raise HoofprintError(
                f"event {seen} is no longer in the log: it was rewound, as by a restore or failover"
            )
        if head.seq > seen:
            after, seen, row = seen, head.seq, store.row(head.seq)
            keys = [
                wanted.ask,
                *reversed(list(pod_keys(store, pod, wanted.partition, after, seen))),
            ]
            for key in dict.fromkeys(keys):  # a new pod takes the name over
                wanted = replace(wanted, ask=key)
                yield (e for e in find_events(store, wanted, after, seen) if e.at >= earliest)
        else:
            time.sleep(_POLL_S)
