"""What holds for all the commands that read a log."""

import os
import subprocess
import sys

import pytest

from tests import eventful
from tests.checkout import CLI
from tests.eventful import app, ask
from tests.running import apply, documents, output, run

BETWEEN_EVENTS = "1970-01-01T00:00:45Z"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = eventful.write(tmp_path_factory.mktemp("consistency"))
    apply(
        path,
        app(300, "render", "di", "root.g", partition="gpu"),
        app(300, "日本語", "di", "root.team-web"),
        ask(300, "日本語", "語-1", 1),
        {"at": 310, "op": "tick"},
    )
    return path


@pytest.mark.parametrize("group", [[], ["config"]])
def test_no_line_of_help_is_cut_off(group):
    commands = output(*group, "--help").partition("Show this message and exit.")[2].strip()
    assert commands
    assert "..." not in commands


@pytest.mark.parametrize("command", ["state", "log", "jobs --csv"])
def test_a_name_that_the_locale_lacks_is_escaped(db, command):
    done = subprocess.run(
        [sys.executable, CLI, *command.split(), "--db", db],
        env=os.environ | {"PYTHONIOENCODING": "latin-1"},
        capture_output=True,
        check=True,
    )
    assert rb"\u65e5\u672c\u8a9e" in done.stdout


@pytest.mark.parametrize(
    "command",
    [
        *("state", "log", "story etl", "diff 1", "explain etl", "when cluster nodes above 0"),
        *("debug", "usage", "jobs"),
    ],
)
def test_a_mistyped_partition_gets_the_nearest(db, command):
    result = run(*command.split(), "--partition", "gpx", "--db", db)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "there is no partition gpx; did you mean gpu?" in result.stderr


@pytest.mark.parametrize(
    "command",
    ["when app render state is New", "jobs --app render", "log --app render --partition default"],
)
def test_a_name_from_another_partition_is_pointed_to(db, command):
    result = run(*command.split(), "--db", db)
    assert result.exit_code == 2
    assert "no application render in partition default; try --partition gpu" in result.stderr


def test_explain_names_the_partition_that_it_found(db):
    assert "in partition gpu" in output("explain", "render", "--db", db)


@pytest.mark.parametrize(
    "command", ["story g", "log --queue g", "jobs --queue g", "when queue g applications above 0"]
)
def test_a_queue_without_its_path_is_suggested(db, command):
    assert "did you mean root.g?" in run(*command.split(), "--db", db).stderr


def test_a_wait_counts_up_to_the_time_that_was_named(db):
    at = ("--at", BETWEEN_EVENTS, "--db", db)
    assert "it has waited 25s" in output("explain", "shop-1", *at)
    for shown in (output("state", "asks", *at), output("debug", *at, input="state asks")):
        assert f"at {BETWEEN_EVENTS}" in shown
        assert "shop-1 shop pending 25s" in " ".join(shown.split())


def test_the_debugger_gives_the_same_view_of_the_state(db):
    _, asked = documents("debug", "--db", db, input="state nodes")
    assert [asked] == documents("state", "nodes", "--db", db)


def test_before_the_first_event_there_is_no_date(db):
    assert "from the start of the log to event 1" in output("diff", 0, 1, "--db", db)
