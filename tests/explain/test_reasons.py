"""One test for each code."""

import pytest

from tests.explain.explaining import codes, explained, leaf, log_of, queues
from tests.sending import app, ask, at, node


def cores(number):
    return {"vcore": number * 1000}


def holders(reason):
    return [(holder["name"], holder["resources"]) for holder in reason["holders"]]


def two_apps(*setup, wanted=2, **fields):
    """`first` holds 3 cores, and then `second` asks."""
    store = log_of(
        at(0, *setup, app("first", groups=["dev"]), ask("first", "held", 3)),
        at(1, app("second", groups=["dev"]), ask("second", "k", wanted, **fields)),
    )
    return explained(store, "k")


def test_waiting_for_victims():
    store = log_of(
        at(0, queues(leaf("a"), leaf("b", guaranteed=2)), node("n1", 2)),
        at(0, app("hog"), ask("hog", "held", 2)),
        at(1, app("web", "root.b"), ask("web", "k", 2)),
        at(40),
    )
    found = explained(store, "k")
    assert codes(found) == ["waiting_for_victims", "cluster_full", "reserved", "no_node_fits"]
    assert found["reasons"][0]["victims"] == ["held"]
    assert [mark["key"] for mark in found["evicted"]] == ["held"]
    assert found["preemption"] is None


def test_waiting_for_placeholder():
    member = {"task_group": "g"}
    store = log_of(
        at(0, queues(leaf("a")), node("n1", 4), app("gang", gang={"resources": {"vcore": 7}})),
        at(0, ask("gang", "small", 2, placeholder=True, **member)),
        at(0, ask("gang", "large", 5, placeholder=True, **member)),
        at(1, ask("gang", "swaps", 2, **member), ask("gang", "waits", 1, **member)),
    )
    swaps, waits = explained(store, "swaps"), explained(store, "waits")
    assert (swaps["state"], codes(swaps)) == ("replacing", ["waiting_for_placeholder"])
    assert swaps["reasons"][0]["placeholders"] == ["small"]
    assert (waits["state"], codes(waits)) == ("pending", ["waiting_for_placeholder"])
    assert "still waiting for room (explain these): large" in waits["text"]
    assert waits["reasons"][0]["timeout"] == "1970-01-01T00:15:00Z"
    assert "will replace placeholder small" in explained(store, "small")["releasing"]["message"]


def test_queue_max_applications():
    found = two_apps(queues(leaf("a", maxapplications=1)), node("n1", 8))
    (reason,) = found["reasons"]
    assert reason["code"] == "queue_max_applications"
    assert (reason["queue"], reason["limit"], reason["running"]) == ("root.a", 1, 1)
    assert holders(reason) == [("first", cores(3))]


OWNERS = [("user", "ana"), ("group", "dev")]


@pytest.mark.parametrize(("owner", "name"), OWNERS)
def test_user_and_group_max_applications(owner, name):
    limit = {f"{owner}s": [name], "maxapplications": 1}
    found = two_apps(queues(leaf("a"), limits=[limit]), node("n1", 8))
    (reason,) = found["reasons"]
    assert reason["code"] == f"{owner}_max_applications"
    assert (reason["queue"], reason[owner], reason["running"]) == ("root", name, 1)
    assert holders(reason) == [("first", cores(3))]


@pytest.mark.parametrize(("owner", "name"), OWNERS)
def test_user_and_group_limit(owner, name):
    limit = {f"{owner}s": [name], "maxresources": {"vcore": 4}}
    stranger = app("stranger", user="bo"), ask("stranger", "unrelated", 1)
    found = two_apps(queues(leaf("a", limits=[limit])), node("n1", 8), *stranger)
    (reason,) = found["reasons"]
    assert (reason["code"], reason["queue"], reason[owner]) == (f"{owner}_limit", "root.a", name)
    assert (reason["asked"], reason["available"]) == (cores(2), cores(1))
    assert holders(reason) == [("first", cores(3))]
    assert found["outlook"]["code"] == "not_yet"
    assert found["preemption"]["code"] == "not_reached"


@pytest.mark.parametrize(("wanted", "outlook"), [(4, "not_yet"), (5, "never")])
def test_queue_max(wanted, outlook):
    found = two_apps(queues(leaf("a", most=4)), node("n1", 16), wanted=wanted)
    (reason,) = found["reasons"]
    assert (reason["code"], reason["queue"]) == ("queue_max", "root.a")
    assert (reason["limit"], reason["used"]) == (cores(4), cores(3))
    assert (reason["never"], found["outlook"]["code"]) == (outlook == "never", outlook)


