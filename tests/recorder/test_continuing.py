import random
from unittest.mock import patch

from hoofprint.engine import engine
from hoofprint.eventstore import EventStore, StoreError
from tests.running import run


def history(seed):
    """(id, submit, start, end, cpus, nodes). Few distinct times, so that many things coincide."""
    dice = random.Random(seed)
    for number in range(40):
        submit = dice.randrange(30) * 10
        start = submit + dice.choice([0, 0, 10, 70, 150])
        end = start + dice.choice([0, 10, 40, 200])
        nodes = dice.choice(["n1", "n2", "n[1-3]"])
        yield number, submit, None if dice.random() < 0.2 else start, end, dice.randint(1, 7), nodes


def export(row, jobs, since, now):
    """What sacct prints at `now` for the jobs that were alive after `since`."""
    for number, submit, start, end, cpus, nodes in jobs:
        size = {"cpus": cpus, "nodes": nodes}
        if submit > now or end < since:
            continue
        if end <= now:
            yield row(
                number, "CANCELLED" if start is None else "FAILED", submit, start, end, **size
            )
        elif start is not None and start <= now:
            yield row(number, "RUNNING", submit, start, ran=now - start, **size)
        else:
            yield row(number, "PENDING", submit, **size)


def arithmetic(jobs):
    return sorted(
        (str(number), submit, start, end, 0 if start is None else end - start)
        for number, submit, start, end, *_ in jobs
    )


def test_nightly_exports_that_overlap_make_one_history(log, other_log, row):
    jobs = list(history(0))
    nights = [list(export(row, jobs, now - 150, now)) for now in (100, 205, 300, 450, 600, 750)]
    for rows in filter(None, nights):
        done = log.record(*rows)
        assert (done["late"], done["unlisted"], done["rejected"]) == ([], [], [])
    assert log.record(*nights[1])["events"] == 0
    assert log.jobs() == arithmetic(jobs)
    used = sum(cpus * (end - start) for _, _, start, end, cpus, _ in jobs if start is not None)
    assert log.core_seconds() == {"ana": used}
    log.audit()
    other_log.record(*(line for rows in nights for line in rows))
    assert other_log.jobs() == arithmetic(jobs)


def test_parts_give_what_one_recording_gives(log, other_log, row):
    rows = [*export(row, history(7), 0, 999), row(99, "COMPLETED", 5, 15, 400, ran=150, eligible=5)]
    for until in (10, 100, 100, 50, 215, None):
        assert log.record(*rows, until=until)["late"] == []
    other_log.record(*rows)
    assert log.jobs() == other_log.jobs()
    assert log.core_seconds() == other_log.core_seconds()
    again = log.record(*rows)
    assert (again["events"], again["known"]) == (0, 41)


def test_an_interrupted_recording_is_finished_by_running_it_again(log, row):
    jobs, append, commits = list(history(3)), EventStore.append, []

    def fail_third(*arguments):
        commits.append(1)
        if len(commits) == 3:
            raise StoreError("the disk is full", "log")
        return append(*arguments)

    rows = list(export(row, jobs, 0, 999))
    with (
        patch.object(engine, "_EVENTS_PER_COMMIT", 100),
        patch.object(EventStore, "append", fail_third),
    ):
        assert run("record", log.write(*rows), "--db", log.db).exit_code == 2
    done = log.record(*rows)
    assert 0 < done["jobs"] < 40
    assert log.jobs() == arithmetic(jobs)


def test_rows_before_the_logs_end_are_named(log, row):
    first = row(1, "COMPLETED", 0, 0, 100)
    log.record(first)
    rows = first, row(2, "COMPLETED", 10, 20, 30), row(3, "COMPLETED", 50, 60, 130)
    said = run("record", log.write(*rows), "--db", log.db)
    assert "ended before the log's end (1): 2 (line 3)" in said.stderr
    assert "waits or use are off (1): 3 (line 4)" in said.stderr
    assert log.jobs() == [("1", 0, 0, 100, 100), ("3", 100, 100, 130, 30)]
    again = log.record(*rows)
    assert (again["events"], again["skipped_reasons"]) == (0, {"before the log's end": 1})
    assert [late["job"] for late in again["late"]] == ["2"]


def test_an_end_that_the_log_has_passed_is_named(log, row):
    log.record(row(1, "RUNNING", 0, 0, ran=100))
    (late,) = log.record(row(1, "NODE_FAIL", 0, 0, 80))["late"]
    assert (late["job"], late["recorded"]) == ("1", True)
    assert (log.jobs(), log.results()) == ([("1", 0, 0, 100, 100)], {"1": "node_lost"})


def test_a_requeued_job_has_a_run_for_each_row(log, row):
    log.record(row(1, "RUNNING", 0, 0, ran=100))
    done = log.record(row(1, "PREEMPTED", 0, 0, 150), row(1, "COMPLETED", 150, 170, 200))
    assert done["superseded"] == []
    assert log.jobs() == [("1", 0, 0, 150, 150), ("1", 150, 170, 200, 30)]


def test_a_run_that_sacct_hides_ends_when_its_id_comes_again(log, row):
    log.record(row(1, "RUNNING", 0, 0, ran=100), row(2, "PENDING", 5))
    done = log.record(row(1, "COMPLETED", 150, 170, 200))
    assert (done["superseded"], done["unlisted"], done["waiting"]) == (["1"], ["2"], 1)
    assert log.jobs()[:2] == [("1", 0, 0, 150, 150), ("1", 150, 170, 200, 30)]


def test_suspension_over_several_nights_is_not_use(log, row):
    for state, end, ran, now in [
        ("SUSPENDED", None, 40, 100),
        ("RUNNING", 0, 90, 200),
        ("COMPLETED", 300, 120, 300),
    ]:
        clock = row(now, "COMPLETED", now, now, now)
        rows = row(1, state, 0, 0, end or None, ran=ran), clock
        log.record(*rows)
        assert log.record(*rows)["events"] == 0
    assert log.jobs()[0] == ("1", 0, 0, 300, 120)


def test_waiting_array_tasks_are_known_when_they_start(log, row):
    assert log.record(row("7_[1-3%1]", "PENDING", 0), row(8, "FAILED", 9, 9, 9))["waiting"] == 3
    done = log.record(row("7_1", "COMPLETED", 0, 20, 30), row("7_[2-3]", "CANCELLED", 0, None, 40))
    assert (done["jobs"], done["continued"], done["late"], done["waiting"]) == (0, 3, [], 0)


def test_a_hold_that_ends_after_the_export_is_recorded_later(log, row):
    log.record(row(1, "PENDING", 0, eligible=None), row(2, "FAILED", 9, 9, 10))
    rows = (row(1, "COMPLETED", 0, 70, 80, eligible=60),)
    log.record(*rows, until=20)
    assert log.record(*rows, until=20)["events"] == 0
    log.record(*rows)
    assert [job["held_s"] for job in log.ask("jobs", "--app", "1")] == [60]
    assert log.jobs()[0] == ("1", 0, 70, 80, 10)
