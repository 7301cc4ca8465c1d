"""`explain --wait`: hand-worked waits, and agreement with `explain --at` in any history."""

import json
from random import Random

import pytest

from hoofprint.domain.time import SECOND, from_datetime
from hoofprint.engine.replay import replay
from hoofprint.explain.answers import Waited
from hoofprint.explain.explanation import explain, explain_whole_wait
from hoofprint.explain.reasons import Situation, can_never_run, find_reasons
from hoofprint.explain.render import wait_text
from hoofprint.explain.survey import Survey
from hoofprint.output.documents import from_json, to_json
from hoofprint.query.moments import Moment, find_moment
from tests import observed
from tests.explain.explaining import explained, leaf, log_of, queues
from tests.scheduler.driving import seeded_history
from tests.sending import app, ask, at, node, release


def waited(store, name, at=None):
    answer = explain_whole_wait(store, name, find_moment(store, at))
    line = to_json(answer)
    assert from_json(line, Waited) == answer
    return json.loads(line) | {"text": wait_text(answer)}


def spans(document):
    return [(span["code"], span["seconds"]) for span in document["spans"]]


def test_a_wait_is_split_and_names_who_changed_the_limit():
    store = log_of(
        at(0, queues(leaf("a", most=8), leaf("b")), node("n1", 8)),
        at(1, app("mine"), ask("mine", "m1", 2), app("nlp", "root.b"), ask("nlp", "x", 6)),
        at(5, queues(leaf("a", most=3), leaf("b")) | {"actor": "sam", "reason": "budget"}),
        at(10, ask("mine", "m2", 2)),
        at(100, queues(leaf("a", most=6), leaf("b")) | {"actor": "kim"}),
        at(400, release("nlp", "x")),
    )
    answer = waited(store, "m2")
    assert (answer["waited_s"], answer["outcome"]) == (390, "started")
    assert spans(answer) == [("queue_max", 90), ("cluster_full", 300)]
    limited, full = answer["spans"]
    assert [change["actor"] for change in limited["changes"]] == ["sam", "kim"]
    assert "sam changed root.a max: vcore=8 -> vcore=3 (reason: budget)" in answer["text"]
    assert (full["mostly_held_by"], full["changes"]) == ("root.b", [])
    lead = "m2 started after waiting 6m30s: 5m cluster_full (vcore, mostly held by root.b), 1m30s q"
    assert answer["text"].startswith(lead)
    assert explained(store, "m2")["text"].startswith(lead)
    so_far = waited(store, "m2", "1970-01-01T00:01:00Z")
    assert (so_far["outcome"], spans(so_far)) == ("waiting", [("queue_max", 50)])
    assert (waited(store, "m1")["waited_s"], waited(store, "m1")["spans"]) == (0, [])


def test_a_gang_waits_from_its_first_placeholder_to_its_first_real_allocation():
    member = {"task_group": "w"}
    store = log_of(
        at(0, queues(leaf("a")), node("n1", 4), app("old"), ask("old", "x", 4)),
        at(7, app("gang") | {"gang": {"resources": {"vcore": 2}}}),
        at(10, ask("gang", "ph", 2, placeholder=True, **member)),
        at(50, release("old", "x")),
        at(55, ask("gang", "real", 2, **member)),
        at(57, {"op": "confirm"}),
    )
    expected = [("cluster_full", 40), ("nothing_asked", 5), ("waiting_for_placeholder", 2)]
    assert spans(waited(store, "gang")) == expected


def test_holds_and_failed_binds_end_without_an_event():
    assert spans(waited(log_of(observed.COMMANDS), "lab/etl")) == [("held", 5), ("queue_max", 55)]
    store = log_of(
        at(0, queues(leaf("a")), node("n1", 4), app("job"), ask("job", "k", 4)),
        at(3, {"op": "unbind", "key": "k", "reason": "no image"}, app("b"), ask("b", "x", 4)),
        at(9, release("b", "x")),
    )
    assert spans(waited(store, "k")) == [("binding", 3), ("unbound", 1), ("cluster_full", 5)]
    assert "was unbound" in explained(store, "k")["text"]


@pytest.mark.parametrize("seed", range(4))
def test_each_span_has_the_first_reason_that_explain_gives_then(seed):
    random = Random(seed)
    with log_of(seeded_history(seed, 40, filters=seed % 2 == 1)) as store:
        arrivals = list(store.events(types=["ask_added", "app_placed"]))
        names = [vars(event).get("key") or event.app for event in arrivals]
        states = {event.seq: state for event, state in replay(store.events())}
        end, compared = find_moment(store, None), 0
        for name in random.sample(sorted(set(names)), min(12, len(set(names)))):
            answer = explain_whole_wait(store, name, end, None, states[end.seq])
            assert sum(span.seconds for span in answer.spans) == answer.waited_s
            assert [s.start for s in answer.spans[1:]] == [s.end for s in answer.spans[:-1]]
            for span in answer.spans:
                start, stop = from_datetime(span.start), from_datetime(span.end)
                assert stop - start == span.seconds * SECOND > 0
                for time in start, random.randrange(start, stop), stop - 1:
                    moment = Moment(store.seq_at(time), time)
                    then = explain(store, name, moment, answer.partition, states[moment.seq])
                    idle = "binding" if answer.kind == "ask" else "nothing_asked"
                    assert span.code == (then.reasons[0].code if then.reasons else idle)
                    compared += 1
        assert compared


@pytest.mark.parametrize("seed", range(2))
def test_a_sample_of_the_nodes_gives_the_reasons_of_all(seed):
    random = Random(seed)

    def size(most):
        return {"vcore": random.randint(1, most), "memory": random.randint(1, most)}

    nodes = [
        node(f"n{n}", 1)
        | {"resources": size(9), "attributes": {"zone": f"z{n % 3}"}, "schedulable": n % 5 > 0}
        for n in range(40)
    ]
    selectors = [{}, {}, {"node_selector": {"zone": "z1"}}, {"required_node": "n5"}]
    asks = [
        ask("job", f"k{n}", 1, **random.choice(selectors)) | {"resources": size(10)}
        for n in range(70)
    ]
    store = log_of(at(0, queues(leaf("a")), *nodes, app("job"), *asks[:35]), at(9, *asks[35:]))
    seen = set()
    for event, state in replay(store.events()):
        if event.last:
            situation = Situation.of(state, "default", state.at)
            survey = Survey(situation)
            for each in situation.cluster.asks.values():
                if each.state == "pending":
                    reasons, sampled = find_reasons(situation, each), survey.of(each)
                    assert [r.code for r in sampled.reasons] == [r.code for r in reasons]
                    assert sampled.never == can_never_run(each, reasons)
                    seen |= {reason.code for reason in reasons}
    assert seen >= {"no_node_fits", "node_selector", "nodes_cordoned"}
