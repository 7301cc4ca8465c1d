"""The writer's thread, on a clock that the test sets."""

import sqlite3
import threading
from contextlib import closing

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import DAY, HOUR, SECOND
from hoofprint.engine import writer as writing
from hoofprint.engine.writer import Writer, WriteRefused
from hoofprint.eventstore import StoreError, open_store
from tests.running import apply, output
from tests.server.servers import PATIENCE_S, ask, cluster, eventually, release


class Clock:
    now = 100 * DAY

    def __call__(self):
        return self.now


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def store(db):
    with open_store(db, write=True) as store:
        yield store


@pytest.fixture
def writer(store, clock):
    with Writer(store, "ana", clock) as writer:
        send(writer, *cluster())
        yield writer


def submit(writer, *commands):
    return writer.submit([parse_command(command) for command in commands])


def send(writer, *commands):
    return submit(writer, *commands).result(PATIENCE_S)


def job_state(writer):
    return writer.current_state().partitions["default"].apps["job"].state


def hold_appends(store):
    """Returns the appends that have begun, and the gate that they wait at."""
    append, begun, gate = store.append, [], threading.Event()

    def held(events, after):
        begun.append(events)
        gate.wait(PATIENCE_S)
        return append(events, after)

    store.append = held
    return begun, gate


def test_requests_that_come_during_a_commit_share_the_next(writer, store):
    begun, gate = hold_appends(store)
    first = submit(writer, ask("first"))
    eventually(lambda: begun)
    others = [submit(writer, ask(f"k{n}"), ask(f"bad{n}", app=f"app{n}")) for n in range(5)]
    assert not first.done()
    gate.set()
    for n, answer in enumerate(others):
        good, bad = answer.result(PATIENCE_S).outcomes
        assert good.accepted
        assert bad.rejection == f"there is no application app{n}"
    assert len(begun) == 2


def test_waiting_commands_are_limited(writer, store, monkeypatch):
    monkeypatch.setattr(writing, "MAX_WAITING_COMMANDS", 2)
    begun, gate = hold_appends(store)
    submit(writer, ask("a"))
    eventually(lambda: begun)
    waiting = submit(writer, ask("b"), ask("c"))
    with pytest.raises(WriteRefused, match="2 commands are waiting"):
        submit(writer, ask("d"))
    gate.set()
    waiting.result(PATIENCE_S)
    assert send(writer, ask("d")).outcomes[0].accepted


def test_it_wakes_for_a_deadline_without_a_heartbeat(store, monkeypatch):
    monkeypatch.setattr(writing, "HEARTBEAT_S", 3600)
    configure, node, app = cluster(vcore=1)
    gang = {"resources": {"vcore": 2}, "style": "Hard", "timeout": 0.2}
    places = [ask(key, task_group="g", placeholder=True) for key in "ab"]
    with Writer(store, "ana") as writer:
        send(writer, configure, node, app | {"gang": gang}, *places)
        eventually(lambda: job_state(writer) == "Failing")


def test_a_deadline_keeps_its_time_when_the_clock_leaps(writer, clock):
    send(writer, ask("a"))
    send(writer, release("a"))
    assert job_state(writer) == "Completing"
    due, clock.now = clock.now + 30 * SECOND, clock.now + HOUR
    eventually(lambda: job_state(writer) == "Completed")
    assert writer.current_state().at == due


def test_the_log_stands_still_while_the_clock_is_behind(writer, clock):
    latest, clock.now = clock.now, clock.now - HOUR
    assert send(writer, ask("a")).outcomes[0].accepted
    assert (writer.current_state().at, job_state(writer)) == (latest, "Running")


@pytest.mark.parametrize("went_through", [False, True])
def test_a_commit_in_doubt_is_applied_once_when_it_is_sent_again(writer, store, went_through):
    append = store.append

    def failing(events, after):
        store.append = append
        if went_through:
            append(events, after)
        raise StoreError("lost the connection")

    store.append = failing
    with pytest.raises(WriteRefused, match=r"lost the connection.*same ids") as refusal:
        send(writer, ask("a", id="x"))
    assert refusal.value.code == "commit_failed"
    eventually(lambda: writer.status.role == "leader")
    assert send(writer, ask("a", id="x")).outcomes[0].repeated == went_through
    assert [event.key for event in store.events(types=["ask_allocated"])] == ["a"]
    assert writer.current_state().seq == store.head().seq


def test_it_catches_up_with_what_was_written_while_it_had_no_lease(store, db):
    writer = Writer(store, "ana")
    apply(db, *cluster())
    with writer:
        assert job_state(writer) == "New"
        assert send(writer, ask("a")).outcomes[0].accepted


@pytest.mark.parametrize("looked", [True, False])
def test_a_follower_of_a_rewound_log_forgets_the_lost_history(store, db, tmp_path, looked):
    def grow(log, node, vcore):
        apply(log, {"op": "add_node", "node": node, "resources": {"vcore": vcore}}, ask(node))

    configure, _, app = cluster()
    apply(db, configure, app)
    store.backup(standby := str(tmp_path / "standby.db"))
    grow(db, "lost", 8)
    grow(standby, "real", 1)
    writer = Writer(store, "ana")
    writer._assume(writing._FOLLOWER)
    with closing(sqlite3.connect(standby)) as source, closing(sqlite3.connect(db)) as target:
        source.backup(target)
    assert writer.current_state().seq == store.head().seq  # so only the hash tells
    if not looked:  # the commands come before the next heartbeat
        writer._assume = writer._become
    with writer:
        if looked:
            assert list(writer.current_state().partitions["default"].nodes) == ["real"]
        send(writer, ask("large", resources={"vcore": 4}))
    assert [event.node for event in store.events(types=["ask_allocated"])] == ["real"]
    output("audit", "--redecide", "--db", db)
