"""The point of the log that a read asks about."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Query, Request

from hoofprint.domain.time import DAY
from hoofprint.engine.engine import wall_clock
from hoofprint.engine.replay import StateCache
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import State
from hoofprint.query.moments import Moment, find_moment

MOMENT = "An event's number, an ISO time, or a span before the last event such as `-2h`."
_ZONE_WITHOUT_PLUS = re.compile(r"(:[\d.]+) (\d\d(?::?\d\d)?)$")  # in a query, `+` is a space


class StateCaches:
    """What a reading process keeps between requests. It answers one at a time."""

    def __init__(self, store: EventStore) -> None:
        self.store = store
        self.present = StateCache(store)
        self.past = StateCache(store)  # a dashboard asks several routes about one point


@dataclass
class Viewpoint:
    """Nothing is replayed until a route needs it."""

    moment: Moment
    named: str | None  # as the request spelled it
    _caches: StateCaches

    @property
    def store(self) -> EventStore:
        return self._caches.store

    @property
    def is_past(self) -> bool:
        return self.named is not None

    @property
    def seq(self) -> int:
        return self.moment.seq

    @cached_property
    def now(self) -> int:
        """A log that has been still for a day is an archive, and its time stands at its end."""
        last, clock = self.moment.at, wall_clock()
        return clock if not self.is_past and last < clock < last + DAY else last

    @cached_property
    def state(self) -> State:
        earlier = self.is_past and self.seq < self.store.head().seq
        return (self._caches.past if earlier else self._caches.present).at(self.seq)


def with_zone(moment: str) -> str | None:
    """As it was typed; None if it is empty."""
    return _ZONE_WITHOUT_PLUS.sub(r"\1+\2", moment) or None


def find_viewpoint(
    request: Request, at: Annotated[str, Query(description=MOMENT)] = ""
) -> Viewpoint:
    caches: StateCaches = request.app.state.caches
    named = with_zone(at)
    return Viewpoint(find_moment(caches.store, named), named, caches)


View = Annotated[Viewpoint, Depends(find_viewpoint)]
