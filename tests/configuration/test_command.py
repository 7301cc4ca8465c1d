import json
from textwrap import indent

import msgspec
import pytest

from hoofprint.configuration.answers import ConfigRevision
from hoofprint.configuration.checking import ConfigCheck, ConfigSet
from hoofprint.configuration.render.check import print_check
from hoofprint.configuration.render.revisions import print_history
from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from tests import eventful
from tests.domain.config.reading import SAMPLES
from tests.domain.config.test_samples import REASONS
from tests.running import apply, documents, output, run

GOOD = """\
partitions:
  - queues:
      - name: a
        resources: {max: {vcore: 4}}
"""
BAD = GOOD.replace("4", "1.5") + "      - name: b.c\n"
ODD = GOOD + "        properties: {colour: red}\n"


def helm(text):
    return f"password: hunter2\nyunikornDefaults:\n  queues.yaml: |\n{indent(text, '    ')}"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "log.db"


def set_(db, text, *options):
    return run("config", "set", "-", "--db", db, *options, input=text)


def test_valid_samples_pass_without_a_log(db):
    for path in (SAMPLES / "valid").iterdir():
        assert f"{path} is valid: " in output("config", "check", path, "--db", db)
    assert not db.exists()


@pytest.mark.parametrize("name", REASONS)
def test_an_invalid_sample_fails_for_its_reason(name):
    path, (line, reason) = SAMPLES / "invalid" / f"{name}.yaml", REASONS[name]
    result = run("config", "check", path)
    problem, verdict = result.stdout.splitlines()
    assert result.exit_code == 1
    assert problem.startswith(f"{path}:{line}: error: ")
    assert reason in problem
    assert verdict.endswith("is invalid: 1 problem.")


def test_all_problems_come_at_once_with_the_lines_of_the_wrapper():
    result = run("config", "check", "-", "--json", input=helm(BAD))
    document = json.loads(result.stdout)
    assert (result.exit_code, document["valid"]) == (1, False)
    assert [problem["line"] for problem in document["problems"]] == [7, 8]


def test_a_warning_does_not_fail():
    (document,) = documents("config", "check", "-", input=ODD)
    assert [warning["line"] for warning in document["warnings"]] == [5]
    assert document["queues"] == {"default": ["root", "root.a"]}
    assert ":5: warning: " in output("config", "check", "-", input=ODD)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GOOD.encode("utf-16"), "save as UTF-8"),
        (f"{GOOD}# caf\xe9".encode("latin-1"), "save as UTF-8"),
        (GOOD.encode() + b"#" * MAX_CONFIG_LENGTH, "longer than"),
    ],
    ids=["UTF-16", "Latin-1", "too long"],
)
def test_a_file_that_cannot_be_stored_names_the_cause(tmp_path, db, content, cause):
    path = tmp_path / "queues.yaml"
    path.write_bytes(content)
    checked, refused = run("config", "check", path), run("config", "set", path, "--db", db)
    assert (checked.exit_code, refused.exit_code, db.exists()) == (1, 2, False)
    assert cause in checked.stdout
    assert cause in refused.stderr


def test_a_missing_file_is_bad_usage(tmp_path):
    assert run("config", "check", tmp_path / "none.yaml").exit_code == 2


@pytest.mark.parametrize("saved", [GOOD, helm(GOOD), "\ufeff" + GOOD.replace("\n", "\r\n")])
def test_show_gives_back_the_bare_text(tmp_path, db, saved):
    path = tmp_path / "file.yaml"
    path.write_bytes(saved.encode())
    output("config", "set", path, "--db", db)
    assert run("config", "show", "--db", db).stdout_bytes == GOOD.encode()


def test_set_says_what_changed_and_show_goes_back(db):
    set_(db, GOOD)
    assert "~ root.a  max: vcore=4 -> vcore=8" in set_(db, GOOD.replace("4", "8")).stdout
    assert output("config", "show", "--db", db, "--at", 1) == GOOD
    (latest,) = documents("config", "show", "--db", db)
    assert latest["partitions"]["default"]["queues"]["root.a"]["max"] == {"vcore": 8000}
    assert "no configuration yet" in run("config", "show", "--db", db, "--at", 0).stderr


