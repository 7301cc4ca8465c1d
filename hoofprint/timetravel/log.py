"""The events that pass a filter: all of a period, a page of them, or new ones as they come."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from hoofprint.configuration.changes import change_phrases, settings_changes
from hoofprint.configuration.revisions import configuration_at
from hoofprint.domain.errors import HoofprintError
from hoofprint.domain.events import Configured, Event
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.eventstore import EventStore
from hoofprint.output.text import plain
from hoofprint.query.moments import Period, find_moment
from hoofprint.query.names import check_partition
from hoofprint.query.search import EventFilter, check_names, find_events, pod_keys, with_ask_key

_POLL_S = 0.2
_NOTES = 20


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


def configuration_notes(store: EventStore, event: Configured) -> list[str]:
    """What it changed, a line for each queue; nothing for the first."""
    previous = configuration_at(store, event.seq - 1)
    if previous is None:
        return []
    before, after, lines = previous.partitions, event.partitions, []
    for name in sorted(before.keys() | after.keys()):
        if name in before and name in after:
            where = "" if name == DEFAULT_PARTITION else f"[{plain(name)}] "
            lines += [
                where + p for p in change_phrases(settings_changes(before[name], after[name]))
            ]
        else:
            lines.append(f"partition {plain(name)} is {'new' if name in after else 'gone'}")
    if len(lines) > _NOTES:
        lines[_NOTES:] = [
            f"and {len(lines) - _NOTES:,} more; `diff {event.seq - 1} {event.seq}` has them"
        ]
    return lines or ["no setting changed"]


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
