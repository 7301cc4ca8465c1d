import csv
import io
import json
from decimal import Decimal

import pytest

from tests.accounting.accounted import (
    CLUSTER,
    GANG,
    PREEMPTION,
    TWO_PARTITIONS,
    ask,
    configure,
    log_of,
    release,
    submit,
    tick,
)
from tests.running import documents, output, run


def words(text):
    return [line.split() for line in text.splitlines()]


def cells(*args):
    return list(csv.reader(io.StringIO(output(*args, "--csv"))))


def test_usage_as_json_csv_and_a_table(tmp_path):
    db = log_of(tmp_path, *PREEMPTION)
    assert documents("usage", "--db", db) == [
        {
            "by": "user",
            "partition": "default",
            "from": "1970-01-01T00:00:00Z",
            "to": "1970-01-01T00:01:40Z",
            "rows": {"ana": {"vcore": 540_000}, "bo": {"vcore": 100_000}},
            "total": {"vcore": 640_000},
            "preempted": {"rows": {"ana": {"vcore": 140_000}}, "total": {"vcore": 140_000}},
            "placeholder": {"rows": {}, "total": {}},
            "ending": "log_end",
            "gaps": [],
            "provenance": {"history": "decided", "source": None, "gaps": []},
        }
    ]
    assert cells("usage", "--by", "queue", "--db", db) == [
        ["queue", "type", "real", "preempted", "placeholder"],
        ["root.batch", "vcore", "540000", "140000", "0"],
        ["root.prod", "vcore", "100000", "0", "0"],
    ]
    assert words(output("usage", "--db", db))[1:5] == [
        ["USER", "CORE-SECONDS", "SHARE"],
        ["ana", "540.00", "84.4%"],
        ["bo", "100.00", "15.6%"],
        ["TOTAL", "640.00", "100.0%"],
    ]


def test_a_period_with_only_placeholders_has_no_real_use(tmp_path):
    text = output("usage", "--to", "1970-01-01T00:00:05", "--db", log_of(tmp_path, *GANG))
    real, apart = text.split("held by placeholders")
    assert "none" in real
    assert ["ana", "20.00", "100.0%"] in words(apart)


def test_figures_stay_exact_below_a_second_and_beyond_a_float(tmp_path):
    memory = 60 * 2**30 + 1
    db = log_of(
        tmp_path,
        *CLUSTER,
        submit(0, "job"),
        ask(0.25, "job", "a", 1) | {"resources": {"vcore": "1m", "memory": memory}},
        release("1971-01-01T00:00:00.250001Z", "job"),
    )
    seconds = Decimal("31536000.000001")
    expected = {"memory": memory * seconds, "vcore": seconds}
    usage, job = (
        json.loads(output(command, "--json", "--db", db), parse_float=Decimal)
        for command in ("usage", "jobs")
    )
    assert usage["total"] == job["usage"] == expected
    assert (job["wait_s"], job["run_s"]) == (Decimal("0.25"), seconds)
    assert cells("usage", "--db", db)[1][2] == str(expected["memory"])


def test_jobs_as_csv_and_a_table(tmp_path):
    db = log_of(tmp_path, *PREEMPTION)
    header, web = cells("jobs", "--sort", "wait", "--limit", 1, "--db", db)
    assert dict(zip(header, web, strict=True)) | {"seq": None} == {
        **{"app": "web", "seq": None, "user": "bo", "group": "bo", "queue": "root.prod"},
        **{"outcome": "Completed", "submitted": "1970-01-01T00:00:20Z"},
        **{"started": "1970-01-01T00:00:35Z", "ended": "1970-01-01T00:01:00Z"},
        **{"wait_s": "15", "run_s": "25", "allocations": "1", "preempted": "0"},
        **{
            "peak_vcore": "4000",
            "usage_vcore": "100000",
            "ended_by_preemption": "0",
            "result": "",
            "held_s": "0",
        },
    }
    table = output("jobs", "--db", db)
    assert "SUBMITTED (UTC)" in table
    assert " ".join(words(table)[1]) == (
        "hog ana root.batch 1970-01-01 00:00:00 0s 1m40s Running 1 vcore=8"
    )


@pytest.mark.parametrize("command", [("usage", "--by", "app"), ("jobs",)])
def test_names_stay_text(tmp_path, command):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)"]
    names = [*formulas, 'a,"b"', "[bold]x[/bold]", "\x1b[2Jclear", "two\r\n=lines"]
    work = [
        step for name in names for step in (submit(0, name), ask(0, name, name, 1) | {"node": "n1"})
    ]
    db = log_of(tmp_path, *CLUSTER, *work, tick(10))
    shown = {'a,"b"', "[bold]x[/bold]", r"\x1b[2Jclear", r"two\r\n=lines"}
    in_csv = {row[0] for row in cells(*command, "--db", db)[1:]}
    assert in_csv == shown | {f"'{formula}" for formula in formulas}
    assert {line[0] for line in words(output(*command, "--db", db))} >= shown | set(formulas)
    assert [job["app"] for job in documents("jobs", "--db", db)] == names
    assert len(documents("jobs", "--app", names[-2], "--db", db)) == 1


@pytest.mark.parametrize("command", ["usage", "jobs"])
def test_other_partitions_are_mentioned_apart_from_the_output(tmp_path, command):
    db = log_of(tmp_path, configure(0, TWO_PARTITIONS))
    assert "--partition shows east" in run(command, "--json", "--db", db).stderr
    assert run(command, "--partition", "east", "--db", db).stderr == ""


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (("usage", "--json", "--csv"), "not both"),
        (("usage", "--from", 9, "--to", 2), "after its end"),
        (("usage", "--from", "yesterday"), "is not an event's number"),
        (("usage", "--partition", "defualt"), "did you mean default?"),
        (("jobs", "--csv", "--user", "anna"), "did you mean ana?"),
    ],
)
def test_mistakes_are_refused_before_any_output(tmp_path, args, message):
    result = run(*args, "--db", log_of(tmp_path, *PREEMPTION))
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
