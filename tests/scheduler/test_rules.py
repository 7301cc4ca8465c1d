"""Rules, and meetings of rules, that no scenario file reaches."""

import json

import pytest

from hoofprint import check_invariants
from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import SECOND
from hoofprint.projections.invariants.inspector import Inspector
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from tests.scheduler.driving import run
from tests.sending import app, ask, at, configure, node, release

BACKOFF = {"application.unschedasks.backoff": "1", "application.unschedasks.backoff.delay": "50s"}


def queues(*children, partitions=("default",)):
    root = {"name": "root", "submitacl": "*", "queues": children}
    terms = {"preemption": {"quotapreemptionenabled": True}, "queues": [root]}
    config = {"partitions": [{"name": name, **terms} for name in partitions]}
    return {"op": "configure", "config": json.dumps(config)}


def queue(name, *children, properties=None, **cores):
    resources = {bound: {"vcore": amount} for bound, amount in cores.items()}
    return {"name": name, "queues": children, "properties": properties, "resources": resources}


def play(*instants):
    """The events, once they have passed the audit's checks."""
    events = run(Scheduler(INITIAL), (parse_command(c) for batch in instants for c in batch))
    inspector = Inspector()
    assert not [problem for event in events if (problem := inspector.inspect(event))]
    assert not check_invariants(inspector.state)
    assert not [event for event in events if event.type.endswith("rejected")]
    return events


def times(events, kind, field="key"):
    return [(getattr(event, field), event.at / SECOND) for event in events if event.type == kind]


def crowded(config):
    """One node of four cores, full of the work of `root.a`."""
    tenants = [ask("tenant", f"t{n}", 1) for n in range(4)]
    return at(0, config, node("n1", 4), app("tenant"), *tenants)


def foreign(cores):
    return {"op": "foreign", "key": "daemon", "node": "n1", "resources": {"vcore": cores}}


def test_a_foreign_allocation_may_hold_nothing_and_still_ends_with_its_node():
    events = play(
        at(0, configure(), node("n1", 4), foreign(1), app("job"), ask("job", "k", 4)),
        at(1, foreign(0)),
        at(2, {"op": "remove_node", "node": "n1"}),
    )
    assert times(events, "ask_allocated") == [("k", 1)]
    assert times(events, "foreign_released") == [("daemon", 2)]


@pytest.mark.parametrize(
    ("created", "due"),
    [("4", 104), ("-20", 80), ("-500", 10.001), ("30", 130), ("noon", 110)],
)
def test_the_creation_time_moves_the_placeholder_timeout(created, due):
    terms = {"resources": {"vcore": 2}, "timeout": 100}
    gang = app("gang", gang=terms, tags={"yunikorn.apache.org/creationTime": created})
    placeholder = ask("gang", "ph", 1, placeholder=True, task_group="g")
    events = play(at(10, configure(), node("n1", 4), gang, placeholder), at(200))
    assert times(events, "release_demanded") == [("ph", due)]


def test_a_first_guarantee_waits_for_the_next_attempt():
    events = play(
        crowded(queues(queue("a"), queue("b"))),
        at(1, app("job", "root.b"), ask("job", "k", 1)),
        at(50, queues(queue("a"), queue("b", guaranteed=2))),
        at(100),
    )
    assert times(events, "victim_marked") == [("t3", 61)]


def test_a_backoff_outlasts_its_setting_and_holds_up_preemption():
    events = play(
        crowded(queues(queue("a"), queue("b", guaranteed=2, properties=BACKOFF))),
        at(1, node("cordoned", 4) | {"schedulable": False}, app("job", "root.b")),
        at(1, ask("job", "k1", 1), ask("job", "k2", 1)),
        at(10, queues(queue("a"), queue("b", guaranteed=2))),
        at(100),
    )
    assert times(events, "victim_marked") == [("t3", 51)]


def test_a_backoff_may_outlive_its_application_and_spares_its_namesake():
    config = queues(queue("a", properties=BACKOFF))
    stuck = [ask("job", key, 1, node_selector={"zone": "none"}) for key in ("k1", "k2")]
    start = at(0, config, node("n1", 4), app("job"), *stuck), at(1, release("job"))
    assert times(play(*start, at(100)), "app_state_changed", "state")[-1] == ("Completed", 31)
    events = play(*start, at(40, app("job"), ask("job", "k1", 1)), at(100))
    assert times(events, "ask_allocated") == [("k1", 40)]


