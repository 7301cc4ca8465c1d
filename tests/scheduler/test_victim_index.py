"""On a contended cluster, the index finds the plan that a look at every node finds."""

import json
from collections import Counter
from random import Random

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.events import AttemptsStarted, VictimMarked
from hoofprint.domain.resources import fits
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.cache.attribute_index import AttributeIndex
from hoofprint.scheduler.cache.victim_index import VictimIndex
from hoofprint.scheduler.domains import Topology
from hoofprint.scheduler.preemption.candidates import Donor
from hoofprint.scheduler.preemption.guarantee import Plan, most_room, plan_preemption
from hoofprint.scheduler.scheduler import Scheduler
from tests import sending
from tests.scheduler.test_naive import HISTORIES, assert_same_events, take_every_short_cut
from tests.sending import app

LEAVES = "root.a", "root.b", "root.team.c", "root.team.d", "root.team.e"


def with_queues(queues):
    root = {"name": "root", "submitacl": "*", "queues": queues}
    return {"op": "configure", "config": json.dumps({"partitions": [{"queues": [root]}]})}


def configure(random):
    def queue(name, guarantees, maximum=None, **more):
        bounds = {"guaranteed": random.choice(guarantees), "max": maximum}
        resources = {bound: {"vcore": cores} for bound, cores in bounds.items() if cores}
        return {"name": name, "resources": resources, **more}

    team = [queue("c", [0, 6]), queue("d", [0, 12]), queue("e", [0])]
    queues = [
        queue("a", [0, 5, 20]),
        queue("b", [12, 60], properties={"preemption.delay": "3h"}),
        queue("team", [18, 24, 36], random.choice([None, 36]), queues=team),
    ]
    return with_queues(queues)


def node(random, op="add_node"):
    name = f"n{random.randrange(12)}"
    taints = [{"key": "team", "value": random.choice("xy")}] * (random.random() < 0.15)
    return {
        "op": op,
        "node": name,
        "resources": {"vcore": random.choice([4, 8, 8]), "memory": random.choice([12, 30])},
        "attributes": {"host": name, "zone": random.choice("abc")},
        "facts": {"taints": taints, "attach_limits": {"disk": 1}},
    }


def facts(random):
    selector = [{"key": "role", "values": [random.choice("pq")]}]
    terms = [{"topology": random.choice(["host", "zone"]), "selector": selector}]
    options = {
        "ports": [{"port": 80}],
        "volumes": [{"name": f"v{random.randrange(9)}", "driver": "disk"}],
        "tolerations": [{"key": "team", "value": random.choice(["x", None])}],
        "node_terms": [{"attributes": [{"key": "zone", "values": ["a", "b"]}]}],
        **dict.fromkeys(["affinity", "anti_affinity", "spread"], terms),
    }
    chosen = {name: value for name, value in options.items() if random.random() < 0.15}
    return {"labels": {"role": random.choice("pqr")}, **chosen}


def ask(random, key, leaf, filters=False):
    return {
        "op": "ask",
        "app": leaf,
        "key": key,
        "resources": {"vcore": random.choice([1, 1, 2, 3, 5]), "memory": random.randint(1, 6)},
        "priority": random.choice([0, 0, 0, 1]),
        "allow_preempt_self": random.random() < 0.8,
        "originator": random.random() < 0.1,
        "facts": facts(random) if filters else None,
    }


def change(random, cluster, key, filters):
    other = random.choice(sorted(cluster.asks.values(), key=lambda ask: ask.seq))
    marked = min((ask.key for ask in cluster.asks.values() if ask.victim), default=other.key)
    name = random.choice(sorted(cluster.nodes))
    return random.choice(
        [
            *(ask(random, key, leaf, filters) for leaf in (*LEAVES, "root.b", "root.b")),
            ask(random, other.key, other.app),
            {"op": "release", "app": other.app, "key": other.key},
            {"op": "amend", "key": other.key, "facts": facts(random)},
            {"op": "stopping", "key": other.key},
            {"op": "unbind", "key": other.key},
            {"op": "confirm", "key": marked},
            {"op": "spare", "key": marked},
            {"op": "update_node", "node": name, "schedulable": random.random() < 0.5},
            {"op": "foreign", "key": f"on-{name}", "node": name, "resources": {"vcore": 1}},
            random.choice([node(random), node(random, "update_node")]),
            {"op": "remove_node", "node": name} if len(cluster.nodes) > 7 else {"op": "tick"},
        ]
    )


def contend(seed, steps, filters):
    """The commands, events, cluster and time of each batch."""
    random, scheduler, now = Random(seed), Scheduler(INITIAL), 0
    batch = [configure(random), *(node(random) for _ in range(14))]
    batch += [app(leaf, leaf) for leaf in LEAVES]
    batch += [
        ask(random, f"k{n}", random.choice(["root.a", *LEAVES[::2]]), filters) for n in range(36)
    ]
    for step in range(steps):
        batch = [{"at": now, **command} for command in batch]
        events = [event for fired in scheduler.advance(now * SECOND) for event in fired]
        events += scheduler.decide(map(parse_command, batch), now * SECOND, "test")[0]
        cluster = scheduler.state.partitions["default"]
        yield batch, events, cluster, now * SECOND
        now += random.choice([1] * 10 + [15] * 4 + [4000])
        batch = [change(random, cluster, f"s{step}", filters)]


