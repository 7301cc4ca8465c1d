import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import patch

import pytest

from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import DAY, SECOND
from hoofprint.engine.engine import Engine
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import StoreError, open_store
from hoofprint.projections.invariants import check_state
from hoofprint.projections.snapshot import SNAPSHOT_VERSION
from hoofprint.projections.state import INITIAL, fold
from tests.scheduler.driving import seeded_history, varied_histories
from tests.sending import app, ask, at, configure, node, release

OPENING = at(0, configure(), node("n1", 4), app("job"))


@pytest.fixture
def open_engine(tmp_path):
    """Each call is another writer of the same log, or the same one after a restart."""
    stores = []

    def open_engine(clock=lambda: 0):
        stores.append(open_store(tmp_path / "log.db", write=True))
        return Engine(stores[-1], "tester", clock)

    yield open_engine
    for store in stores:
        store.close()


@pytest.fixture
def engine(open_engine):
    engine = open_engine()
    apply(engine, *OPENING)
    return engine


def apply(engine, *commands):
    return engine.apply([parse_command(command) for command in commands])


def asks_of(engine):
    return {key: ask.state for key, ask in engine.state.partitions["default"].asks.items()}


def test_commands_of_one_instant_are_all_taken_before_any_decision(engine):
    low, high = ask("job", "low", 4), ask("job", "high", 4, priority=1)
    events = apply(engine, *at(1, low, high)).events()
    assert asks_of(engine) == {"low": "pending", "high": "allocated"}
    assert [event.seq for event in events if event.last] == [events[-1].seq]


@pytest.mark.parametrize(
    "command",
    [ask("job", "k", 1), ask("nobody", "k", 1), app("other"), app("lost", "root.nowhere")],
    ids=["ask", "rejected ask", "application", "rejected application"],
)
def test_a_command_with_a_known_id_appends_nothing_and_has_its_first_outcome(
    engine, open_engine, command
):
    command = {"id": "once", **command}
    first, same_call = apply(engine, command, command).outcomes
    head = engine.store.head()
    later = [apply(writer, *at(500, command)).outcomes[0] for writer in (engine, open_engine())]
    assert not first.repeated
    assert [same_call, *later] == [first._replace(repeated=True)] * 3
    assert engine.store.head() == head


