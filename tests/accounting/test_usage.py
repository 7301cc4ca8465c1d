from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hoofprint.accounting.jobs import JobFilter, list_jobs
from hoofprint.accounting.usage import measure_usage
from hoofprint.domain.resources import add, total_of
from hoofprint.domain.time import SECOND, format_instant
from hoofprint.engine.replay import replay
from hoofprint.query.scope import find_scope
from tests import scenarios
from tests.accounting.accounted import (
    CLUSTER,
    CONFIG,
    GANG,
    PREEMPTION,
    TWO_PARTITIONS,
    ask,
    configure,
    node,
    release,
    scenario_store,
    store_of,
    submit,
    tick,
)

BOOKS = ("real", "preempted", "placeholder")
EVENTFUL = [
    path
    for path in scenarios.FILES
    if path.parent.name in ("gangs", "limits", "preemption", "quota", "random", "config")
][::6]


def core_seconds(store, by="user", start=None, end=None, partition=None, book="real"):
    times = (None if at is None else format_instant(round(at * SECOND)) for at in (start, end))
    rows = getattr(measure_usage(find_scope(store, *times, partition), by), book)
    return {name: consumed["vcore"] / (1000 * SECOND) for name, consumed in rows.items()}


def test_waiting_is_free_and_what_still_runs_counts_to_the_end_of_the_log():
    store = store_of(
        *CLUSTER,
        submit(0, "first"),
        ask(10, "first", "a", 6),
        submit(15, "second", "bo", "root.prod"),
        ask(15, "second", "b", 5),
        release(40, "first"),
        tick(100),
    )
    assert core_seconds(store) == {"ana": 6 * 30, "bo": 5 * 60}
    assert core_seconds(store, "app") == {"first": 180, "second": 300}
    assert core_seconds(store, "queue") == {"root.batch": 180, "root.prod": 300}
    assert core_seconds(store, end=10**6) == {"ana": 180, "bo": 300}


def test_a_resize_counts_from_its_instant():
    store = store_of(
        *CLUSTER,
        submit(0, "job"),
        ask(0, "job", "a", 2),
        ask(10, "job", "a", 5),
        ask(30, "job", "a", 1),
        ask(30, "job", "never", 9),
        ask(31, "job", "never", 10),
        release(37, "job"),
    )
    assert core_seconds(store) == {"ana": 2 * 10 + 5 * 20 + 1 * 7}
    assert core_seconds(store, start=20, end=33) == {"ana": 5 * 10 + 1 * 3}


def test_a_placeholder_is_apart_until_its_swap_is_confirmed():
    store = store_of(*GANG)
    assert core_seconds(store) == {"ana": 3 * 20}
    assert core_seconds(store, book="placeholder") == {"ana": 4 * 12}
    assert core_seconds(store, end=11) == {}
    assert core_seconds(store, start=11, book="placeholder") == {"ana": 4}


def test_preempted_time_is_a_part_of_the_real_use():
    store = store_of(*PREEMPTION)
    assert core_seconds(store) == {"ana": 4 * 100 + 4 * 35, "bo": 4 * 25}
    assert core_seconds(store, book="preempted") == {"ana": 4 * 35}


@pytest.mark.parametrize(("start", "end"), [(0, 5), (25, 32), (32, 35)])
def test_time_is_preempted_whether_the_mark_comes_after_in_or_before_the_period(start, end):
    lost = core_seconds(store_of(*PREEMPTION), start=start, end=end, book="preempted")
    assert lost == {"ana": 4 * (end - start)}


def test_recovered_allocations_count_from_their_report_and_foreign_ones_never():
    store = store_of(
        *CLUSTER,
        {"at": 0, "op": "foreign", "key": "daemon", "node": "n1", "resources": {"vcore": 1}},
        submit(0, "job"),
        ask(5, "job", "a", 20, node="n1"),
        {"at": 8, "op": "remove_node", "node": "n1"},
        tick(100),
    )
    assert core_seconds(store) == {"ana": 20 * 3}


