"""What the resource manager is told, cause by cause."""

from itertools import count

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.effects import effects_of
from hoofprint.scheduler.scheduler import Scheduler
from tests.scheduler.driving import run, seeded_history
from tests.sending import app, ask, at, configure, node, release

CONFIRMING_REASONS = ["TIMEOUT", "PREEMPTED_BY_SCHEDULER", "PLACEHOLDER_REPLACED"]
CONFIRM = {"op": "confirm"}
CORDON_N1 = {"op": "update_node", "node": "n1", "schedulable": False}


def start(key, node="n1"):
    return "start", key, node, None, False


def stop(key, reason, *, confirm, node="n1"):
    return "stop", key, node, reason, confirm


def placeholder(key, cores=2):
    return ask("gang", key, cores, task_group="g", placeholder=True)


def member(cores=1):
    return ask("gang", "real", cores, task_group="g")


def gang(total, style="Soft"):
    return app("gang", gang={"resources": {"vcore": total}, "style": style, "timeout": 100})


@pytest.fixture
def send():
    """Sends commands to a cluster with a node of four cores, and returns what it is told."""
    scheduler, seconds = Scheduler(INITIAL), count()

    def send(*commands, time=None):
        events = run(scheduler, map(parse_command, at(time or next(seconds), *commands)))
        assert not [event for event in events if event.type.endswith("rejected")]
        return [(e.action, e.key, e.node, e.reason, e.confirm) for e in effects_of(events)]

    send(configure(), node("n1", 4), app("job"))
    return send


def test_an_allocation_is_started_and_a_recovered_one_is_not(send):
    assert send(ask("job", "k1", 1), ask("job", "running", 1, node="n1")) == [start("k1")]


def test_a_swap_asks_for_the_placeholder_and_starts_nothing_yet(send):
    assert send(gang(2), placeholder("ph")) == [start("ph")]
    assert send(member()) == [stop("ph", "PLACEHOLDER_REPLACED", confirm=True)]


@pytest.mark.parametrize("total", [2, 4], ids=["running", "accepted"])
def test_the_timer_asks_for_the_placeholders(send, total):
    send(gang(total), placeholder("ph"))
    assert send(time=100) == []
    assert send(time=101) == [stop("ph", "TIMEOUT", confirm=True)]


def test_thirty_seconds_in_completing_ask_for_the_placeholders(send):
    send(gang(2), placeholder("ph"), ask("gang", "driver", 1))
    send(release("gang", "driver"), time=10)
    assert send(time=39) == []
    assert send(time=40) == [stop("ph", "TIMEOUT", confirm=True)]


def test_a_placeholder_that_is_too_small_is_asked_for(send):
    send(gang(2), placeholder("ph"))
    assert send(member(3)) == [stop("ph", "TIMEOUT", confirm=True)]


@pytest.mark.parametrize("style", ["Soft", "Hard"])
def test_the_timer_ends_a_pending_ask_without_waiting(send, style):
    send(gang(5, style), placeholder("ph"), placeholder("unplaced", 3))
    assert send(time=101) == [
        stop("unplaced", "TIMEOUT", confirm=False, node=None),
        stop("ph", "TIMEOUT", confirm=True),
    ]


def test_the_timer_ends_a_replacing_ask_and_does_not_ask_for_its_placeholder_twice(send):
    send(gang(4), placeholder("ph"))
    send(member())
    assert send(time=101) == [stop("real", "TIMEOUT", confirm=False, node=None)]
    assert send(CONFIRM, time=102) == []


def test_preemption_for_a_guarantee_asks_for_the_victim(send):
    send(ask("job", "victim", 4))
    send(app("owed", "root.promised"), ask("owed", "k", 4))
    assert send(time=32) == [stop("victim", "PREEMPTED_BY_SCHEDULER", confirm=True)]
    assert send(CONFIRM, time=33) == [start("k")]


def test_preemption_for_a_required_node_asks_for_the_victim(send):
    send(ask("job", "victim", 4))
    told = send(node("n2", 4), ask("job", "pinned", 1, required_node="n1"))
    assert told == [stop("victim", "PREEMPTED_BY_SCHEDULER", confirm=True)]


