"""Pods' names, and what each answer says of a log that is observed, gapped, paused or simulated."""

import pytest

from tests import observed
from tests.running import apply, documents, output, run

OBSERVES, MISSING = "observes another scheduler (kubernetes)", "History is missing"
AGAIN = [  # a second pod with the name shop/web, whose preemption is reported after its end
    {"at": 500, "op": "add_app", "app": "web2", "user": "bo", "queue": "root.lab"},
    observed.ask(500, "web2", 1, name="shop/web", node="n1"),
    {"at": 600, "op": "release", "app": "web2", "key": "web2-1"},
    {"at": 610, "op": "stopping", "key": "web2-1", "cause": "preempted", "preemptor": "big"},
]


def at(seconds):
    return f"1970-01-01T00:{seconds // 60:02}:{seconds % 60:02}Z"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("observed") / "log.db"
    apply(path, *observed.COMMANDS, *AGAIN)
    return "--db", path


def test_the_state_has_the_mode_and_the_names(db):
    (state,) = documents("state", "--at", at(110), *db)
    assert state["mode"] == "observe"
    assert state["provenance"] == {"history": "observed", "source": "kubernetes", "gaps": []}
    assert [ask["name"] for ask in state["asks"].values()] == ["lab/etl", "shop/web"]
    assert "shop/web" in output("state", "asks", "--at", at(110), *db)


@pytest.mark.parametrize(("seconds", "key"), [(110, "web-1"), (400, "web-1"), (550, "web2-1")])
def test_a_name_means_the_latest_pod(db, seconds, key):
    assert documents("explain", "shop/web", "--at", at(seconds), *db)[0]["name"] == key
    assert documents("story", "shop/web", "--to", at(seconds), *db)[0]["name"] == key
    period = "--to", at(seconds), *db
    assert documents("log", "--ask", "shop/web", *period) == documents("log", "--ask", key, *period)
    session = f"goto {at(seconds)}\nlog 1 ask_added ask shop/web\n"
    assert documents("debug", *db, input=session)[-1]["key"] == key


def test_a_condition_follows_the_name_from_pod_to_pod(db):
    (found,) = documents("when", "ask shop/web state is allocated", *db)
    assert [(p["from"], p["to"]) for p in found["periods"]] == [
        (at(161), at(250)),
        (at(500), at(600)),
    ]
    assert "did you mean shop/web?" in run("when", "ask shop/wep state is pending", *db).stderr


@pytest.mark.parametrize(
    "question",
    [
        ("state", "--at", at(220)),
        ("log",),
        ("story", "web"),
        ("diff", "5"),
        ("when", "cluster waiting > 0"),
        ("explain", "web-1"),
        ("debug",),
    ],
    ids=lambda question: question[0],
)
def test_each_answer_says_what_it_rests_on(db, question):
    text = run(*question, *db, input="").output
    assert OBSERVES in text
    assert MISSING in text


def test_a_gap_elsewhere_is_not_mentioned(db):
    for question in ("state",), ("explain", "etl-1"), ("log", "--from", at(400)):
        assert MISSING not in run(*question, *db).output


def test_the_source_speaks_before_hoofprint(db):
    text = output("explain", "shop/web", "--at", at(110), *db)
    order = "Its scheduler says: 0/1 nodes: Insufficient cpu.", "hoofprint's rules", "cluster_full:"
    places = [text.rindex(part) for part in order]
    assert places == sorted(places)
    held, *_ = documents("explain", "lab/etl", "--at", at(12), *db)[0]["reasons"]
    assert (held["code"], held["until"]) == ("held", at(15))


def test_observed_ends_are_told(db):
    (victim,) = documents("explain", "lab/etl", *db)
    assert (victim["state"], victim["preempted"]["by"]["key"]) == ("preempted", "web-1")
    assert "guarantee" not in output("explain", "lab/etl", *db)
    assert documents("explain", "web-1", *db)[0]["ended"]["result"] == "succeeded"
    assert documents("explain", "web", *db)[0]["results"] == {"succeeded": 1}
    (late,) = documents("explain", "web2-1", *db)
    assert (late["state"], late["stops"][0]["preemptor"]) == ("preempted", "big")


def test_a_pause_is_told(tmp_path):
    db = "--db", tmp_path / "log.db"
    apply(db[1], {"at": 0, "op": "mode", "mode": "pause"}, *observed.COMMANDS[1:4])
    apply(db[1], observed.ask(10, "etl", 1))
    assert "paused" in output("state", *db)
    assert [r["code"] for r in documents("explain", "etl-1", *db)[0]["reasons"]] == ["paused"]


def test_times_are_shown_in_the_zone(db):
    for question in ("log",), ("state",), ("explain", "web-1"), ("when", "cluster waiting > 0"):
        assert "UTC" not in output(*question, *db, "--tz", "Asia/Tokyo")
    header, line = output("log", "-n", 1, *db, "--tz", "America/Argentina/Salta").splitlines()
    assert "1969-12-31 21:10:10" in line
    assert header.index("EVENT") == line.index("ask web2-1")
