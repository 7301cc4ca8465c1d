"""`explain --eta`, and what `explain` tells of quota preemption."""

import json
from random import Random

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import SECOND, from_datetime
from hoofprint.engine.engine import Engine
from hoofprint.explain.answers import Eta
from hoofprint.explain.explanation import explain_eta
from hoofprint.explain.render import eta_text
from hoofprint.output.documents import from_json, to_json
from hoofprint.query.moments import find_moment
from tests import observed
from tests.explain.explaining import explained, leaf, log_of, queues
from tests.sending import app, ask, at, node


def eta(store, name, at=None):
    answer = explain_eta(store, name, find_moment(store, at))
    line = to_json(answer)
    assert from_json(line, Eta) == answer
    return json.loads(line) | {"text": eta_text(answer)}


def two_nodes(a=None, b=None, c=None):
    return log_of(
        at(0, queues(leaf("a")), node("n1", 4), app("old"), ask("old", "a", 2, expected_s=a)),
        at(1, ask("old", "b", 2, expected_s=b), node("n2", 2)),
        at(2, ask("old", "c", 2, expected_s=c)),
        at(10, app("new"), ask("new", "big", 4), ask("new", "huge", 5)),
    )


def test_it_starts_when_its_node_has_emptied():
    store = two_nodes(100, 30, 500)  # b is on n2, and a and c on n1
    answer = eta(store, "big")
    assert (answer["starts_at"], answer["node"]) == ("1970-01-01T00:08:22Z", "n1")
    assert [end["key"] for end in answer["waits_for"]][-2:] == ["a", "c"]
    assert answer["text"].startswith("big is estimated to start in 8m12s")
    assert eta(store, "new")["starts_at"] == answer["starts_at"]
    assert (eta(store, "huge")["outcome"], eta(store, "huge")["starts_at"]) == ("never", None)
    assert eta(store, "c")["starts_at"] == "1970-01-01T00:00:02Z"


def test_without_an_estimate_it_says_what_must_end():
    answer = eta(two_nodes(100, 30, None), "big")
    assert (answer["outcome"], answer["starts_at"]) == ("unknown", None)
    assert [end["key"] for end in answer["waits_for"] if not end["ends_at"]] == ["c"]
    assert "the end of c, without expected_s" in answer["summary"]


def test_an_overdue_allocation_is_taken_to_end_now():
    answer = eta(two_nodes(1, 1, 1), "big")
    assert answer["starts_at"] == "1970-01-01T00:00:10Z"
    assert "past its estimate" in answer["text"]


def test_an_observed_log_is_forecast_by_hoofprints_rules():
    answer = eta(log_of(observed.COMMANDS), "shop/web", "1970-01-01T00:01:50Z")
    assert answer["starts_at"] == "1970-01-01T00:11:10Z"  # lab/etl runs from 70, for 600
    assert "hoofprint's rules" in answer["text"]


@pytest.mark.parametrize(
    ("expected", "timeout", "outcome"),
    [(100, 200, "gathers"), (100, 50, "timed_out"), (None, 50, "unknown")],
)
def test_a_gang_gathers_or_times_out(expected, timeout, outcome):
    gang = {"resources": {"vcore": 4}, "style": "Hard", "timeout": timeout}
    held = [ask("gang", f"p{n}", 2, placeholder=True, task_group="w") for n in (1, 2)]
    store = log_of(
        at(
            0, queues(leaf("a")), node("n1", 4), app("old"), ask("old", "x", 2, expected_s=expected)
        ),
        at(1, app("gang", gang=gang), *held),
    )
    assert eta(store, "gang")["outcome"] == outcome


def play_out(store, lengths):
    """Second by second, end each allocation on time and confirm each release. Gives the starts."""
    engine, starts = Engine(store, "test"), {}
    for second in range(engine.state.at // SECOND, 2000):
        engine.advance(second * SECOND)
        while True:
            cluster = engine.state.partitions["default"]
            running = [each for each in cluster.asks.values() if each.state == "allocated"]
            starts |= {each.key: each.allocated_at for each in running}
            commands = [{"op": "confirm"}] * bool(cluster.workload.unconfirmed) + [
                {"op": "release", "app": each.app, "key": each.key}
                for each in sorted(running, key=lambda each: each.seq)
                if each.allocated_at // SECOND + lengths[each.key] <= second and not each.releasing
            ]
            if not commands:
                break
            engine.apply(list(map(parse_command, at(second, *commands))))
        if not running:
            return starts
    raise AssertionError("it did not drain")


@pytest.mark.parametrize("seed", range(5))
def test_with_exact_estimates_it_foretells_what_then_happens(seed):
    random = Random(seed)
    leaves = leaf("a", most=10), leaf("b", guaranteed=6), leaf("c", maxapplications=2)
    lengths = {f"k{n}": random.randint(20, 90) for n in range(18)}
    batches = [at(0, queues(*leaves), node("n1", 8), node("n2", 4), node("n3", 4))]
    for second, (key, length) in enumerate(lengths.items(), 1):
        queue = f"root.{random.choice('aabc' if second > 5 else 'ac')}"
        job = ask(f"j{key}", key, random.randint(1, 9), expected_s=length)
        batches.append(at(second, app(f"j{key}", queue), job))
    with log_of(*batches) as store:
        moment = find_moment(store, None)
        foretold = {key: explain_eta(store, key, moment) for key in lengths}
        starts = play_out(store, lengths)
    assert sum(answer.outcome == "starts" for answer in foretold.values()) > 5
    assert {k: from_datetime(a.starts_at) for k, a in foretold.items() if a.starts_at} == starts


def test_a_quota_victim_is_warned_and_then_told_who_lowered_what():
    def limit(most):
        queue = leaf("a", most=most, properties={"quota.preemption.delay": "60s"})
        return queues(queue, partition={"preemption": {"quotapreemptionenabled": True}})

    store = log_of(
        at(0, limit(8), node("n1", 8), app("job"), ask("job", "older", 4, priority=1)),
        at(1, ask("job", "newer", 4)),
        at(10, limit(4) | {"actor": "sam"}),
        at(80, {"op": "confirm"}),
    )
    change, before = "sam changed root.a max: vcore=8 -> vcore=4", "1970-01-01T00:00:30Z"
    warned = explained(store, "newer", before)
    assert (warned["warning"]["due"], warned["warning"]["victims"]) == (
        "1970-01-01T00:01:10Z",
        ["newer"],
    )
    assert "it will be preempted in 40s" in warned["summary"]
    assert explained(store, "older", before)["warning"]["victims"] == []
    assert explained(store, "job", before)["warning"]["victims"] == ["newer"]
    assert change in warned["summary"]
    assert change in explained(store, "newer")["summary"]
    assert change in explained(store, "job")["text"]
    assert "warning" not in explained(store, "older")
