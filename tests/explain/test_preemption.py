import pytest
from msgspec.structs import replace

from hoofprint.engine.replay import state_at
from hoofprint.explain.explanation import explain
from hoofprint.query.moments import find_moment
from tests.explain.explaining import explained, leaf, log_of, queues
from tests.sending import app, ask, at, node, release

CONFIRM = {"op": "confirm"}


def contest(*later, giver=None, taker=None, held=None, wanted=None, **partition):
    """`held` fills the cluster from root.a, and then `k` asks in root.b."""
    leaves = leaf("a", **giver or {}), leaf("b", **{"guaranteed": 4} | (taker or {}))
    return log_of(
        at(0, queues(*leaves, partition=partition), node("n1", 4)),
        at(0, app("hog"), ask("hog", "held", 4, **held or {})),
        at(1, app("web", "root.b", user="bo"), ask("web", "k", 2, **wanted or {})),
        *later,
    )


def policy(name):
    return {"properties": {"preemption.policy": name}}


@pytest.mark.parametrize(
    ("setting", "code", "spared"),
    [
        ({"preemption": {"enabled": False}}, "disabled", None),
        ({"wanted": {"allow_preempt_other": False}}, "not_allowed", None),
        ({"wanted": {"node_selector": {"zone": "x"}}}, "no_suitable_node", None),
        ({"wanted": {"required_node": "n1"}}, "not_reached", None),
        ({"taker": {"guaranteed": None}}, "no_guarantee", None),
        ({"taker": {"guaranteed": 1}}, "over_guarantee", None),
        ({"taker": policy("fence")}, "no_candidates", "outside_boundary"),
        ({"giver": policy("disabled")}, "no_candidates", "policy_disabled"),
        ({"giver": {"guaranteed": 4}}, "no_candidates", "within_guarantee"),
        ({"held": {"priority": 1}}, "no_candidates", "priority"),
        ({"held": {"required_node": "n1"}}, "no_candidates", "required_node"),
        ({"giver": {"guaranteed": 1}}, "no_node", "exceeds_surplus"),
        ({"taker": {"guaranteed": 3}}, "no_node", "exceeds_budget"),
    ],
)
def test_why_preemption_does_not_help(setting, code, spared):
    found = explained(contest(at(100), **setting), "k")
    assert found["preemption"]["code"] == code
    assert found["preemption"]["spared"] == ({spared: {"root.a": 1}} if spared else {})
    assert "Preemption does not help" in found["text"]


def test_a_preemption_is_foretold():
    foretold = explained(contest(), "k")["preemption"]
    assert (foretold["code"], foretold["victims"]) == ("possible", ["held"])
    happened = explained(contest(at(100)), "held")["preempted"]
    assert happened["at"] == foretold["next_attempt"] == "1970-01-01T00:00:31Z"


def test_both_sides_of_a_preemption_are_told_while_they_live_and_after():
    store = contest(at(40), at(50, CONFIRM), at(60, release("web")), at(10**6))
    states = {}
    for second in (40, 50, 60, None):
        when = second and f"1970-01-01T00:{second // 60:02}:{second % 60:02}"
        victim, preemptor = explained(store, "held", when), explained(store, "k", when)
        states[second] = victim["state"], bool(victim["releasing"]), preemptor["state"]
        mark = victim["preempted"]
        assert (mark["rule"], mark["by"]["key"], mark["by"]["user"]) == ("guarantee", "k", "bo")
        assert preemptor["evicted"] == [mark]
        assert explained(store, "hog", when)["preempted"] == [mark]
        assert explained(store, "web", when)["evicted"] == [mark]
    assert states == {
        40: ("allocated", True, "pending"),
        50: ("preempted", False, "allocated"),
        60: ("preempted", False, "released"),
        None: ("preempted", False, "released"),
    }


def test_a_victim_of_a_required_node():
    store = log_of(
        at(0, queues(leaf("a")), node("n1", 2), app("job"), ask("job", "held", 2, priority=5)),
        at(1, node("n2", 2), ask("job", "low", 1, required_node="n1")),
        at(2, ask("job", "high", 1, required_node="n1", priority=9)),
    )
    assert explained(store, "held")["preempted"]["rule"] == "required_node"
    assert [mark["key"] for mark in explained(store, "high")["evicted"]] == ["held"]
    assert explained(store, "low")["preemption"]["code"] == "no_victims_on_required_node"


def test_a_victim_of_a_quota():
    def config(most):
        delayed = leaf("a", most, properties={"quota.preemption.delay": "10s"})
        return queues(delayed, partition={"preemption": {"quotapreemptionenabled": True}})

    store = log_of(
        at(0, config(4), node("n1", 4), app("job"), ask("job", "k", 2), ask("job", "kept", 2)),
        at(1, config(2)),
        at(20, CONFIRM),
    )
    found, (_, cut) = explained(store, "k"), store.events(types=["configured"])
    assert (found["preempted"]["rule"], found["preempted"]["by"]) == ("quota", None)
    assert f"vcore=4 -> vcore=2 at 1970-01-01T00:00:01Z (event {cut.seq})" in found["text"]


@pytest.mark.parametrize(("rules", "expected"), [(1, "not_yet_scheduled"), (2, "queue_max")])
def test_freed_quota_is_held_for_the_preemptor_from_rules_2(rules, expected):
    team = leaf("team", 4, queues=[leaf("batch"), leaf("web", guaranteed=4)])
    store = log_of(
        at(0, queues(team), node("n1", 8), node("n2", 8), app("replicas", "root.team.batch")),
        at(1, ask("replicas", "r1", 2), ask("replicas", "r2", 2)),
        at(5, app("shop", "root.team.web"), ask("shop", "shop-1", 4)),
        at(40, CONFIRM | {"key": "r2"}, ask("replicas", "r3", 2)),
    )
    moment = find_moment(store, None)
    state = replace(state_at(store, moment.seq), rules=rules)
    (reason,) = explain(store, "r3", moment, known=state).reasons
    assert reason.code == expected
    if rules == 2:
        assert explained(store, "replicas")["reasons"][0]["held_for"] == ["shop-1"]
        assert (reason.queue, reason.available) == ("root.team", {"vcore": 0})
        assert "vcore=4 is in use or held for shop-1 of shop" in reason.message


def test_an_attempt_is_announced_only_if_it_would_help():
    assert "next attempt" in explained(contest(), "k")["text"]
    useless = explained(contest(giver=policy("disabled")), "k")["text"]
    assert "does not help" in useless
    assert "next attempt" not in useless
