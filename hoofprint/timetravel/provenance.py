"""What a state or a stretch of events rests on."""

from msgspec import UNSET, UnsetType

from hoofprint.engine.replay import nearest_snapshot
from hoofprint.eventstore import EventStore
from hoofprint.projections.state import State
from hoofprint.query.provenance import Provenance, provenance

Noted = Provenance | UnsetType
"""Unset where there is nothing to say: hoofprint decided, and nothing is missing."""


def noted(found: Provenance) -> Noted:
    return found if found.caveats() else UNSET


def provenance_at(store: EventStore, state: State) -> Noted:
    return noted(provenance(store, state, state.at))


def provenance_between(store: EventStore, after: int, upto: int) -> Noted:
    """Of the events with `after < seq <= upto`. It replays none, so they need not be legal."""
    before, first = nearest_snapshot(store, after), store.row(after + 1)
    return noted(provenance(store, before, first.at if first else store.head().at, upto))