def test_a_file_with_ids_that_was_cut_short_is_finished_by_sending_it_again(open_engine, tmp_path):
    history = [{"id": f"c{n}", **command} for n, command in enumerate(seeded_history(1))]
    middle = history[len(history) // 2]["at"]
    apply(open_engine(), *(command for command in history if command["at"] < middle))
    resumed = open_engine()
    apply(resumed, *history)
    with open_store(tmp_path / "whole.db", write=True) as whole:
        apply(Engine(whole, "tester"), *history)
        assert resumed.store.head() == whole.head()


def test_a_failed_commit_keeps_the_earlier_state_and_forgets_the_id(engine):
    before, command = engine.state, {"id": "once", **ask("job", "k", 4)}
    with (
        patch.object(engine.store, "append", side_effect=StoreError("the disk is full")),
        pytest.raises(StoreError, match="the disk is full"),
    ):
        apply(engine, *at(5, ask("job", "lost", 4), command))
    assert engine.state is before
    assert engine.next_deadline() is None
    (outcome,) = apply(engine, *at(1, command)).outcomes
    assert (outcome.accepted, outcome.repeated) == (True, False)
    assert asks_of(engine) == {"k": "allocated"}
    assert engine.state == fold(engine.store.events())


def test_a_deadline_whose_commit_failed_fires_again(engine):
    apply(engine, *at(1, ask("job", "k", 1)), *at(2, release("job")))
    with (
        patch.object(engine.store, "append", side_effect=StoreError("the disk is full")),
        pytest.raises(StoreError),
    ):
        engine.advance(40 * SECOND)
    (event,) = engine.advance(40 * SECOND).events()
    assert (event.at, event.state) == (32 * SECOND, "Completed")


def test_a_writer_that_is_behind_decides_again_on_what_the_other_wrote(engine, open_engine):
    rival = open_engine()
    apply(engine, ask("job", "first", 4))
    result = apply(rival, ask("job", "second", 4))
    assert asks_of(rival) == {"first": "allocated", "second": "pending"}
    assert [event.type for event in result.events()] == ["ask_added"]


def test_an_id_that_another_writer_has_used_is_known(engine, open_engine):
    rival, command = open_engine(), {"id": "once", **ask("job", "k", 1)}
    (first,) = apply(engine, command).outcomes
    assert apply(rival, command).outcomes == [first._replace(repeated=True)]
    assert engine.store.head().seq == engine.state.seq


def test_two_writers_at_once_lose_nothing_and_share_no_room(engine, open_engine):
    def send(name, writer):
        for number in range(20):
            apply(writer, ask("job", f"{name}{number}", 1))

    with ThreadPoolExecutor() as pool:
        list(pool.map(send, "ab", (engine, open_engine())))
    engine.catch_up()
    assert sorted(asks_of(engine).values()) == ["allocated"] * 4 + ["pending"] * 36
    assert check_state(fold(engine.store.events())) == []


def test_time_stands_still_while_the_clock_is_behind_the_log(open_engine):
    readings = iter([100 * SECOND, 40 * SECOND, 101 * SECOND])
    engine = open_engine(lambda: next(readings))
    results = [apply(engine, {"op": "tick"}) for _ in range(3)]
    assert all(result.outcomes[0].accepted for result in results)
    assert [event.at // SECOND for event in engine.store.events()] == [100, 100, 101]


def test_an_earlier_time_is_rejected_at_the_time_of_the_log(engine):
    result = apply(engine, *at(10), *at(9, ask("job", "k", 1)))
    assert "time cannot go back" in result.outcomes[1].rejection
    assert [(event.type, event.at) for event in result.events()] == [
        ("ticked", 10 * SECOND),
        ("command_rejected", 10 * SECOND),
    ]


def test_a_fruitless_wake_up_changes_no_later_decision(engine):
    apply(engine, *at(1, ask("job", "big", 3), ask("job", "too big", 3)))
    assert engine.advance(60 * SECOND).events() == []
    # There is now room in the cluster but on no node, and the ask is not 2 seconds old.
    early = apply(engine, *at(2, node("n2", 2))).events()
    assert [event.type for event in early] == ["node_added"]
    assert engine.next_deadline() == 3 * SECOND


def test_an_idle_cluster_appends_nothing_and_stops_waking_up(engine, open_engine):
    hopeless = app("owed", "root.promised"), ask("owed", "k", 4, priority=-1)
    apply(engine, *at(1, ask("job", "big", 4)), *at(2, *hopeless))
    assert [event.type for event in engine.advance(60 * SECOND).events()] == ["attempts_started"]
    head = engine.store.head()
    for writer in (engine, open_engine()):
        assert writer.advance(365 * DAY).events() == []
        assert writer.next_deadline() is None
    assert engine.store.head() == head


def test_a_quota_timer_survives_a_restart(engine, open_engine):
    apply(engine, *at(1, ask("job", "k1", 2), ask("job", "k2", 2)), *at(10, configure(max_of_a=2)))
    apply(engine, *at(50))
    restarted = open_engine(lambda: 60 * SECOND)
    assert restarted.advance(70 * SECOND - 1).events() == []
    (effect,) = restarted.advance(500 * SECOND).effects()
    assert (effect.at, effect.key, effect.reason) == (70 * SECOND, "k1", "PREEMPTED_BY_SCHEDULER")


def test_a_long_run_leaves_a_snapshot_from_which_a_restart_goes_on(engine, open_engine):
    while not engine.store.snapshot_seqs(SNAPSHOT_VERSION) and engine.state.seq < 100_000:
        apply(engine, *[{"op": "tick"}] * 2000)
    apply(engine, ask("job", "k", 1))
    (seq,) = engine.store.snapshot_seqs(SNAPSHOT_VERSION)
    assert state_at(engine.store, seq) == fold(engine.store.events(upto=seq), INITIAL)
    assert open_engine().state == engine.state


WRITE_HISTORIES = """
import json, sys
from hoofprint.domain.codec import encode
from hoofprint.domain.commands import parse_command
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.projections.state import INITIAL
from tests.scheduler.driving import run

for history in json.load(sys.stdin):
    for event in run(Scheduler(INITIAL), map(parse_command, history)):
        print(encode(event).decode())
"""


@pytest.mark.slow
def test_the_same_commands_give_the_same_bytes_under_any_hash_seed():
    histories = json.dumps(varied_histories())
    first, *others = (
        subprocess.run(
            [sys.executable, "-c", WRITE_HISTORIES],
            input=histories.encode(),
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parents[2],
            env=os.environ | {"PYTHONHASHSEED": seed},
            check=True,
        ).stdout.splitlines()
        for seed in ("0", "1", "4242")
    )
    assert others == [first, first]
    assert {json.loads(line)["type"] for line in first} == set(EVENT_TYPES)
