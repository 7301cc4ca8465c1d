import csv
import os
import pwd

import msgspec
import pytest

from hoofprint.accounting.answers import JobAnswer, UsageAnswer
from hoofprint.accounting.render.jobs import print_jobs_table
from hoofprint.accounting.render.usage import print_usage_table
from hoofprint.output.text import plain
from tests.accounting.accounted import (
    CLUSTER,
    CONFIG,
    PREEMPTION,
    ask,
    confirm,
    log_of,
    release,
    submit,
    tick,
)
from tests.running import documents, output, run

EVICTED = (
    *CLUSTER,
    submit(0, "fixed"),
    ask(0, "fixed", "keeps", 4, allow_preempt_self=False, required_node="n1"),
    submit(0, "hog"),
    ask(0, "hog", "loses", 4),
    submit(20, "web", "bo", "root.prod"),
    ask(20, "web", "urgent", 4),
    confirm(35),
)


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return log_of(tmp_path_factory.mktemp("answers"), *PREEMPTION, tick("100.000001"))


def test_the_text_can_be_printed_from_the_json_alone(db, capsys):
    print_usage_table(msgspec.json.decode(output("usage", "--json", "--db", db), type=UsageAnswer))
    lines = output("jobs", "--sort", "submitted", "--json", "--db", db).splitlines()
    print_jobs_table([msgspec.json.decode(line, type=JobAnswer) for line in lines])
    assert capsys.readouterr().out == output("usage", "--db", db) + output("jobs", "--db", db)


def test_a_job_that_never_ran_after_a_preemption_is_shown_as_preempted(tmp_path):
    db = log_of(tmp_path, *EVICTED, release(40, "web"), tick(100))
    hog, web = output("jobs", "--db", db).splitlines()[2:4]
    assert "Preempted" in hog and "Completed" in web
    (job,) = documents("jobs", "--outcome", "preempted", "--db", db)
    assert (job["app"], job["outcome"], job["ended_by_preemption"]) == ("hog", "Completed", True)
    rows = csv.DictReader(output("jobs", "--csv", "--db", db).splitlines())
    assert [row["ended_by_preemption"] for row in rows] == ["1", "0", "0"]


@pytest.mark.parametrize(
    "history",
    [(*EVICTED, release(36, "web"), ask(36, "hog", "again", 1)), PREEMPTION],
    ids=["runs again", "runs on"],
)
def test_a_job_that_ran_after_a_preemption_completes(tmp_path, history):
    db = log_of(tmp_path, *history, release(101, "hog"), tick(200))
    (job,) = documents("jobs", "--app", "hog", "--db", db)
    assert (job["outcome"], job["preempted"], job["ended_by_preemption"]) == ("Completed", 1, False)


@pytest.mark.parametrize(
    ("words", "option"),
    [
        ("usage --by queue --by=user", "--by"),
        ("log --app hog --app web", "--app"),
        ("config show --at 1 --at 2", "--at"),
        ("report -o a --output b", "--output"),
    ],
)
def test_an_option_that_takes_one_value_cannot_be_given_twice(db, words, option):
    result = run(*words.split(), "--db", db)
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"{option} takes one value, but was given 2 times" in result.stderr


@pytest.mark.parametrize(
    "words", ["usage --from 2002 --to 2003", "state --at 1 --at 2002", "diff 1 2002"]
)
def test_a_bare_year_is_pointed_out(db, words):
    note = "2002 is read as an event's number. For the year, write 2002-01-01."
    assert note in run(*words.split(), "--db", db).stderr


def test_the_actor_is_the_account_of_the_process(tmp_path):
    names = {"USER": "frank", "LOGNAME": "frank"}
    (done,) = documents("config", "set", "-", "--db", tmp_path / "db", input=CONFIG, env=names)
    assert done["actor"] == pwd.getpwuid(os.getuid()).pw_name


def test_only_control_and_direction_characters_are_escaped():
    typed = "\U0001f469\u200d\U0001f4bb a\u3000b\xa0c\u200c"
    assert plain(typed) == typed
    assert plain("\x1b\x9b\n\u202e\u2066\u200f\u2028") == r"\x1b\x9b\n\u202e\u2066\u200f\u2028"
