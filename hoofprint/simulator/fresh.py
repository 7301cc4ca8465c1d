"""Made-up history never mixes with other history."""

from collections.abc import Iterator
from contextlib import contextmanager

from hoofprint.domain.errors import InputError
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import open_store
from hoofprint.simulator.manager import ACTOR


@contextmanager
def fresh_engine(location: str) -> Iterator[Engine]:
    with open_store(location, write=True) as store:
        engine = Engine(store, ACTOR)
        if engine.state.seq:
            raise InputError(
                f"{store.location} already holds {engine.state.seq:,} events, and this command "
                "writes only a new log; name another with --db"
            )
        yield engine
