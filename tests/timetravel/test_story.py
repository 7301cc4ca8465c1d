import pytest

from tests import eventful
from tests.eventful import app, ask, node
from tests.running import apply, documents, output, run


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return eventful.write(tmp_path_factory.mktemp("story"))


def story(db, *options):
    (document,) = documents("story", "--db", db, *options)
    return document


def entries(db, name, type_, *options):
    return [e for e in story(db, name, *options)["entries"] if e["event"]["type"] == type_]


def test_a_victim_is_traced_to_its_preemptor(db):
    (marked,) = entries(db, "etl-2", "victim_marked")
    assert [(cause["type"], cause["key"]) for cause in marked["because"]] == [
        ("ask_added", "shop-1")
    ]
    assert ": ask shop-1 of shop wants vcore=2" in output("story", "etl-2", "--db", db)


def test_a_preemptor_tells_whom_it_evicted(db):
    assert [entry["event"]["key"] for entry in entries(db, "shop", "victim_marked")] == ["etl-2"]


def test_a_release_is_traced_to_the_removal_of_its_node(db):
    (released,) = entries(db, "shop-1", "allocation_released")
    assert [(c["type"], c["actor"]) for c in released["because"]] == [
        ("node_removal_requested", "kim")
    ]


def test_a_cause_that_the_story_tells_itself_is_not_repeated(db):
    assert entries(db, "n1", "node_removed")[0]["because"] == []


def test_a_queue_is_traced_to_the_configuration_that_removed_it(db):
    told = [
        entry
        for entry in story(db, "ROOT.team.batch")["entries"]
        if entry["event"]["type"].startswith(("configured", "queue"))
    ]
    assert [(e["event"]["type"], e["event"].get("actor")) for e in told] == [
        ("configured", "olga"),
        ("configured", "sam"),
        ("queue_draining", None),
        ("queue_removed", None),
    ]
    limit = {"maxresources of user ana": {"vcore": 6000}}
    assert told[1]["change"] == {"before": limit, "after": None}
    assert "it leaves this queue out" in output("story", "root.team.batch", "--db", db)


def test_only_configurations_that_touch_the_subject_are_told(db):
    assert "guaranteed: vcore=2 -> vcore=3" in output("story", "root.team-web", "--db", db)
    assert len(entries(db, "root.g", "configured")) == 1
    assert entries(db, "bo", "configured") == []
    assert "maxresources in root.team.batch: vcore=6 -> none" in output("story", "ana", "--db", db)


@pytest.mark.parametrize(
    ("name", "birth"), [("etl", "app_submitted"), ("etl-1", "ask_added"), ("n1", "node_added")]
)
def test_a_reused_name_has_several_lives(db, name, birth):
    assert [entry["life"] for entry in entries(db, name, birth)] == [1, 2]
    assert [entry["life"] for entry in entries(db, name, birth, "--from", "-1m")] == [2]
    assert output("story", name, "--db", db).count("-- life 2 of this name --") == 1


def test_a_queue_lives_again_only_once_it_was_removed(tmp_path):
    db = tmp_path / "log.db"
    rules = [{"name": "provided", "create": True}]
    named, dropped = (eventful.config({"name": name}, placementrules=rules) for name in "qz")
    apply(
        db,
        {"at": 0, "op": "configure", "config": named},
        {"at": 1, "op": "configure", "config": dropped},
        app(2, "job", "ana", "root.q"),
        {"at": 3, "op": "configure", "config": named},
    )
    assert [(e["event"]["type"], e["life"]) for e in story(db, "root.q")["entries"]] == [
        *(("configured", 1), ("configured", 1), ("queue_draining", 1), ("queue_removed", 1)),
        *(("queue_created", 2), ("app_placed", 2), ("configured", 2)),
    ]


def test_an_ambiguous_name_points_to_the_others(db):
    told = story(db, "etl")
    assert told["kind"] == "app"
    assert told["others"] == [{"kind": "user", "name": "etl", "partition": "default"}]
    assert "There is also user etl: add --kind user." in output("story", "etl", "--db", db)
    assert {e["event"]["user"] for e in story(db, "etl", "--kind", "user")["entries"]} == {"etl"}
    assert "add --partition gpu." in output("story", "n1", "--db", db)
    assert len(story(db, "n1", "--partition", "gpu")["entries"]) == 1


def test_an_ask_that_never_was_tells_why(db):
    assert "rejected: there is no application ghost" in output("story", "ghost-1", "--db", db)


def test_a_mistyped_name_gets_the_nearest(db):
    result = run("story", "shpo", "--db", db)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "did you mean shop" in result.stderr


def test_a_period_may_be_empty(db):
    assert "Nothing happened" in output("story", "shop", "--to", 2, "--db", db)


def test_a_long_story_loses_its_middle(tmp_path):
    db = tmp_path / "log.db"
    asks = (ask(1, "job", f"k{n}", 1) for n in range(70))
    apply(db, eventful.COMMANDS[0], node(0, "n", 70), app(1, "job", "bo", "root.team-web"), *asks)
    short, whole = (output("story", "job", "--db", db, *o).splitlines() for o in ([], ["--all"]))
    assert len(whole) == 2 + 144
    assert short == [*whole[:22], "... 44 events left out; --all shows them ...", *whole[-80:]]
