"""Results, holds and gaps in `usage`, `jobs` and `report`."""

from unittest.mock import patch

import pytest

from hoofprint.accounting.job_records import shown_outcome
from hoofprint.accounting.jobs import JobFilter, job_answers
from hoofprint.eventstore import EventStore
from hoofprint.query.scope import find_scope
from tests import observed
from tests.accounting.accounted import CLUSTER, ask, log_of, release, store_of, submit, tick
from tests.running import documents, output

OBSERVE = {"at": 0, "op": "mode", "mode": "observe", "source": "sacct"}
GAP = {"from": "1970-01-01T00:03:20Z", "to": "1970-01-01T00:05:00Z"}


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return log_of(tmp_path_factory.mktemp("observed"), *observed.COMMANDS)


def the_job(*commands):
    scope = find_scope(store_of(OBSERVE, *CLUSTER, submit(0, "j"), *commands))
    (job,) = job_answers(scope, JobFilter())
    for wanted in (JobFilter(user="ana"), JobFilter(app="j")):
        assert list(job_answers(scope, wanted)) == [job]
    return job


def runs(at, key, **more):
    return ask(at, "j", key, 1, node="n1", **more)


def ends(at, key, result=None):
    return release(at, "j", key, result=result)


LOSE_NODE = {"at": 9, "op": "remove_node", "node": "n1"}
PREEMPT = {"at": 5, "op": "stopping", "key": "a", "cause": "preempted"}


@pytest.mark.parametrize(
    ("commands", "result", "shown"),
    [
        ([ends(9, "a")], None, "Completed"),
        ([ends(9, "a", "failed")], "failed", "Failed"),
        ([ends(9, None, "timeout")], "timeout", "Timeout"),
        ([LOSE_NODE], "node_lost", "NodeLost"),
        ([PREEMPT, ends(9, "a")], "preempted", "Preempted"),
        ([PREEMPT, ends(9, "a", "succeeded")], "succeeded", "Completed"),
        ([PREEMPT, ends(6, "a"), runs(7, "b"), ends(9, "b")], None, "Completed"),
        ([runs(2, "b"), ends(5, "a", "failed")], None, "Running"),
        ([runs(2, "b"), ends(5, "a", "failed"), ends(9, "b", "succeeded")], "failed", "Failed"),
        ([runs(2, "b"), ends(9, "a", "cancelled"), ends(9, "b")], "cancelled", "Cancelled"),
        (
            [ends(5, "a", "failed"), runs(6, "b", retry_of="a"), ends(9, "b", "succeeded")],
            "succeeded",
            "Completed",
        ),
    ],
)
def test_the_result_of_an_application(commands, result, shown):
    job = the_job(runs(1, "a"), *commands, tick(100))
    assert (job.result, shown_outcome(job)) == (result, shown)


@pytest.mark.parametrize("rest", [[], [tick(100)], [{"at": 40, "op": "remove_app", "app": "j"}]])
def test_a_job_that_never_started_has_its_wait_and_result(rest):
    job = the_job(ask(0, "j", "a", 1, held_s=90), ends(40, "a", "cancelled"), *rest)
    assert (job.started, job.wait_s, job.held_s, job.result) == (None, 40, 40, "cancelled")


def test_a_job_is_held_until_one_of_its_asks_is_eligible():
    job = the_job(ask(0, "j", "a", 1, held_s=50), ask(10, "j", "b", 1, held_s=5), runs(30, "b"))
    assert (job.wait_s, job.held_s) == (30, 15)


def test_a_failed_job_is_not_found_as_completed():
    scope = find_scope(
        store_of(*CLUSTER, submit(0, "j"), runs(1, "a"), ends(9, "a", "failed"), tick(100))
    )
    found = {
        o: len(list(job_answers(scope, JobFilter(outcomes=[o])))) for o in ("Failed", "Completed")
    }
    assert found == {"Failed": 1, "Completed": 0}


def test_jobs_of_an_observed_log(db):
    etl, web = documents("jobs", "--db", db)
    assert (etl["result"], etl["wait_s"], etl["held_s"], etl["preempted"]) == (
        "preempted",
        60,
        5,
        1,
    )
    assert etl["provenance"] == {"history": "observed", "source": "kubernetes", "gaps": []}
    assert (web["result"], web["provenance"]["gaps"]) == ("succeeded", [GAP])


@pytest.mark.parametrize(
    ("period", "gaps"),
    [
        ([], [GAP]),
        (["--to", "1970-01-01T00:03"], []),
        (["--from=-2m"], [GAP]),
        (["--from=-1m"], []),
    ],
)
def test_usage_names_the_gaps_that_touch_its_period(db, period, gaps):
    assert documents("usage", "--db", db, *period)[0]["gaps"] == gaps


def test_an_observed_preemption_is_lost_work(db):
    assert documents("usage", "--db", db)[0]["preempted"]["rows"] == {"ana": {"vcore": 4000 * 90}}


def test_text_and_page_say_what_the_log_is(db, tmp_path):
    page = tmp_path / "report.html"
    texts = [output(*call, "--db", db) for call in (["usage"], ["jobs"], ["report", "-o", page])]
    for text in (*texts, page.read_text()):
        assert "observes another scheduler (kubernetes)" in text
        assert "missing (1970-01-01T00:03:20Z to 1970-01-01T00:05:00Z)" in text


def test_an_observed_log_ends_at_its_last_event_though_a_server_leads(db):
    with patch.object(EventStore, "is_led", return_value=True):
        (usage,) = documents("usage", "--db", db)
    assert (usage["to"], usage["ending"]) == ("1970-01-01T00:06:40Z", "log_end")