def test_a_key_that_is_used_again_may_preempt_again():
    events = play(
        crowded(queues(queue("a"), queue("b", guaranteed=2))),
        at(1, app("job", "root.b"), ask("job", "k", 1)),
        at(40, release("job", "k"), ask("job", "k", 2)),
        at(100),
    )
    assert times(events, "victim_marked") == [("t3", 31), ("t2", 70)]


def test_applications_left_beside_children_give_their_share_of_a_quota():
    def split(cores):
        delay = {"quota.preemption.delay": "10s"}
        return queues(queue("a", queue("child"), properties=delay, max=cores))

    events = play(
        crowded(queues(queue("a"))),
        at(1, split(8), node("n2", 4), app("job", "root.a.child")),
        at(1, *(ask("job", f"k{n}", 1) for n in range(4))),
        at(2, split(6)),
        at(100),
    )
    assert times(events, "victim_marked") == [("t0", 12), ("k0", 12)]


def test_a_placeholder_timer_goes_before_a_quota_timer_of_the_same_instant():
    gang = app("gang", gang={"resources": {"vcore": 2}, "timeout": 61})
    placeholders = [ask("gang", key, 1, placeholder=True, task_group="g") for key in ("p1", "p2")]
    events = play(
        at(0, configure(), node("n1", 4), gang, *placeholders), at(1, configure(1)), at(100)
    )
    assert times(events, "release_demanded") == [("p1", 61), ("p2", 61)]
    assert times(events, "quota_timer_fired", "queue") == [("root.a", 61)]
    assert times(events, "victim_marked") == []


def test_partitions_share_names_and_keep_their_own_time():
    def both(seconds, *commands):
        other = [command | {"partition": "other"} for command in commands]
        return at(seconds, *commands) + at(seconds + 0.5, *other)

    config = queues(queue("a"), queue("b", guaranteed=2), partitions=("default", "other"))
    events = play(
        at(0, config),
        both(0, node("n1", 4), app("tenant"), ask("tenant", "t", 2), ask("tenant", "u", 2)),
        both(1, app("job", "root.b"), ask("job", "k", 2)),
        at(100),
    )
    assert times(events, "victim_marked", "partition") == [("default", 31), ("other", 31.5)]


def test_a_partition_that_is_dropped_and_named_again_starts_empty():
    two = queues(queue("a"), partitions=("default", "other"))
    job = [command | {"partition": "other"} for command in (app("job"), ask("job", "k", 1))]
    events = play(
        at(0, two, *job, release("job") | {"partition": "other"}),
        at(40, queues(queue("a")), two),
        at(10**6),
    )
    assert times(events, "app_state_changed", "state")[-1] == ("Completed", 30)


@pytest.mark.parametrize(
    ("limit", "started"), [("1", 1), ("0", 2), ("-1", 2)], ids=["one", "zero", "negative"]
)
def test_only_a_positive_tag_limits_a_dynamic_queues_applications(limit, started):
    tags = {"namespace": "lab", "namespace.resourcemaxapps": limit}
    jobs = [command for name in "xy" for command in (app(name, tags=tags), ask(name, name, 1))]
    events = play(at(0, {"op": "configure", "config": ""}, node("n1", 4), *jobs))
    assert len(times(events, "ask_allocated")) == started


def test_headroom_is_restored_only_from_under_the_queue_that_is_short():
    """`first` has a claim under `team`, which leaves `second` short there and nowhere else."""
    team = queue("team", queue("asking", guaranteed=4), queue("peer"), max=4)
    apps = app("outsider"), app("peer", "root.team.peer"), app("job", "root.team.asking")
    events = play(
        at(0, queues(queue("a"), team), node("n1", 2), node("n2", 4), *apps),
        at(0, node("cordoned", 8) | {"schedulable": False}, ask("outsider", "o1", 2, node="n1")),
        at(0, ask("peer", "p", 2, node="n2")),
        at(0, ask("outsider", "o2", 1, node="n2"), ask("outsider", "o3", 1, node="n2")),
        at(1, ask("job", "first", 2), ask("job", "second", 1)),
        at(100),
    )
    assert times(events, "victim_marked") == [("o1", 31), ("o3", 31), ("p", 31)]