def test_usage_follows_an_application_from_group_to_group():
    def limiting(group):
        limit = f"limits: [{{limit: some, groups: [{group}], maxresources: {{vcore: 8}}}}]"
        return CONFIG.replace("properties:", f"{limit}\n        properties:")

    store = store_of(
        configure(0, limiting("ops")),
        node(0),
        submit(0, "job", groups=["dev", "ops"]),
        ask(0, "job", "a", 2),
        configure(10, limiting("other")),
        tick(25),
    )
    assert core_seconds(store, "group") == {"ops": 2 * 10, "dev": 2 * 15}
    assert core_seconds(store, "group", start=12) == {"dev": 2 * 13}


def test_the_lives_of_a_name_and_the_uses_of_a_key_add_up():
    store = store_of(
        *CLUSTER,
        submit(0, "job"),
        ask(0, "job", "a", 1),
        {"at": 10, "op": "remove_app", "app": "job"},
        submit(20, "job", "bo"),
        ask(20, "job", "a", 2),
        tick(25),
    )
    assert core_seconds(store, "app") == {"job": 20}
    assert core_seconds(store) == {"ana": 10, "bo": 10}


def test_partitions_keep_their_own_books_though_names_repeat():
    store = store_of(
        configure(0, TWO_PARTITIONS),
        node(0),
        node(0, partition="east"),
        submit(0, "job"),
        submit(0, "job", partition="east"),
        ask(0, "job", "a", 1),
        ask(0, "job", "a", 7, partition="east"),
        {"at": 10, "op": "remove_app", "app": "job", "partition": "east"},
        {"at": 10, "op": "remove_node", "node": "n1", "partition": "east"},
        configure(20),
        tick(30),
    )
    assert core_seconds(store) == {"ana": 30}
    assert core_seconds(store, partition="east") == {"ana": 70}
    assert core_seconds(store, partition="east", start=25) == {}


def recount(store):
    """What each user's allocations in the state consumed, from one event to the next."""
    books = {False: Counter(), True: Counter()}
    for (event, state), (later, _) in pairwise(replay(store.events())):
        if later.at > event.at and (cluster := state.partitions.get("default")):
            for held in cluster.asks.values():
                if held.state == "allocated":
                    for kind, amount in held.resources.items():
                        user = cluster.apps[held.app].user
                        books[held.placeholder][user, kind] += amount * (later.at - event.at)
    return books[False], books[True]


@pytest.mark.parametrize("path", EVENTFUL, ids=scenarios.name_of)
def test_usage_and_jobs_agree_with_a_recount_of_the_states(path):
    store = scenario_store(path)
    scope = find_scope(store)
    usage = measure_usage(scope, "user")
    found = [
        {(user, kind): n for user, consumed in rows.items() for kind, n in consumed.items()}
        for rows in (usage.real, usage.placeholder)
    ]
    assert tuple(found) == recount(store)
    assert total_of(job.usage for job in list_jobs(scope, JobFilter())) == usage.total


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(EVENTFUL), st.sampled_from(["user", "group", "queue", "app"]), st.data())
def test_two_halves_make_the_whole_at_any_cut(path, by, data):
    store = scenario_store(path)
    seq = data.draw(st.integers(1, store.head().seq))
    offset = data.draw(st.none() | st.integers(-1, 1) | st.integers(-9 * SECOND, 9 * SECOND))
    cut = str(seq) if offset is None else format_instant(max(0, store.row(seq).at + offset))
    whole, first, second = (
        measure_usage(find_scope(store, *ends), by)
        for ends in ((None, None), (None, cut), (cut, None))
    )
    for book in BOOKS:
        early, late = getattr(first, book), getattr(second, book)
        summed = {name: add(early.get(name, {}), late.get(name, {})) for name in early | late}
        assert summed == getattr(whole, book)
