import json
import os
import pty
import select
import subprocess
import sys
import time

import pytest

from hoofprint.debugger import breakpoints
from hoofprint.debugger.verbs import COMMANDS
from tests.accounting.accounted import TWO_PARTITIONS
from tests.running import apply, documents, output, run
from tests.sending import app, ask, at, configure, node, release

HISTORY = [
    *at(0, configure(), node("n1", 4), app("job"), ask("job", "first", 4)),  # events 1 to 8
    *at(10, ask("job", "second", 2)),  # 9
    *at(30, release("job", "first")),  # 10 to 12
    *at(50, ask("job", "third\x1b[2J", 4)),  # 13
    *at(100),  # 14
]
WAITS = "queue root.a pending cores > 1"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    path = tmp_path_factory.mktemp("debugging") / "log.db"
    apply(path, *HISTORY)
    return path


def test_explain(db):
    (found,) = documents("explain", "second", "--at", 9, "--db", db)
    assert (found["state"], found["reasons"][0]["code"]) == ("pending", "cluster_full")
    text = output("explain", "job", "--db", db)
    assert "1 ask waiting: third\\x1b[2J" in text
    assert "\x1b" not in text
    mistyped = run("explain", "secnod", "--db", db)
    assert (mistyped.exit_code, "did you mean second" in mistyped.stderr) == (2, True)


def test_a_fraction_of_a_second_is_a_number_in_json(tmp_path):
    db = tmp_path / "log.db"
    apply(db, *at(0, configure(), app("job"), ask("job", "late", 4)), *at(2.5, node("n1", 4)))
    (found,) = documents("explain", "late", "--db", db)
    assert found["placed"]["wait_s"] == 2.5
    (found,) = documents("when", WAITS, "--db", db)
    assert (found["periods"][0]["duration_s"], found["total_s"]) == (2.5, 2.5)


@pytest.mark.parametrize(
    ("options", "periods"),
    [
        ([], [(9, 12, 20), (13, None, 50)]),
        (["--from", "1970-01-01T00:00:20", "--to", "-45s"], [(None, 12, 10), (13, None, 5)]),
        (["--from", 9, "--to", 11], [(9, None, 20)]),
        (["--from", 6, "--to", 8], []),  # `first` is pending only inside this batch
        (["--from", 11], [(13, None, 50)]),
    ],
)
def test_when(db, options, periods):
    (found,) = documents("when", WAITS, *options, "--db", db)
    seen = [
        (
            *(period[edge] and period[edge]["seq"] for edge in ("began", "ended")),
            period["duration_s"],
        )
        for period in found["periods"]
    ]
    assert (seen, found["total_s"]) == (periods, sum(period[-1] for period in periods))


def test_when_in_words(db):
    text = output("when", *WAITS.replace(">", "above").split(), "--db", db)
    assert "began with event 9: ask second of job wants vcore=2" in text
    assert "2 periods, 1m10s in all, 70.0% of" in text
    assert "never held" in output("when", "cluster nodes > 1", "--db", db)
    mistyped = run("when", "node n2 available cores < 1", "--db", db, "--json")
    assert (mistyped.exit_code, mistyped.stdout) == (2, "")


def debug(db, *lines):
    return documents("debug", "--db", db, input="\n".join(lines))[1:]


def test_moves(db):
    moves = {
        "back": 13, "b 3": 10, "next": 12, "prev 2": 8, "step 25s": 9, "s 5s": 12, "back 1h": 0,
        "prev": 0, "step 10s": 9, "goto 0:00:50": 13, "goto -80s": 9, "goto 5": 5, "next 99": 14,
        "step": 14, "GOTO start": 0, "goto end": 14,
    }  # fmt: skip
    assert [answer["seq"] for answer in debug(db, *moves)] == list(moves.values())


def test_breakpoints_and_watches(db):
    setup = f"break {WAITS}", "break event allocation_released", "watch user ana usage cores"
    answers = debug(db, *setup, *["reverse"] * 4, "c", "delete 2", "continue")
    stops = [(a["seq"], a["breakpoints"], a["watches"][0]["value"]) for a in answers[3:8]]
    assert stops == [(13, [1], 2000), (11, [2], 0), (9, [1], 4000), (0, [], 0), (9, [1], 4000)]
    assert answers[-1]["seq"] == 13