def test_each_waiting_ask_gets_the_same_plan():
    outcomes = Counter()
    for seed in range(HISTORIES // 3):
        index = VictimIndex(AttributeIndex(), Topology())
        for _, events, cluster, now in contend(seed, steps=60, filters=seed % 3 == 2):
            index.notice(cluster, events)
            for key, waiting in sorted(cluster.asks.items()):
                if waiting.state == "pending" and not waiting.victims:
                    plan = plan_preemption(cluster, waiting, now)
                    assert plan_preemption(cluster, waiting, now, index) == plan, (seed, now, key)
                    outcomes[len(plan.victims) if isinstance(plan, Plan) else plan] += 1
    assert outcomes.keys() >= {1, 2, 3, "no_node", "over_guarantee"}


def test_no_plan_makes_more_room_than_the_bound():
    planned = 0
    for seed in range(HISTORIES // 3):
        for _, _, cluster, now in contend(seed, steps=30, filters=False):
            for waiting in (each for each in cluster.asks.values() if each.state == "pending"):
                if isinstance(plan_preemption(cluster, waiting, now), Plan):
                    planned += 1
                    assert any(fits(waiting.resources, r) for r in most_room(cluster, waiting))
    assert planned > 50


def test_contention_leads_to_the_same_events(monkeypatch):
    take_every_short_cut(monkeypatch)
    for seed in range(HISTORIES // 13):
        batches = contend(seed, steps=40, filters=seed % 3 > 0)
        assert_same_events([command for batch, *_ in batches for command in batch])


@pytest.mark.parametrize(
    ("guaranteed", "most"),
    [
        ({}, {"vcore": 6, "memory": 9}),
        ({"vcore": 6}, {"vcore": 0, "memory": 0}),
        ({"vcore": 4}, {"vcore": 3, "memory": 4}),  # one victim
        ({"vcore": 4, "memory": 4}, {"vcore": 5, "memory": 7}),  # two, for their memory
    ],
)
def test_a_surplus_limits_the_number_of_victims(guaranteed, most):
    amounts = [{"vcore": 1, "memory": 4}, {"vcore": 2, "memory": 3}, {"vcore": 3, "memory": 2}]
    donor = Donor("root.a", {kind: ("root.a", amount) for kind, amount in guaranteed.items()})
    assert donor.most_spared({"root.a": {"vcore": 6, "memory": 9}}, amounts) == most


def running(key, leaf, name, cores):
    """A node, and an allocation that fills it."""
    return [sending.node(name, cores), sending.ask(leaf, key, cores, node=name)]


def nodes_planned(*batches):
    """After each batch, the node that one index finds for a core of `root.b`."""
    guarantees = {"a": {"vcore": 1}, "b": {"vcore": 2}, "c": {}}
    queues = [{"name": name, "resources": {"guaranteed": g}} for name, g in guarantees.items()]
    start = [with_queues(queues)]
    start += [app(name, f"root.{name}") for name in guarantees]
    scheduler, index = Scheduler(INITIAL), VictimIndex(AttributeIndex(), Topology())
    for batch in [[*start, *batches[0], sending.ask("b", "waits", 1)], *batches[1:]]:
        events, _ = scheduler.decide(map(parse_command, sending.at(0, *batch)), 0, "test")
        cluster = scheduler.state.partitions["default"]
        index.notice(cluster, events)
        yield plan_preemption(cluster, cluster.asks["waits"], 0, index).node


def test_a_node_is_weighed_again_when_its_queue_gains_a_surplus_elsewhere():
    first = running("a1", "a", "n1", 1) + running("c1", "c", "n2", 1)
    assert list(nodes_planned(first, running("a2", "a", "n3", 1))) == ["n2", "n1"]


def test_a_node_is_weighed_again_when_the_asks_budget_grows():
    first = running("c1", "c", "n1", 2) + running("c2", "c", "n2", 1) + running("b1", "b", "n3", 1)
    assert list(nodes_planned(first, [{"op": "remove_node", "node": "n3"}])) == ["n2", "n1"]


def test_failures_of_fenced_queues_do_not_stand_for_one_that_reaches_further():
    promised = {"resources": {"guaranteed": {"vcore": 1}}}
    fenced = promised | {"properties": {"preemption.policy": "fence"}}
    leaves = {"a": {}, "b": fenced, "c": fenced, "d": promised}
    queues = [{"name": name, **more} for name, more in leaves.items()]
    history = sending.at(
        0,
        with_queues(queues),
        *(app(name, f"root.{name}") for name in leaves),
        *running("a1", "a", "n1", 1),
        *(sending.ask(name, f"{name}1", 1) for name in "bcd"),
    )
    scheduler = Scheduler(INITIAL)
    scheduler.decide(map(parse_command, history), 0, "test")
    events = [event for batch in scheduler.advance(30 * SECOND) for event in batch]
    tried = [e.key for e in events if isinstance(e, AttemptsStarted | VictimMarked)]
    assert tried == ["b1", "c1", "a1"]
