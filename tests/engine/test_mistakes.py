"""Slips that would cost work, leak a secret or stop the clock for good."""

import json
from hashlib import sha256
from pathlib import Path

import pytest

import hoofprint
from hoofprint.domain.commands import dump_command, parse_command
from hoofprint.engine.engine import Engine
from hoofprint.engine.replay import StateCache
from hoofprint.eventstore import open_store
from tests.audit.forging import unguard
from tests.running import apply, documents, output, run
from tests.scheduler.test_recorded_commands import COMMANDS

QUEUES = "partitions: [{queues: [{name: root, queues: [{name: a}]}]}]"
SECRET = "database:\n  password: hunter2\n"


def helm(queues):
    return f"{SECRET}yunikornDefaults:\n  queues.yaml: {json.dumps(queues)}\n"


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        (helm(QUEUES), QUEUES),
        (helm("partitions: [{nmae: x}]"), "partitions: [{nmae: x}]"),
        (SECRET, None),
        (SECRET + "broken: [hunter2", None),
    ],
)
def test_only_the_queues_yaml_reaches_the_log(db, text, stored):
    result = apply(db, {"op": "configure", "config": text})
    assert result.exit_code == (0 if stored == QUEUES else 3)
    (event,) = documents("log", "--db", db)
    digest = f"withheld: sha256 {sha256(text.encode()).hexdigest()}"
    assert (event.get("text") or event["command"]["config"]) == (stored or digest)
    assert b"hunter2" not in Path(db).read_bytes()
    output("audit", "--redecide", "--db", db)


def test_a_mistyped_year_is_refused_unless_it_is_allowed(db):
    lines = '{"op": "tick"}\n\n{"op": "tick", "at": "2620-01-01"}'
    result = run("apply", "-", "--db", db, input=lines)
    assert result.exit_code == 2 and ":3: 2620-01-01" in result.stderr
    assert not Path(db).exists()
    output("apply", "-", "--allow-time-jump", "--db", db, input=lines)
    apply(db, {"op": "tick", "at": "2620-12-01"}, {"op": "tick", "at": "2621-11-01"})


def test_a_reused_id_is_a_conflict(db):
    tick, other = {"op": "tick", "id": "x"}, {"op": "remove_node", "node": "n1", "id": "x"}
    assert ":2: warning: conflict" in apply(db, tick, other).stderr
    lines = "\n".join(map(json.dumps, [tick | {"actor": "bo", "at": 5}, other]))
    (applied,) = documents("apply", "-", "--db", db, input=lines)
    assert (applied["repeated"], applied["conflicts"]) == (2, [{"line": 2, "seq": 1}])


def test_a_repeat_is_no_conflict_however_it_was_recorded():
    where = {"partition": "other", "at": 7}
    commands = [*map(dump_command, COMMANDS)]
    commands[6:6] = [
        where | {"id": "a", "op": "add_app", "app": "a", "user": "bo", "queue": "root.a"},
        where | {"id": "b", "op": "add_app", "app": "b", "user": "bo", "queue": "root.none"},
        where
        | {
            "id": "c",
            "op": "ask",
            "app": "a",
            "key": "c",
            "resources": {"vcore": 1},
            "node_selector": {"zone": "a"},
        },
        where
        | {
            "id": "d",
            "op": "ask",
            "app": "a",
            "key": "c",
            "resources": {"vcore": 2},
            "priority": 1,
        },
        where | {"id": "e", "op": "remove_node", "node": "none"},
    ]
    with hoofprint.open_log() as log:
        first, again = (log.apply(commands).outcomes for _ in range(2))
        assert again == [outcome._replace(repeated=True) for outcome in first]
        assert not any(outcome.conflict for outcome in again)
        assert log.apply(commands[8] | {"priority": 2}).outcomes[0].conflict


def test_a_state_of_lost_history_is_not_reused(db):
    def node(name):
        return {"op": "add_node", "node": name, "resources": {"vcore": 1}, "at": 0}

    apply(
        db,
        {"op": "configure", "config": QUEUES, "at": 0},
    )
    with open_store(db, write=True) as store:
        engine, states = Engine(store, "ana"), StateCache(store)
        engine.apply([parse_command(node("lost"))])
        assert set(states.at(2).partitions["default"].nodes) == {"lost"}
        unguard(db, "DELETE FROM events WHERE seq = 2")
        apply(db, node("real"))
        assert not engine.is_current()
        assert set(states.at(2).partitions["default"].nodes) == {"real"}
        engine.apply([parse_command({"op": "remove_node", "node": "real"})])
        assert not engine.state.partitions["default"].nodes
    output("audit", "--redecide", "--db", db)
