"""A series is only a short way to write failed tries: it decides as plain timestamps would."""

import json
from random import Random

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler import normal_pass
from hoofprint.scheduler.limits import slot_blocker
from hoofprint.scheduler.preemption import attempts
from hoofprint.scheduler.preemption.guarantee import Plan, plan_preemption
from hoofprint.scheduler.reservations import NO_NODE
from hoofprint.scheduler.scheduler import Scheduler
from tests.scheduler import naive
from tests.scheduler.driving import run
from tests.sending import app, ask, at, node, release


class Timestamps(naive.NaiveScheduler):
    """Remembers, outside the log, when each ask or application may next try."""

    def __init__(self, state):
        super().__init__(state)
        self.not_before = {}  # by `seq`

    def try_preemption(self, txn, app, ask, _):
        delay = attempts.preemption_delay(txn.cluster, app.queue)
        if delay is None or txn.now < max(ask.at + delay, self.not_before.get(ask.seq, 0)):
            return False
        self.not_before[ask.seq] = txn.now + attempts.ATTEMPT_PERIOD
        plan = attempts.may_preempt(ask) and plan_preemption(txn.cluster, ask, txn.now)
        if isinstance(plan, Plan):
            attempts._carry_out(txn, ask, plan)
        return isinstance(plan, Plan)

    def visit_app(self, txn, app, pending, nodes):
        if txn.now < self.not_before.get(app.seq, 0) or slot_blocker(txn.cluster, app):
            return NO_NODE
        policy, failures = txn.cluster.queues[app.queue].settings.policy, []
        for key in pending:
            if 0 < policy.backoff_after <= failures.count(NO_NODE):
                self.not_before[app.seq] = txn.now + policy.backoff_delay
                break
            failures.append(normal_pass.try_ask(txn, app, txn.cluster.asks[key], nodes))
            if failures[-1] is None:
                return None
        return NO_NODE

    def _next_wake_up(self):
        times = [*naive.deadlines(self.state.partitions["default"]), *self.not_before.values()]
        return min((time for time in times if time > self._now), default=None)

    def advance(self, to):
        return super().advance(to) if self.state.partitions else ()


def reload(choices):
    def leaf(name):
        return {
            "name": name,
            "resources": {"guaranteed": {"vcore": choices.choice([1, 2, 6, 8])}},
            "limits": [{"users": ["*"], "maxresources": {"vcore": choices.choice([2, 5, 99, 99])}}],
            "properties": {
                "preemption.delay": choices.choice(["5s", "12s"]),
                "application.unschedasks.backoff": choices.choice("0012"),
                "application.unschedasks.backoff.delay": choices.choice(
                    ["4s", "10s", "15s", "22s"]
                ),
            },
        }

    root = {"name": "root", "submitacl": "*", "queues": [leaf("a"), leaf("b")]}
    partition = {"name": "default", "preemption": {"enabled": choices.random() < 0.9}}
    config = {"partitions": [partition | {"queues": [root]}]}
    return {"op": "configure", "config": json.dumps(config)}


def contended_history(choices):
    nodes = [node(f"n{n}", 4) for n in range(3)]
    spare = node("cordoned", choices.choice([1, 9])) | {"schedulable": False}
    apps = [app(name, f"root.{name[0]}", user=name) for name in ("a1", "a2", "b1", "b2")]
    asks = [ask("b1", f"t{n}", 2, node=f"n{n % 3}") for n in range(6)]
    history, now = at(0, reload(choices), *nodes, spare, *apps, *asks), 0
    for n in range(30):
        now += choices.choice([0, 1, 2, 3, 5, 7, 15, 40])
        old = choices.choice(asks)
        asks.append(
            ask(choices.choice(["a1", "a1", "a2", "b2"]), f"k{n}", choices.choice([1, 2, 3, 5]))
        )
        moves = [asks[-1], release(old["app"], old["key"]), {"op": "confirm"}, reload(choices)]
        history += at(now, *choices.choices(moves, [9, 3, 3, 5]))
    return [parse_command(command) for command in history + at(now + 70)]


def decisions(events):
    kept = (event for event in events if not event.type.startswith(("attempts_", "backoff_")))
    return [(e.at, e.type, vars(e).get("key"), vars(e).get("node")) for e in kept]


@pytest.mark.parametrize("seed", range(25))
def test_attempts_and_backoffs_fall_on_the_same_instants(seed, monkeypatch):
    history = contended_history(Random(seed))
    with_series = run(Scheduler(INITIAL), history)
    literal = Timestamps(INITIAL)
    monkeypatch.setattr(normal_pass, "try_preemption", literal.try_preemption)
    monkeypatch.setattr(naive, "visit_app", literal.visit_app)
    assert decisions(with_series) == decisions(run(literal, history))
