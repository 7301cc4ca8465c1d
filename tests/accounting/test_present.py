"""While a server leads, time runs on after the last event."""

import pytest

from hoofprint.domain.time import MINUTE, SECOND, format_instant
from hoofprint.engine.engine import wall_clock
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import open_store
from hoofprint.query.moments import Moment, find_moment, find_period, time_of
from tests.accounting.accounted import ask, configure, log_of, node, submit
from tests.running import documents, output, run


@pytest.fixture
def last():
    return wall_clock() // SECOND * SECOND - 2 * MINUTE


@pytest.fixture
def db(tmp_path, last):
    """Two minutes ago, one application began to run and another to wait."""
    at = last // SECOND
    work = [c for app in ("runs", "waits") for c in (submit(at, app), ask(at, app, app, 1))]
    return log_of(tmp_path, configure(at), node(at, cores=1), *work)


@pytest.fixture
def led(db):
    with open_store(db, write=True) as leader:
        assert leader.try_lead()
        yield db


@pytest.mark.parametrize("text", [None, "2999-01-01"])
def test_without_a_server_time_stops_at_the_last_event(db, last, text):
    with open_store(db) as store:
        moment, period = find_moment(store, text), find_period(store, None, text)
    assert (moment.at, moment.ending) == (period.end, period.ending) == (last, "log_end")
    assert "where the log ends" in moment.sentence


@pytest.mark.parametrize("text", [None, "2999-01-01"])
def test_with_a_server_the_present_is_the_clocks_time(led, text):
    before = wall_clock()
    with open_store(led) as store:
        moment, period = find_moment(store, text), find_period(store, None, text)
        assert time_of(store, moment, state_at(store, moment.seq)) == moment.at
    assert before <= moment.at <= period.end <= wall_clock()
    assert moment.ending == period.ending == "now"
    assert "up to now" in period.sentence


def test_a_named_moment_keeps_its_meaning_while_a_server_leads(led, last):
    with open_store(led) as store:
        seq = store.head().seq
        assert find_moment(store, "-1m") == Moment(0, last - MINUTE)
        assert find_moment(store, str(seq)) == Moment(seq, last)
        between = find_moment(store, format_instant(last + MINUTE))
        assert time_of(store, between, state_at(store, seq)) == last + MINUTE
        assert between.sentence == ""


def test_open_waits_and_use_count_up_to_now_and_say_so(led):
    runs, waits = documents("jobs", "--db", led)
    (usage,) = documents("usage", "--db", led)
    assert min(runs["run_s"], waits["wait_s"], usage["total"]["vcore"] / 1000) >= 120
    assert runs["ending"] == waits["ending"] == usage["ending"] == "now"
    for command in ("jobs", "usage"):
        assert "counted up to now" in output(command, "--db", led)
        assert "counted up to now" in run(command, "--csv", "--db", led).stderr


def test_without_a_server_they_say_where_the_log_ends(db, last):
    _, waits = documents("jobs", "--db", db)
    assert (waits["wait_s"], waits["ending"]) == (0, "log_end")
    assert waits["counted_to"] == format_instant(last)
    for command in ("jobs", "usage"):
        assert "where the log ends" in output(command, "--db", db)
