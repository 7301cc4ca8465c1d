"""An allocation that is unbound held its room, but did not start its application."""

from hoofprint.accounting.bill import bill_answer
from hoofprint.accounting.jobs import JobFilter, job_answers
from hoofprint.accounting.usage import usage_answer
from hoofprint.domain.time import SECOND
from hoofprint.output.progress import progress
from hoofprint.query.scope import find_scope
from hoofprint.report.gathering import gather_report
from tests.accounting.accounted import (
    CLUSTER,
    PREEMPTION,
    ask,
    measure,
    release,
    store_of,
    submit,
    tick,
)

UNBOUND = (*CLUSTER, submit(0, "j"), ask(0, "j", "a", 2), {"at": 5, "op": "unbind", "key": "a"})


def test_it_waits_until_the_allocation_that_holds():
    scope = find_scope(store_of(*UNBOUND, release(16, "j"), tick(100)))
    (job,) = job_answers(scope, JobFilter())
    assert (job.wait_s, job.run_s, job.allocations, job.result) == (6, 10, 1, None)
    used = {"vcore": 2000 * (5 + 10)}
    assert job.usage == usage_answer(scope, "user").total == used
    assert bill_answer(scope).lines[0].usage == used
    load = measure(scope)[0].queues["root.batch"].loads["vcore"]
    assert (load.used, load.waited) == (used["vcore"] * SECOND, SECOND)


def test_until_then_it_has_not_started():
    scope = find_scope(store_of(*UNBOUND, tick(5.5)))
    (job,) = job_answers(scope, JobFilter())
    assert (job.started, job.wait_s, job.run_s, job.allocations) == (None, 5.5, 0, 0)
    assert measure(scope)[2].waiting == 1


def test_a_victim_that_is_spared_lost_no_work():
    spared = {"at": 35, "op": "spare", "key": "loses"}
    store = store_of(*PREEMPTION[:-3], spared, release(40, "hog"))
    assert len(list(store.events(types=["victim_marked", "victim_spared"]))) == 2
    for end in ("1970-01-01T00:00:20", "1970-01-01T00:00:32", None):
        assert usage_answer(find_scope(store, None, end), "user").preempted.total == {}
    (job,) = job_answers(find_scope(store), JobFilter(app="hog"))
    assert (job.preempted, job.result) == (0, None)
    report = gather_report(store, None, None, None, progress)
    assert report.preemptions == ({}, [])
