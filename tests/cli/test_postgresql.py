"""Every command does on PostgreSQL what it does on SQLite."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from hoofprint import cli
from tests.postgres import PASSWORD
from tests.running import documents, output, run

TRACE = Path(__file__).parents[1] / "traces/samples/small.swf"
CONFIG = "partitions: [{name: default, queues: [{name: root, submitacl: '*'}]}]"

ON_THE_DEMO = [
    "apply commands.jsonl",
    "audit --redecide",
    "backup copy.db",
    "bill --month 2026-03",
    "checkpoint",
    "config check queues.yaml",
    "config history",
    "config set queues.yaml",
    "config show --at 1",
    "debug",
    "diff 2026-03-02T10:00 2026-03-02T10:20",
    "explain train-3",
    "export",
    "jobs",
    "log --user dara",
    "rebuild",
    "report",
    "state --at 2026-03-02T09:35",
    "story train",
    "usage --by user",
    "whatif --config queues.yaml",
    "when 'cluster waiting > 0'",
]
ON_AN_EMPTY_LOG = [
    "demo",
    "import demo.jsonl",
    *(f"{verb} {shlex.quote(str(TRACE))}" for verb in ("simulate", "record")),
]
TRIED_IN_THEIR_OWN_TESTS = {"archive", "keygen", "prove", "serve", "verify", "view"}


def test_no_command_is_left_out():
    tried = {line.split()[0] for line in ON_THE_DEMO + ON_AN_EMPTY_LOG}
    assert tried | TRIED_IN_THEIR_OWN_TESTS == set(cli.hoofprint.commands)


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "queues.yaml").write_text(CONFIG)
    (folder / "commands.jsonl").write_text('{"op": "tick", "at": "2026-03-03T00:00Z"}')
    output("demo", "--db", folder / "demo.db")
    output("export", folder / "demo.jsonl", "--db", folder / "demo.db")
    return folder


@pytest.mark.parametrize("line", ON_THE_DEMO + ON_AN_EMPTY_LOG, ids=lambda line: line[:14])
def test_a_command_gives_the_same_on_both(line, inputs, postgres_url, tmp_path, monkeypatch):
    def outcome(db, folder):
        monkeypatch.chdir(shutil.copytree(inputs, tmp_path / folder))
        if line in ON_THE_DEMO:
            output("import", "demo.jsonl", "--db", db)
        result = run(*shlex.split(line), "--db", db, input="back\nstate\n")
        assert result.exit_code == 0, result.output
        assert PASSWORD not in result.output
        printed = result.stdout.replace(db.replace(f":{PASSWORD}", ""), "DB")
        if line.startswith("config set"):
            printed = re.sub(r"\S+Z", "NOW", printed)
        return printed.split(), [event["type"] for event in documents("log", "--db", db)]

    assert outcome(postgres_url, "postgresql") == outcome("log.db", "sqlite")
