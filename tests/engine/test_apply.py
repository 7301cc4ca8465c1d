import json

import pytest

from hoofprint.files import command_file
from hoofprint.output.options import account
from tests.eventful import COMMANDS, node
from tests.running import apply, documents, run

LINES = [json.dumps(command) for command in COMMANDS[:6]]
CLEAN = "\n".join(LINES) + "\n"


@pytest.fixture
def db(tmp_path):
    return tmp_path / "log.db"


def apply_file(db, content, *options):
    path = db.with_suffix(".jsonl")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return run("apply", path, "--db", db, *options)


@pytest.fixture(scope="module")
def clean_log(tmp_path_factory):
    db = tmp_path_factory.mktemp("apply") / "clean.db"
    assert run("apply", "-", "--db", db, input=CLEAN).exit_code == 0
    return documents("log", "--db", db)


@pytest.mark.parametrize(
    "content",
    [CLEAN, CLEAN.strip(), "\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", " \n\n\t")],
    ids=["clean", "no last newline", "Windows", "blanks"],
)
def test_a_file_however_saved_equals_standard_input(db, clean_log, content):
    assert apply_file(db, content).exit_code == 0
    assert documents("log", "--db", db) == clean_log


def test_commands_past_what_memory_holds_come_from_disk(db, clean_log, monkeypatch):
    monkeypatch.setattr(command_file, "_BYTES_IN_MEMORY", len(LINES[0]) + len(LINES[1]))
    assert apply_file(db, CLEAN).exit_code == 0
    assert documents("log", "--db", db) == clean_log


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"op": "tick"', "at column 13"),
        (b'{"at": 1}', "no `op`"),
        (b'{"op": "tock"}', "'tick'"),
        (b'{"op": "tick", "colour": 1}', "colour: this command has no such field"),
        (b'{"op": "remove_node"}', "node: Field required"),
        (b'{"op": "tick", "at": "01/02/2026"}', "neither seconds since 1970 nor a time"),
        (b'{"op": "add_node", "node": "n", "resources": {"vcore": "1,5"}}', "not a quantity"),
        (b'{"op": "tick", "id": "\\u0000"}', "NUL"),
        (b'{"op": "tick", "id": "caf\xe9"}', "not UTF-8"),
        (b'{"op": "tick"}\r{"op": "tick"}', "CR alone"),
        (b'{"op": "tick"},', "remove the comma"),
        (b"{'op': 'tick'}", "straight double quotes"),
        ("{\u201cop\u201d: \u201ctick\u201d}".encode(), "straight double quotes"),
        (b'[{"op": "tick"}]', "not an array"),
        (b"{", "indented object"),
        (b"# nodes", "no comments"),
        (b"```json", "Markdown fence"),
        ('{"op": "tick"}'.encode("utf-16"), "UTF-16"),
        (b'{"op": "tick", "id": ' + b"[" * 999, "recursion limit"),
    ],
)
def test_a_malformed_line_refuses_the_whole_file(db, line, cause):
    result = apply_file(db, CLEAN.encode() + b"\n" + line + b"\n" + CLEAN.encode())
    assert (result.exit_code, db.exists()) == (2, False)
    assert "log.jsonl:8: " in result.stderr
    assert cause in result.stderr


def test_a_malformed_file_leaves_a_log_as_it_was(db, clean_log):
    apply_file(db, CLEAN)
    assert apply_file(db, '{"op": "tick"}\noops').exit_code == 2
    assert documents("log", "--db", db) == clean_log


@pytest.mark.parametrize(("extra", "code"), [(0, 0), (1, 2)])
def test_the_longest_line(db, extra, code):
    line = '{"op": "tick"}'.ljust(command_file.MAX_LINE_BYTES - 1 + extra) + "\n"
    result = apply_file(db, line)
    assert result.exit_code == code
    assert (":1: the line is longer than 16 MiB" in result.stderr) == bool(extra)


def test_rejections_name_their_lines_and_the_rest_is_applied(db):
    late, early = json.dumps(node(20, "n2", 1)), json.dumps(node(5, "n3", 1))
    result = apply_file(db, f"{CLEAN}\n{early}\n{late}")
    assert result.exit_code == 3
    assert "log.jsonl:8: rejected: time cannot go back" in result.stderr
    assert list(documents("state", "--db", db)[0]["nodes"]) == ["n1", "n2"]


def test_an_id_is_applied_once_and_keeps_its_outcome(db):
    commands = [COMMANDS[0] | {"id": "a"}, node(1, "n", 1, id="b"), node(1, "n", 1, id="c")]
    text = "\n".join(map(json.dumps, [*commands, commands[1]]))
    results = [apply_file(db, text, "--json") for _ in range(2)]
    assert [result.exit_code for result in results] == [3, 3]
    rejected = [{"line": 3, "seq": 3, "reason": "node n exists already"}]
    assert [json.loads(result.stdout) for result in results] == [
        {
            "commands": 4,
            "repeated": 1,
            "events": 3,
            "seq": 3,
            "rejected": rejected,
            "conflicts": [],
        },
        {
            "commands": 4,
            "repeated": 4,
            "events": 0,
            "seq": 3,
            "rejected": rejected,
            "conflicts": [],
        },
    ]


def test_the_actor_is_the_account_unless_given(db):
    apply(db, {"op": "tick"}, {"op": "tick", "actor": "olga"})
    assert [event["actor"] for event in documents("log", "--db", db)] == [account(), "olga"]


def test_the_environment_names_the_log(db):
    assert run("apply", "-", input=CLEAN, env={"HOOFPRINT_DB": str(db)}).exit_code == 0
    assert db.exists()
