"""Insists on an empty log, so that simulated events never mix with real ones."""

from hoofprint.domain.errors import InputError
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import EventStore
from hoofprint.simulator.manager import ACTOR


def fresh_engine(store: EventStore) -> Engine:
    engine = Engine(store, ACTOR)
    if engine.state.seq:
        raise InputError(
            f"{store.location} already holds {engine.state.seq:,} events, and this command "
            "writes only a new log; name another with --db"
        )
    return engine
