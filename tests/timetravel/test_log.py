import json
import signal
import subprocess
import sys

import pytest

from hoofprint.eventstore import open_store
from hoofprint.output.events import event_document
from tests import eventful
from tests.checkout import CLI
from tests.running import apply, documents, output, run


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return eventful.write(tmp_path_factory.mktemp("log"))


def log(db, *options):
    return documents("log", "--db", db, *options)


def types(events):
    return [event["type"] for event in events]


def start(*args):
    return subprocess.Popen(
        [sys.executable, CLI, *map(str, args)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A background job inherits a SIGINT that is ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def test_json_is_the_stored_event_with_iso_times(db):
    with open_store(db) as store:
        stored = [json.loads(row.payload) for row in store.rows()]
        built = json.loads(json.dumps(list(map(event_document, store.events()))))
    events = log(db)
    assert events == built
    assert [event["seq"] for event in events] == list(range(1, len(stored) + 1))
    times = dict.fromkeys(["at", "deadline", "since", "not_before"])
    assert [event | times for event in events] == [event | times for event in stored]
    completing = next(event for event in events if event.get("state") == "Completing")
    assert completing["at"] == "1970-01-01T00:01:30Z"
    assert completing["deadline"] == "1970-01-01T00:02:00Z"


def test_lines_name_the_zone_the_actor_and_another_partition(db):
    header, first, _, third = output("log", "--db", db, "--to", 3).splitlines()
    assert "TIME (UTC)" in header
    assert first.startswith("  1  1970-01-01 00:00:00  the configuration was set")
    assert first.endswith("[by olga]")
    assert "[gpu] node n1 joined with vcore=8" in third


def test_an_ask_includes_its_victims(db):
    expected = ["ask_added", "victim_marked", "node_reserved", "reservation_ended", "ask_allocated"]
    assert types(log(db, "--ask", "shop-1")) == [*expected, "allocation_released"]


def test_an_application_includes_its_rejected_commands(db):
    assert types(log(db, "--app", "ghost")) == ["command_rejected"]


def test_a_name_of_one_kind_does_not_match_another(db):
    assert {event["user"] for event in log(db, "--user", "etl")} == {"etl"}
    assert {event["user"] for event in log(db, "--app", "etl")} == {"ana", "etl"}


def test_a_queue_includes_its_subtree_but_not_a_longer_name(db):
    events = log(db, "--queue", "Root.Team")
    assert {event["queue"] for event in events if "queue" in event} == {
        "root.team",
        "root.team.batch",
    }
    assert [event["actor"] for event in events if event["type"] == "configured"] == ["olga"]


def test_filters_combine(db):
    events = log(db, "--node", "n1", "--user", "ana", "--type", "ALLOCATION_RELEASED")
    assert [event["key"] for event in events] == ["etl-2", "etl-1"]
    assert types(log(db, "--node", "n1", "--partition", "gpu")) == ["node_added"]
    assert len(log(db, "--type", "node_added", "--type", "node_removed")) == 4


def test_a_period_includes_both_ends(db):
    assert [event["seq"] for event in log(db, "--from", 3, "--to", 5)] == [3, 4, 5]
    events = log(db, "--from", "1970-01-01T00:01:10", "--to", "1970-01-01T01:01:20+01:00")
    assert {event["at"][-6:] for event in events} == {"01:10Z", "01:20Z"}


@pytest.mark.parametrize("options", [(), ("--app", "shop"), ("--to", 9)])
def test_the_last_few(db, options):
    assert log(db, "--last", 3, *options) == log(db, *options)[-3:]


@pytest.mark.parametrize(
    ("option", "slip", "meant"),
    [
        ("--app", "shpo", "shop"),
        ("--ask", "shop1", "shop-1"),
        ("--queue", "root.team.bath", "root.team.batch"),
        ("--node", "N1", "n1"),
        ("--user", "anna", "ana"),
        ("--type", "ask_alocated", "ask_allocated"),
        ("--partition", "gpus", "gpu"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(db, option, slip, meant):
    result = run("log", "--db", db, option, slip)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"did you mean {meant}" in result.stderr


def test_known_names_may_match_nothing(db):
    assert output("log", "--db", db, "--app", "shop", "--to", 3) == "No events.\n"
    assert log(db, "--app", "shop", "--to", 3) == []


@pytest.mark.parametrize("name", ["caf\xe9", 'a"b\\c', "\x1b[2J\n", "\x9b\u202e", "100%_"])
def test_odd_names_are_found_and_stay_text(tmp_path, name):
    db = tmp_path / "log.db"
    apply(db, eventful.COMMANDS[0], eventful.node(0, name, 1, actor=name), eventful.node(0, "x", 1))
    assert [event["node"] for event in log(db, "--node", name)] == [name]
    for command in (["log"], ["log", "--json"], ["state"], ["story", name], ["diff", 0]):
        assert output(*command, "--db", db).replace("\n", "").isprintable()


def test_follow_prints_new_events_until_interrupted(tmp_path):
    db = eventful.write(tmp_path)
    with start("log", "--db", db, "--follow", "--json", "--type", "node_added", "-n", 1) as process:
        try:
            assert json.loads(process.stdout.readline())["node"] == "n1"
            for name in ("n2", "n3"):
                apply(db, {"at": 300, "op": "tick"}, eventful.node(300, name, 1))
                assert json.loads(process.stdout.readline())["node"] == name
            process.send_signal(signal.SIGINT)
            rest, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, rest, errors.strip()) == (130, "", "Interrupted.")


def test_follow_has_no_end(db):
    assert run("log", "--db", db, "--follow", "--to", 3).exit_code == 2


@pytest.mark.parametrize("command", [("log",), ("story", "etl", "--json")])
def test_a_closed_pipe_ends_it_quietly(db, command):
    with start(*command, "--db", db) as process:
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 141


@pytest.mark.parametrize(
    "command",
    [("log",), ("state",), ("story", "x"), ("diff", 0), ("config", "show"), ("config", "history")],
)
def test_reading_creates_no_log(tmp_path, command):
    result = run(*command, "--db", tmp_path / "none.db")
    assert (result.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert "there is no log here" in result.stderr


def test_postgresql_reads_the_same(db, postgres_url):
    apply(postgres_url, *eventful.COMMANDS)
    for command in (
        ("log", "--queue", "root.team", "--last", 5),
        ("story", "etl-2"),
        ("config", "history"),
    ):
        assert output(*command, "--db", postgres_url) == output(*command, "--db", db)


def test_a_rejected_stop_that_names_a_preemptor_is_found_by_its_key(tmp_path):
    stop = {"at": 1, "op": "stopping", "key": "ghost", "cause": "preempted", "preemptor": "other"}
    apply(db := tmp_path / "log.db", eventful.COMMANDS[0], stop | {"partition": "nowhere"})
    assert types(log(db, "--ask", "ghost")) == ["command_rejected"]
