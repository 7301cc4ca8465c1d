"""A log that is restored from an older copy, and grows again, under a reader that stays open."""

import sqlite3
from contextlib import closing

import pytest

from hoofprint.debugger.cursor import Cursor
from hoofprint.domain.errors import HoofprintError
from hoofprint.eventstore import open_store
from hoofprint.query.moments import find_moment, find_period
from hoofprint.query.search import EventFilter
from hoofprint.server.viewpoint import StateCaches, Viewpoint
from hoofprint.timetravel.log import follow_events
from tests.running import apply
from tests.sending import at, configure, node


@pytest.fixture
def log(tmp_path):
    """The store, which ends with node `lost`, and a way to put other nodes in its place."""
    db = tmp_path / "log.db"
    apply(db, *at(0, configure()))
    with closing(sqlite3.connect(db)) as live, closing(sqlite3.connect(":memory:")) as copy:
        live.backup(copy)
        apply(db, *at(1, node("lost", 1)))

        def rewind(*names):
            copy.backup(live)
            for name in names:
                apply(db, *at(2, node(name, 1)))

        with open_store(str(db)) as store:
            yield store, rewind


@pytest.mark.parametrize("named", [None, "2"])
def test_the_server_answers_from_the_log_as_it_is_now(log, named):
    store, rewind = log
    caches = StateCaches(store)
    apply(store.location, *at(1))

    def nodes():
        view = Viewpoint(find_moment(store, named), named, caches)
        return set(view.state.partitions["default"].nodes)

    assert nodes() == {"lost"}
    rewind("real", "other")
    assert nodes() == ({"real"} if named else {"real", "other"})


def test_the_debugger_forgets_its_states(log):
    store, rewind = log
    cursor = Cursor(store, None, None)
    assert set(cursor.cluster.nodes) == {"lost"}
    rewind("real")
    assert set(cursor.cluster.nodes) == {"real"}
    rewind()
    with pytest.raises(HoofprintError, match="rewound"):
        cursor.states.state(cursor.moment.seq)
    cursor.go(cursor.locate("end"))
    assert not cursor.cluster.nodes


def test_following_stops_and_says_why(log):
    store, rewind = log
    stretches = follow_events(store, EventFilter(), find_period(store, None, None), None, None)
    assert [event.seq for event in next(stretches)] == [1, 2]
    rewind("real", "other")
    with pytest.raises(HoofprintError, match="rewound"):
        next(stretches)
