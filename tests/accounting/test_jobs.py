import pytest

from hoofprint.accounting.jobs import JobFilter, list_jobs, sort_jobs
from hoofprint.domain.time import SECOND, format_instant
from hoofprint.query.names import UnknownName
from hoofprint.query.scope import find_scope
from tests.accounting.accounted import (
    CLUSTER,
    CONFIG,
    GANG,
    PREEMPTION,
    ask,
    configure,
    confirm,
    node,
    release,
    store_of,
    submit,
    tick,
)

FATES = (
    *CLUSTER,
    submit(0, "done", groups=["dev"]),
    ask(2, "done", "a", 6),
    submit(3, "late", "bo", "root.prod"),
    ask(3, "late", "b", 5),
    submit(4, "lost", "cy", "root.nowhere"),
    submit(5, "dropped", "bo"),
    ask(5, "dropped", "c", 9),
    release(10, "done"),
    {"at": 17, "op": "remove_app", "app": "dropped"},
    submit(20, "stuck"),
    ask(20, "stuck", "d", 8),
    tick(100),
)


def jobs_in(store, start=None, end=None, **wanted):
    times = (None if at is None else format_instant(at * SECOND) for at in (start, end))
    found = list_jobs(find_scope(store, *times), JobFilter(**wanted))
    return sort_jobs(found, "submitted", None)


def fates(store, **options):
    return [
        (job.app, job.outcome, job.wait / SECOND, job.run / SECOND)
        for job in jobs_in(store, **options)
    ]


def test_each_fate_has_its_wait_and_run_time():
    assert fates(store_of(*FATES)) == [
        ("done", "Completed", 2, 8),
        ("late", "Running", 7, 90),
        ("lost", "Rejected", 0, 0),
        ("dropped", "Removed", 12, 0),
        ("stuck", "Accepted", 80, 0),
    ]


def test_a_job_ends_when_its_work_does_and_not_when_its_timer_fires():
    (job,) = jobs_in(store_of(*FATES), app="done")
    assert (job.submitted, job.started, job.ended) == (0, 2 * SECOND, 10 * SECOND)


def test_a_period_shows_those_alive_in_it_as_they_stood_at_its_end():
    store = store_of(*FATES)
    assert fates(store, start=5, end=8) == [
        ("done", "Running", 2, 6),
        ("late", "Accepted", 5, 0),
        ("dropped", "Accepted", 3, 0),
    ]
    assert [job.app for job in jobs_in(store, start=50)] == ["late", "stuck"]


def test_overlapping_allocations_run_once_and_a_gap_is_no_run_time():
    store = store_of(
        *CLUSTER,
        submit(0, "job"),
        ask(0, "job", "a", 1),
        ask(4, "job", "b", 2),
        ask(5, "job", "b", 4),
        release(6, "job", "a"),
        release(10, "job", "b"),
        ask(15, "job", "c", 1),
        release(18, "job"),
        tick(100),
    )
    (job,) = jobs_in(store)
    assert (job.run, job.ended, job.allocations) == (13 * SECOND, 18 * SECOND, 3)
    assert job.peak == {"vcore": 5000}
    assert job.usage == {"vcore": (6 + 2 + 4 * 5 + 3) * 1000 * SECOND}


def test_a_gang_waits_until_a_placeholder_is_replaced():
    (job,) = jobs_in(store_of(*GANG))
    assert (job.wait, job.run, job.allocations) == (12 * SECOND, 20 * SECOND, 1)
    assert job.peak == {"vcore": 3000}


def test_a_hard_gang_that_does_not_gather_fails_without_starting():
    store = store_of(
        configure(0),
        node(0, cores=4),
        submit(0, "gang", gang={"resources": {"vcore": 6}, "style": "Hard", "timeout": 20}),
        ask(0, "gang", "p1", 3, task_group="workers", placeholder=True),
        ask(0, "gang", "p2", 3, task_group="workers", placeholder=True),
        confirm(25),
    )
    assert fates(store) == [("gang", "Failed", 25, 0)]


def test_victims_are_counted():
    counts = [(job.app, job.allocations, job.preempted) for job in jobs_in(store_of(*PREEMPTION))]
    assert counts == [("hog", 2, 1), ("web", 1, 0)]


@pytest.mark.parametrize(
    ("wanted", "apps"),
    [
        ({"user": "bo"}, ["late", "dropped"]),
        ({"group": "dev"}, ["done"]),
        ({"queue": "Root.Prod"}, ["late"]),
        ({"queue": "root", "user": "ana"}, ["done", "stuck"]),
        ({"outcomes": ["Rejected", "Removed"]}, ["lost", "dropped"]),
        ({"app": "done", "user": "bo"}, []),
    ],
)
def test_filters(wanted, apps):
    assert [job.app for job in jobs_in(store_of(*FATES), **wanted)] == apps


def test_a_filter_is_not_misled_by_a_group_with_the_users_name():
    limit = "limits: [{limit: some, groups: [bo], maxapplications: 5}]"
    store = store_of(
        configure(0, CONFIG.replace("properties:", f"{limit}\n        properties:")),
        node(0),
        submit(0, "job", groups=["bo"]),
        ask(0, "job", "a", 1),
        configure(5),
        {"at": 10, "op": "remove_app", "app": "job"},
        submit(20, "job", "bo"),
        tick(30),
    )
    assert jobs_in(store, user="bo") == jobs_in(store)[1:]


@pytest.mark.parametrize(
    ("wanted", "meant"),
    [({"user": "anna"}, "ana"), ({"app": "stuk"}, "stuck"), ({"queue": "root.prd"}, "root.prod")],
)
def test_a_mistyped_name_gets_the_nearest(wanted, meant):
    with pytest.raises(UnknownName, match=f"did you mean {meant}"):
        jobs_in(store_of(*FATES), **wanted)


def test_the_longest_come_first():
    jobs = jobs_in(store_of(*FATES))
    assert [job.app for job in sort_jobs(jobs, "wait", 2)] == ["stuck", "dropped"]
    assert [job.app for job in sort_jobs(jobs, "run", 2)] == ["late", "done"]
