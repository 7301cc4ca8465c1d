"""Whatever waits at the end of a batch has a reason, and what is called hopeless is."""

import pytest
from hypothesis import HealthCheck, given, settings

from hoofprint.domain.commands import dump_command, parse_command
from hoofprint.engine.replay import replay
from hoofprint.explain.asks import explain_wait
from hoofprint.explain.explanation import explain
from hoofprint.explain.reasons import CODES, Situation
from hoofprint.explain.render import explanation_text
from hoofprint.projections.state import INITIAL
from hoofprint.query.moments import Moment
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing import histories
from tests import scenarios
from tests.explain.explaining import log_of
from tests.scheduler.driving import run

quick = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


def check_every_wait(commands):
    hopeless = set()
    for event, state in replay(run(Scheduler(INITIAL), commands)):
        if event.type in ("configured", "queue_quota_tagged", "node_added", "node_updated"):
            hopeless.clear()
        elif event.type in ("ask_resized", "ask_added"):
            hopeless.discard((event.partition, event.key))
        elif event.type == "ask_allocated" and not event.recovered:
            assert (event.partition, event.key) not in hopeless
        if not event.last:
            continue
        for name, cluster in state.partitions.items():
            for ask in cluster.asks.values():
                if ask.state != "allocated":
                    wait = explain_wait(Situation.of(state, name, state.at), ask)
                    assert wait.reasons[0][0].code != "not_yet_scheduled", (ask.key, event.seq)
                    order = [CODES.index(reason.code) for reason, _ in wait.reasons]
                    assert order == sorted(order)
                    if wait.never:
                        hopeless.add((name, ask.key))


@pytest.mark.parametrize("path", scenarios.FILES, ids=scenarios.name_of)
def test_every_wait_in_a_scenario_has_a_reason(path):
    check_every_wait(scenarios.load(path)[0])


@settings(quick, max_examples=40)
@given(histories())
def test_every_wait_in_any_history_has_a_reason(history):
    check_every_wait(map(parse_command, history))


@settings(quick, max_examples=6)
@given(histories(steps=20))
def test_any_name_can_be_explained_at_any_event(history):
    with log_of(history) as store:
        names = set()
        for event, state in replay(store.events()):
            about = {vars(event).get("key"), vars(event).get("app")}
            if event.type in ("ask_added", "app_submitted"):
                names |= about - {None}
            for name in names if event.seq == store.head().seq else names & about:
                found = explain(store, name, Moment(event.seq, event.at), None, state)
                assert name in explanation_text(found)


def test_a_swap_can_be_explained_between_its_two_last_events():
    commands, _ = scenarios.load(
        scenarios.FOLDER / "gangs" / "completing-gang-can-still-use-a-placeholder.yaml"
    )
    with log_of(map(dump_command, commands)) as store:
        swap = next(event for event in store.events() if event.type == "swap_completed")
        for name in swap.key, swap.app:
            assert name in explanation_text(explain(store, name, Moment(swap.seq - 1, swap.at)))
