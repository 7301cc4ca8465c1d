import shlex

import msgspec
import pytest

from hoofprint.domain.time import format_instant
from hoofprint.eventstore import open_store
from hoofprint.simulator.answers import Demo
from tests.running import documents, output, run


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    db = tmp_path_factory.mktemp("demo") / "a log.db"
    (document,) = documents("demo", "--db", db)
    return db, document


def events(db, *types):
    with open_store(db) as store:
        return list(store.events(types=types or None))


def test_the_log_holds_what_the_story_says(demo):
    db, _ = demo

    def happened(kind):
        return [(format_instant(e.at)[11:16], e.key) for e in events(db, kind)]

    first = [key.split("-")[0] for at, key in happened("ask_allocated") if at == "09:05"]
    assert first == ["etl", "tune"] * 6
    assert happened("node_reserved") == [("09:30", "backfill-1"), ("10:15", "checkout-1")]
    assert happened("swap_completed") == [("09:45", f"train-{n}") for n in (1, 2, 3)]
    assert happened("victim_marked") == [("10:15", "train-3")]
    assert [e.actor for e in events(db, "configured")] == ["olga", "sam"]
    assert [e.command["node"] for e in events(db, "command_rejected")] == ["node-4"]
    (state,) = documents("state", "--db", db)
    waiting = {key for key, ask in state["asks"].items() if ask["state"] == "pending"}
    assert waiting == {"reports-3", "train-4"}


def test_its_json_decodes(demo):
    _, document = demo

    assert msgspec.to_builtins(msgspec.convert(document, Demo)) == document


def test_every_suggestion_works(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, document = demo

    for suggestion in document["try"]:
        assert output(*shlex.split(suggestion["command"])[1:], input="")


def test_it_is_the_same_everywhere_and_names_no_default_log(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    assert "--db" not in output("demo")
    assert events("hoofprint.db") == events(demo[0])


def test_a_log_with_events_is_refused(demo):
    db, document = demo
    result = run("demo", "--db", db)

    assert result.exit_code == 2
    assert len(events(db)) == document["events"]
