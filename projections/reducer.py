"""What the projections have in common."""

from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from immutables import Map
from msgspec import Struct

from hoofprint.domain.events import Configured, Event, PartitionEvent, PartitionRemoved
from hoofprint.domain.settings import PartitionSettings

View = TypeVar("View")
Handler = Callable[[View, Any], View]
Configurer = Callable[[View, PartitionSettings], View]

Names = Map[str, None]
"""A persistent set. Like any `Map` it iterates in hash order, so sort before deciding."""

EMPTY: Map[Any, Any] = Map()


class Record(Struct, frozen=True, gc=False, omit_defaults=True):
    """A piece of state. The dicts inside are shared between states, and never changed."""


class Reducer(Generic[View]):
    """Folds the events of one partition into one view. It applies facts and decides nothing."""

    def __init__(self, empty: View) -> None:
        self.empty = empty
        self.handlers: dict[type[Event], Handler[View]] = {}
        self.configure: Configurer[View] = lambda view, _: view

    def on(self, *kinds: type[Event]) -> Callable[[Handler[View]], Handler[View]]:
        def register(handler: Handler[View]) -> Handler[View]:
            self.handlers.update(dict.fromkeys(kinds, handler))
            return handler

        return register

    def on_configure(self, configure: Configurer[View]) -> Configurer[View]:
        self.configure = configure
        return configure

    def __call__(self, view: View, event: Event) -> View:
        handler = self.handlers.get(type(event))
        return handler(view, event) if handler else view

    def rebuild(
        self, events: Iterable[Event], earlier: dict[str, View] | None = None
    ) -> dict[str, View]:
        """This projection alone, for each partition. It goes on from an `earlier` result."""
        views = dict(earlier or {})
        for event in events:
            if isinstance(event, Configured):
                for name, settings in event.partitions.items():
                    views[name] = self.configure(views.get(name, self.empty), settings)
            elif isinstance(event, PartitionRemoved):
                del views[event.partition]
            elif isinstance(event, PartitionEvent):
                views[event.partition] = self(views[event.partition], event)
        return views
