import json

import pytest

from hoofprint.domain.errors import InputError
from tests.explain.explaining import codes, explained, leaf, log_of, queues
from tests.sending import app, ask, at, node, release

SETUP = at(0, queues(leaf("a", most=4)), node("n1", 8), app("job"), ask("job", "first", 4))


def test_a_placed_ask_tells_when_where_and_after_what_wait():
    store = log_of(SETUP, at(10, ask("job", "k", 2)), at(100, release("job", "first")))
    found = explained(store, "k")
    assert (found["state"], found["reasons"]) == ("allocated", [])
    placed = found["placed"]
    assert (placed["node"], placed["at"], placed["wait_s"]) == ("n1", "1970-01-01T00:01:40Z", 90)
    assert codes(explained(store, "k", found["last_waiting_seq"])) == ["queue_max"]


def test_a_wait_runs_to_the_moment_named_but_not_past_the_log():
    store = log_of(SETUP, at(10, ask("job", "k", 2)), at(100))
    assert "has waited 20s" in explained(store, "k", "1970-01-01T00:00:30")["message"]
    assert "has waited 1m30s" in explained(store, "k", "2030-01-01")["message"]


def test_a_reused_key_is_explained_in_its_life_at_that_moment():
    store = log_of(
        SETUP,
        at(10, ask("job", "k", 2)),
        at(20, release("job", "k")),
        at(30, release("job", "first"), ask("job", "k", 1)),
        at(40, {"op": "remove_node", "node": "n1"}),
    )
    earlier, later = explained(store, "k", "1970-01-01T00:00:25"), explained(store, "k")
    assert (earlier["state"], earlier["placed"]) == ("withdrawn", None)
    assert (later["state"], later["arrived"]) == ("released", "1970-01-01T00:00:30Z")
    assert "the removal of node n1 was requested, by olga" in later["text"]


def test_an_application_groups_its_asks_by_reason():
    asks = [ask("job", f"k{n}", size) for n, size in enumerate([1, 9, 2, 1])]
    found = explained(log_of(SETUP, at(1, *asks)), "job")
    assert (found["state"], found["asks"]) == ("Running", {"allocated": 1, "pending": 4})
    groups = [(group["asks"], group["outlook"]["code"]) for group in found["waiting"]]
    assert groups == [(["k0", "k2", "k3"], "not_yet"), (["k1"], "never")]
    counted = [(reason["code"], reason["asks"]) for reason in found["reasons"]]
    assert counted == [("queue_max", 4), ("cluster_full", 1), ("no_node_fits", 1)]


@pytest.mark.parametrize(("until", "state"), [(2, "Rejected"), (10**6, "Expired")])
def test_a_rejected_application(until, state):
    found = explained(log_of(SETUP, at(1, app("lost", "root.nowhere")), at(until)), "lost")
    assert (found["state"], codes(found)) == (state, ["rejected"])
    assert "root.nowhere" in found["reasons"][0]["message"]


@pytest.mark.parametrize(
    ("end", "state", "said"),
    [
        (release("job"), "Expired", "ended as Completed at 1970-01-01T00:00:35Z"),
        ({"op": "remove_app", "app": "job"}, "Removed", "was removed at 1970-01-01T00:00:05Z"),
    ],
)
def test_an_application_that_has_left_the_state(end, state, said):
    found = explained(log_of(SETUP, at(5, end), at(10**6)), "job")
    assert (found["state"], found["queue"]) == (state, "root.a")
    assert said in found["message"]
    assert "Expired" not in found["text"]


def test_removing_an_application_that_has_ended_does_not_change_its_end():
    store = log_of(SETUP, at(5, release("job")), at(60, {"op": "remove_app", "app": "job"}))
    assert "ended as Completed at 1970-01-01T00:00:35Z" in explained(store, "job")["message"]


def test_it_says_where_the_log_ends_unless_a_moment_is_named():
    store = log_of(SETUP, at(60))
    assert "00:01:00 UTC, where the log ends" in explained(store, "job")["text"]
    assert "counted up to" not in explained(store, "job", at="-5s")["text"]


@pytest.mark.parametrize("removed", [False, True])
def test_an_application_tells_its_wait_and_its_outcome_as_jobs_does(removed):
    arrival = at(1, app("late"), ask("late", "k", 4))
    end = at(20, release("late"), {"op": "remove_app", "app": "late"}) if removed else []
    store = log_of(SETUP, arrival, at(8, release("job")), end)
    found = explained(store, "late")
    assert found["placed"]["wait_s"] == 7
    assert "Its first allocation, k, was placed on n1" in found["text"]
    assert ("ended as Completed" in found["text"]) == removed
    assert codes(explained(store, "late", found["last_waiting_seq"]))


def test_an_ask_that_was_rejected_says_why():
    store = log_of(SETUP, at(1, ask("nobody", "k", 1)))
    found = explained(store, "k")
    assert (found["state"], codes(found)) == ("rejected", ["rejected"])
    assert "there is no application nobody" in found["text"]


def test_other_partitions_are_searched_unless_one_is_named():
    tree = [{"name": "root", "submitacl": "*", "queues": [{"name": "a"}]}]
    config = {"partitions": [{"name": name, "queues": tree} for name in ("default", "gpu")]}
    configure = {"op": "configure", "config": json.dumps(config)}
    store = log_of(at(0, configure, app("job", partition="gpu")))
    assert explained(store, "job")["partition"] == "gpu"
    with pytest.raises(InputError, match="in partition default named job"):
        explained(store, "job", partition="default")
    with pytest.raises(InputError, match="did you mean gpu"):
        explained(store, "job", partition="gpus")


@pytest.mark.parametrize(
    ("name", "moment", "said"),
    [
        ("frist", None, "did you mean first"),
        ("first", 2, "not there yet at event 2: it arrives with event 5"),
        ("n1", None, "n1 is a node"),
    ],
)
def test_a_name_that_is_not_there(name, moment, said):
    with pytest.raises(InputError, match=said):
        explained(log_of(SETUP, at(1, release("job"))), name, moment)


def test_a_live_ask_needs_only_the_end_of_a_long_log(monkeypatch):
    monkeypatch.setattr("hoofprint.engine.replay._FEWEST_BETWEEN_SNAPSHOTS", 5000)
    churn = [at(n, ask("job", f"k{n}", 1), release("job", f"k{n}")) for n in range(1, 2000)]
    store = log_of(SETUP, *churn, at(2000, ask("job", "waits", 1)))
    spans, read = [], store.events

    def spy(after, upto, **filters):
        spans.append(upto - after)
        return read(after, upto, **filters)

    monkeypatch.setattr(store, "events", spy)
    assert explained(store, "first")["placed"]["seq"] == 7
    assert codes(explained(store, "waits")) == ["queue_max"]
    assert sum(spans) < store.head().seq / 2


def test_an_observed_wait_is_known_only_up_to_the_last_contact():
    observing = {"op": "mode", "mode": "observe"}
    store = log_of(
        at(0, observing, queues(leaf("a")), node("n1", 4), app("job"), ask("job", "k", 1)),
        at(5, {"op": "tick"}),
    )
    answer = explained(store, "k")
    assert answer["summary"].startswith("k had waited 5s when last recorded: ")
    assert "as soon as its scheduler places it" in answer["outlook"]["message"]
    assert explained(store, "k", "1970-01-01T00:00:03")["summary"].startswith("k has waited 3s")