def test_preemption_for_a_quota_asks_for_the_victim(send):
    send(ask("job", "victim", 2), ask("job", "spared", 2))
    assert send(configure(max_of_a=2)) == []
    assert send(time=62) == [stop("victim", "PREEMPTED_BY_SCHEDULER", confirm=True)]


def test_a_stop_comes_back_for_each_allocation_freed(send):
    send(ask("job", "k1", 1), ask("job", "k2", 1), ask("job", "k3", 1), ask("job", "waiting", 9))
    assert send(release("job", "k2")) == [stop("k2", "STOPPED_BY_RM", confirm=False)]
    assert send(release("job")) == [stop(k, "STOPPED_BY_RM", confirm=False) for k in ("k1", "k3")]


def test_nothing_comes_back_for_a_pending_or_replacing_ask_or_a_foreign_allocation(send):
    foreign = {"op": "foreign", "key": "f", "node": "n1", "resources": {"vcore": 1}}
    send(foreign, ask("job", "waiting", 9), gang(2), placeholder("ph"))
    send(member())
    assert send(release("job", "waiting"), release("gang", "real"), release(None, "f")) == []


@pytest.mark.parametrize("reason", CONFIRMING_REASONS)
@pytest.mark.parametrize("key", ["ph", None])
@pytest.mark.parametrize("asked_for", [True, False])
def test_a_release_with_another_reason_is_never_echoed(send, reason, key, asked_for):
    send(gang(2), placeholder("ph"))
    confirmation = release("gang", key, reason=reason)
    assert send(confirmation, time=101 if asked_for else 50) == (
        [stop("ph", "TIMEOUT", confirm=True)] if asked_for else []
    )
    assert send(confirmation, CONFIRM, time=102) == []


@pytest.mark.parametrize(
    "removal", [{"op": "remove_node", "node": "n1"}, {"op": "remove_app", "app": "job"}]
)
def test_a_removal_stops_each_allocation_freed(send, removal):
    send(ask("job", "k1", 1), ask("job", "k2", 1), ask("job", "waiting", 9))
    assert send(removal) == [stop(key, "STOPPED_BY_RM", confirm=False) for key in ("k1", "k2")]


@pytest.mark.parametrize(
    ("route", "echo"),
    [
        (CONFIRM, []),
        (CONFIRM | {"key": "ph"}, []),
        *((release("gang", "ph", reason=reason), []) for reason in CONFIRMING_REASONS),
        (release("gang", "ph"), [stop("ph", "STOPPED_BY_RM", confirm=False)]),
    ],
)
@pytest.mark.parametrize("target", ["n1", "n2"], ids=["in place", "moved"])
def test_the_real_ask_starts_when_its_swap_completes(send, route, echo, target):
    send(gang(2), placeholder("ph"))
    send(node("n2", 4), member(), *([CORDON_N1] if target == "n2" else []))
    assert send(route) == [*echo, start("real", target)]


def test_the_real_ask_starts_when_the_node_that_it_left_is_removed(send):
    send(gang(2), placeholder("ph"))
    send(node("n2", 4), CORDON_N1, member())
    told = send({"op": "remove_node", "node": "n1"})
    assert told == [stop("ph", "STOPPED_BY_RM", confirm=False), start("real", "n2")]


@pytest.mark.parametrize("seed", range(10))
def test_a_manager_that_obeys_runs_exactly_what_is_allocated(seed):
    scheduler, running = Scheduler(INITIAL), set()
    for event in run(scheduler, map(parse_command, seeded_history(seed))):
        if event.type == "ask_allocated" and event.recovered:
            running.add((event.partition, event.key, event.node))
        elif event.type == "allocation_released" and event.reason in CONFIRMING_REASONS:
            running.remove((event.partition, event.key, event.node))  # the manager's own news
        for effect in effects_of([event]):
            subject = effect.partition, effect.key, effect.node
            assert (subject in running) == (effect.action == "stop" and effect.node is not None)
            if effect.action == "start":
                running.add(subject)
            elif not effect.confirm:
                running.discard(subject)
    assert running == {
        (partition, ask.key, ask.node)
        for partition, cluster in scheduler.state.partitions.items()
        for ask in cluster.asks.values()
        if ask.state == "allocated"
    }