def test_questions_are_answered_at_the_cursor(db):
    questions = {
        "state": ("state", "--at", 9),
        "explain second": ("explain", "second", "--at", 9),
        "story ask second": ("story", "second", "--to", 9),
        "diff 4": ("diff", 4, 9),
        "diff": ("diff", 14, 9),
        f"when {WAITS}": ("when", WAITS),
        "log 1 ask first": ("log", "--ask", "first", "--to", 9, "-n", 1),
    }
    expected = [documents(*command, "--db", db)[0] for command in questions.values()]
    assert debug(db, "goto 9", *questions)[1:] == expected


def test_a_script_reads_as_a_session(db):
    script = "\ufeffwatch cluster waiting\r\n\r\n# earlier\rprev 2\r\nquit\r\nstep\r\n"
    lines = output("debug", "--db", db, input=script).splitlines()
    assert lines[-4:] == [
        "(#14) prev 2",
        "#12  1970-01-01 00:00:30 UTC  ask second of job got vcore=2 on n1",
        "  watch 1: cluster waiting: 0  (was 1)",
        "(#12) quit",
    ]


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_no_mistake_ends_the_session(db, options):
    arguments = [
        "",
        "'",
        "-1",
        "9" * 5000,
        "\u0663",
        "a b c d",
        "25:00",
        "event",
        "app",
        "\0",
        "--all",
    ]
    lines = [f"{name} {text}" for name in COMMANDS if name != "quit" for text in arguments]
    script = "\n".join([*lines, "stpe", "st", "x" * 30_000, "goto 3"]).encode() + b"\n\xff\nwhere"
    result = run("debug", "--db", db, *options, input=script)
    assert result.exit_code == 0
    assert result.output.count("longer than 8,000") == 1
    assert "did you mean step" in result.output
    assert result.stdout.splitlines()[-1].startswith('{"seq": 3,' if options else "#3 ")


def test_an_interrupted_script_stops(db, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(breakpoints, "next_hits", interrupt)
    assert run("debug", "--db", db, input="continue\nwhere").exit_code == 130


def test_a_file_of_commands_is_debugged_in_memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "case.jsonl").write_text("\n".join(map(json.dumps, HISTORY)))
    assert documents("debug", "case.jsonl", input="print cluster waiting")[1]["value"] == 1
    assert os.listdir() == ["case.jsonl"]  # noqa: PTH208
    (tmp_path / "case.jsonl").write_text('{"op": "tick"}\n{"op": "tock"}')
    result = run("debug", "case.jsonl")
    assert (result.exit_code, "case.jsonl:2:" in result.stderr) == (2, True)


def test_in_a_terminal(db):
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    command = [sys.executable, "-m", "cli", "debug", "--db", db]
    ends = {"stdin": theirs, "stdout": theirs, "stderr": theirs}

    def type_and_see(keys, *expected):
        os.write(ours, keys.encode())
        seen, deadline = "", time.monotonic() + 120
        for text in expected:
            while text not in seen:
                assert time.monotonic() < deadline, seen
                if select.select([ours], [], [], 1)[0]:
                    seen += os.read(ours, 4096).decode(errors="replace")
            seen = seen.partition(text)[2]

    with subprocess.Popen(command, env=environment, **ends) as process:
        try:
            type_and_see("", "(#14)")
            type_and_see("wat\tqu\troot.a pend\tco\t\r", "queue root.a pending cores: 4", "(#14)")
            type_and_see("half a line\x03", "\n", "(#14)")
            type_and_see("back\r", "(#13)")
            type_and_see("\r", "(was 4)", "(#12)")
            os.write(ours, b"\x04")
            assert process.wait(120) == 0
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def test_the_state_of_a_partition_before_it_is_added_and_after_it_is_removed(tmp_path):
    db = tmp_path / "log.db"
    apply(
        db,
        *at(0, configure()),
        {"at": 10, "op": "configure", "config": TWO_PARTITIONS},
        *at(20, configure()),
    )
    shown = output("debug", "--db", db, "--partition", "east", input="state\ngoto 1\nstate\n")
    assert shown.count("there is no partition east.") == 2
