from collections import Counter

import pytest

from hoofprint.accounting.usage import measure_usage
from hoofprint.domain.resources import add
from hoofprint.domain.time import DAY, SECOND
from hoofprint.engine.replay import replay
from hoofprint.output.progress import no_progress
from hoofprint.projections.state import EMPTY_CLUSTER
from hoofprint.query.scope import find_scope
from hoofprint.report.gathering import gather_report
from hoofprint.report.timeline import MOST_STEPS
from tests import scenarios
from tests.accounting.accounted import (
    CLUSTER,
    CONFIG,
    PREEMPTION,
    ask,
    configure,
    measure,
    node,
    release,
    scenario_store,
    store_of,
    submit,
    tick,
)


def test_a_queue_that_waits_below_its_guarantee_until_it_preempts():
    timeline = measure(find_scope(store_of(*PREEMPTION, tick(300))))[0]
    assert timeline.steps.width == SECOND
    prod = timeline.queues["root.prod"].loads["vcore"]
    assert list(prod.peaks) == list(prod.means) == [0] * 35 + [4000] * 25 + [0] * 240
    assert list(prod.waiting) == [0] * 20 + [1] * 15 + [0] * 265
    assert prod.starved == prod.waited == 15 * SECOND
    assert {path: queue.victims for path, queue in timeline.queues.items()} == {
        "root": {30},
        "root.batch": {30},
        "root.prod": set(),
    }
    assert timeline.capacity["vcore"] == 8000 * 300 * SECOND


def test_a_short_burst_keeps_its_peak_but_one_that_lasts_no_time_has_none():
    store = store_of(
        *CLUSTER,
        submit(0, "job"),
        ask(5, "job", "burst", 6),
        ask(6, "job", "ghost", 50, node="n1"),
        release(6, "job"),
        tick(300 * DAY // SECOND),
    )
    timeline = measure(find_scope(store))[0]
    load = timeline.queues["root.batch"].loads["vcore"]
    assert list(load.peaks) == [6000] + [0] * 299
    assert load.means[0] == pytest.approx(6000 * SECOND / DAY)


def test_bounds_follow_the_configuration_and_the_nodes():
    store = store_of(*CLUSTER, configure(10, CONFIG.replace("vcore: 8", "vcore: 5")), tick(20))
    bounds = measure(find_scope(store))[0].queues["root.batch"].bounds
    assert bounds == [(0, {}, {"vcore": 8000}), (10 * SECOND, {}, {"vcore": 5000})]

    store = store_of(*CLUSTER, *(node(at / 100, name=f"m{at}") for at in range(700)), tick(3000))
    bounds = measure(find_scope(store))[0].queues["root"].bounds
    assert [bound.max["vcore"] for bound in bounds] == [2 * 8000, 701 * 8000]


@pytest.mark.parametrize("path", scenarios.FILES[::9], ids=scenarios.name_of)
def test_the_area_under_each_chart_is_the_usage_with_placeholders(path):
    store = scenario_store(path)
    scope = find_scope(store, start=str(store.head().seq // 3))
    timeline, usage = measure(scope)[0], measure_usage(scope, "queue")
    assert timeline.steps.number <= MOST_STEPS
    for queue, history in timeline.queues.items():
        expected = {}
        for leaf, consumed in (*usage.real.items(), *usage.placeholder.items()):
            if f"{leaf}.".startswith(f"{queue}."):
                expected = add(expected, consumed)
        assert {kind: load.used for kind, load in history.loads.items() if load.used} == expected
        for load in history.loads.values():
            area = sum(mean * timeline.steps.length(n) for n, mean in enumerate(load.means))
            assert area == pytest.approx(load.used)


@pytest.mark.parametrize("path", scenarios.FILES[::9], ids=scenarios.name_of)
def test_asks_wait_for_as_long_as_the_state_has_them_pending(path):
    store = scenario_store(path)
    scope = find_scope(store, start=str(store.head().seq // 3))
    expected, cluster, since = Counter(), scope.cluster, scope.period.start
    for event, state in replay(store.events(scope.period.after), scope.before):
        for queue in cluster.queues.values():
            expected.update({(queue.path, kind): event.at - since for kind in queue.pending})
        cluster, since = state.partitions.get(scope.partition, EMPTY_CLUSTER), event.at
    timeline = measure(scope)[0]
    assert expected == Counter(
        {
            (queue, kind): load.waited
            for queue, history in timeline.queues.items()
            for kind, load in history.loads.items()
        }
    )
    assert timeline.pending == (cluster.queues["root"].pending if cluster.queues else {})


@pytest.mark.parametrize("path", scenarios.FILES[::18], ids=scenarios.name_of)
def test_measuring_during_the_audit_gives_what_a_pass_of_its_own_does(path):
    store = scenario_store(path)
    start, end = (str(store.head().seq * n // 4) for n in (1, 3))
    report = gather_report(store, start, end, None, no_progress)
    timeline, usage, waits = measure(report.scope)
    assert (report.usage, report.waits) == (usage, waits)
    for queue, history in timeline.queues.items():
        loads = report.timeline.queues[queue].loads
        assert {k: vars(load) for k, load in loads.items()} == {
            k: vars(load) for k, load in history.loads.items()
        }