@pytest.mark.parametrize(
    ("file", "logged", "line"), [(BAD, BAD, 4), (helm(BAD), BAD, 7), ("partitions: [", None, 1)]
)
def test_a_rejected_file_changes_nothing_and_is_logged(db, file, logged, line):
    set_(db, GOOD)
    result = set_(db, file)
    assert result.exit_code == 3
    assert f":{line}: error: " in result.stderr
    assert output("config", "show", "--db", db) == GOOD
    _, attempt = documents("log", "--db", db)
    assert attempt["command"] == {"op": "configure", "config": logged or file}


@pytest.mark.parametrize("file", ["password: hunter2", helm(GOOD) + "oops: ["])
def test_nothing_but_a_queues_yaml_reaches_the_log(db, file):
    result = set_(db, file)
    assert (result.exit_code, db.exists()) == (2, False)
    assert "Nothing was written" in result.stderr


def test_a_valid_file_may_be_rejected_by_the_state(db):
    apply(db, *eventful.COMMANDS[:3])
    assert "partition gpu is left out" in set_(db, GOOD).stderr
    result = set_(db, GOOD, "--json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["valid"], document["accepted"]) == (3, True, False)


def test_history_tells_who_changed_what(db):
    larger = GOOD.replace("4", "8")
    texts = {"olga": GOOD, "mal": BAD, "sam": larger, "kim": larger}
    apply(db, *({"at": 60, "op": "configure", "config": t, "actor": a} for a, t in texts.items()))
    apply(db, {"at": 0, "op": "tick"})  # rejected, but no configuration
    history = documents("config", "history", "--db", db)
    assert [(entry["actor"], entry["accepted"]) for entry in history] == [
        *(("olga", True), ("mal", False), ("sam", True), ("kim", True))
    ]
    assert [line.split() for line in history[2]["diff"][-2:]] == [
        ["-", "resources:", "{max:", "{vcore:", "4}}"],
        ["+", "resources:", "{max:", "{vcore:", "8}}"],
    ]
    assert documents("config", "history", "--db", db, "--from", 3, "--to", 3) == [history[2]]
    text = output("config", "history", "--db", db)
    assert "REJECTED, tried by mal at 1970-01-01T00:01:00Z (event 2)\n! line 4: " in text
    assert text.endswith("(event 4)\nThe text is the same.\n")


def test_a_rejected_text_cannot_act_on_the_terminal(db):
    apply(db, {"op": "configure", "config": "partitions: \x1b]0;title\x07"})
    assert "+partitions: \\x1b]0;title\\x07" in output("config", "history", "--db", db)


def test_the_text_can_be_printed_from_the_json_alone(db, capsys):
    set_(db, GOOD)
    changed = output("config", "set", "-", "--json", "--db", db, input=GOOD.replace("4", "8"))
    assert msgspec.json.decode(changed, type=ConfigSet).queue_changes["root.a"].after == {
        "max": {"vcore": 8000}
    }
    set_(db, BAD)
    lines = output("config", "history", "--json", "--db", db).splitlines()
    print_history(msgspec.json.decode(line, type=ConfigRevision) for line in lines)
    checked = run("config", "check", "-", "--json", input=BAD).stdout
    print_check(msgspec.json.decode(checked, type=ConfigCheck))
    expected = (
        output("config", "history", "--db", db) + run("config", "check", "-", input=BAD).stdout
    )
    assert capsys.readouterr().out == expected


def test_the_reason_for_a_change_is_kept_even_if_it_is_rejected(tmp_path):
    db = tmp_path / "log.db"
    for text, reason in ((GOOD, "ticket 7\x1b[2J"), (BAD, "more for a"), (ODD, "")):
        run("config", "set", "-", "--reason", reason, "--db", db, input=text)
    history = documents("config", "history", "--db", db)
    assert [entry["stated_reason"] for entry in history] == ["ticket 7\x1b[2J", "more for a", None]
    assert "\nReason: ticket 7\\x1b[2J\n" in output("config", "history", "--db", db)