def test_cluster_full_names_the_largest_holders():
    batches = (at(0, app(f"app{n}"), ask(f"app{n}", f"held{n}", n)) for n in range(1, 8))
    store = log_of(at(0, queues(leaf("a")), node("n1", 28)), *batches, at(1, ask("app1", "k", 1)))
    found = explained(store, "k")
    assert codes(found) == ["cluster_full", "no_node_fits"]
    assert holders(found["reasons"][0]) == [(f"app{n}", cores(n)) for n in (7, 6, 5, 4, 3)]
    assert found["reasons"][0]["more_holders"] == 2


def test_reserved_and_nodes_reserved():
    foreign = {"op": "foreign", "key": "dns", "node": "n1", "resources": {"vcore": 1}}
    store = log_of(
        at(0, queues(leaf("a")), node("n1", 4), foreign, app("job"), ask("job", "held", 2)),
        at(1, ask("job", "large", 2)),
        at(5, ask("job", "small", 1)),
    )
    large, small = explained(store, "large"), explained(store, "small")
    assert codes(large) == ["reserved", "no_node_fits"]
    assert (large["reasons"][0]["node"], large["reasons"][0]["available"]) == ("n1", cores(1))
    assert holders(large["reasons"][0]) == [("job", cores(2)), ("dns", cores(1))]
    assert codes(small) == ["nodes_reserved"]
    assert "reserved for large" in small["reasons"][0]["message"]


@pytest.mark.parametrize(("name", "said"), [("n2", "rules out 1 node"), ("n9", "no such node")])
def test_required_node(name, said):
    found = two_apps(queues(leaf("a")), node("n1", 8), node("n2", 1), required_node=name)
    assert codes(found) == ["required_node"]
    assert said in found["reasons"][0]["message"]
    assert found["outlook"]["code"] == "never"


def test_node_selector():
    west = node("n1", 4) | {"attributes": {"zone": "west"}}
    setup = queues(leaf("a")), west, node("n2", 2)
    found = two_apps(*setup, node_selector={"zone": "west"})
    assert codes(found) == ["node_selector"]
    assert found["reasons"][0]["nodes"] == {"selector": 1, "no_room": 1}
    assert found["outlook"]["code"] == "not_yet"
    assert two_apps(*setup, node_selector={"zone": "east"})["outlook"]["code"] == "never"


def test_no_node_fits():
    found = two_apps(queues(leaf("a")), node("n1", 4), node("n2", 1), node("n3", 1))
    (reason,) = found["reasons"]
    assert (reason["code"], reason["never"]) == ("no_node_fits", False)
    assert reason["nodes"] == {"too_small": 2, "no_room": 1}
    assert reason["nearest"] == {"node": "n1", "room": cores(1)}


def test_a_type_that_no_node_has_never_fits():
    found = two_apps(queues(leaf("a")), node("n1", 8), resources={"vcore": 1, "gpu": 1})
    assert (codes(found), found["outlook"]["code"]) == (["no_node_fits"], "never")
    assert found["reasons"][0]["short_of"] == {"gpu": 1}


def test_nodes_cordoned():
    found = two_apps(queues(leaf("a")), node("n1", 4), node("n2", 4) | {"schedulable": False})
    assert codes(found) == ["no_node_fits", "nodes_cordoned"]
    assert "a cordon closes 1 node with room (n2)" in found["text"]


def test_backoff():
    pausing = leaf("a", properties={"application.unschedasks.backoff": "1"})
    store = log_of(
        at(0, queues(pausing), node("n1", 2), node("n2", 2), app("job")),
        at(1, ask("job", "large", 3), ask("job", "small", 1)),
        at(40),
    )
    (reason,) = explained(store, "small")["reasons"]
    assert (reason["code"], reason["next_visit"]) == ("backoff", "1970-01-01T00:01:01Z")


def test_not_yet_scheduled():
    store = log_of(at(0, queues(leaf("a")), node("n1", 2), app("job"), ask("job", "k", 1)))
    (added,) = store.events(types=["ask_added"])
    assert codes(explained(store, "k", added.seq)) == ["not_yet_scheduled"]
    assert codes(explained(store, "k")) == []


def test_every_blocker_is_listed_in_order():
    limits = [
        {"users": ["ana"], "maxresources": {"vcore": 3}, "maxapplications": 1},
        {"groups": ["dev"], "maxresources": {"vcore": 3}, "maxapplications": 1},
    ]
    found = two_apps(queues(leaf("a", 3, maxapplications=1, limits=limits)), node("n1", 4))
    assert codes(found) == [
        *("queue_max_applications", "user_max_applications", "group_max_applications"),
        *("user_limit", "group_limit", "queue_max", "cluster_full", "no_node_fits"),
    ]
