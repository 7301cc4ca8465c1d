"""Compressed exports, and the typed results of the audit's and the archive's commands."""

import gzip
import json
from pathlib import Path

import msgspec
import pytest

from hoofprint.archive.results import BackedUp, Exported, Imported, ProjectionCompared, Rebuilt
from hoofprint.audit.checkpoints import TakenCheckpoint
from hoofprint.audit.verdicts import Audit
from hoofprint.output.documents import to_json
from tests.audit.forging import all_rows, write_log
from tests.running import output, run


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_log("log.db")


def test_an_export_named_gz_is_compressed_and_imports_from_a_file_or_a_pipe(db):
    output("export", "out.jsonl.GZ", "--db", db)
    packed = Path("out.jsonl.GZ").read_bytes()
    assert gzip.decompress(packed).decode() == output("export", "--db", db)
    output("import", "out.jsonl.GZ", "--db", "file.db")
    output("import", "-", "--db", "pipe.db", input=packed)
    assert all_rows("file.db") == all_rows("pipe.db") == all_rows(db)


def test_plain_text_under_a_gz_name_still_imports(db):
    Path("old.jsonl.gz").write_text(output("export", "--db", db))
    output("import", "old.jsonl.gz", "--db", "copy.db")
    assert all_rows("copy.db") == all_rows(db)


@pytest.mark.parametrize("end", [b"", bytes(8)], ids=["cut", "wrong checksum"])
def test_a_damaged_compressed_export_makes_no_log(db, end):
    packed = gzip.compress(output("export", "--db", db).encode())
    result = run("import", "-", "--db", "copy.db", input=packed[:-8] + end)
    assert result.exit_code == 2 and "damaged or cut short" in result.stderr
    assert not Path("copy.db").exists()


def test_each_result_is_decoded_from_its_json_without_loss(db):
    for kind, *arguments in [
        (Audit, "audit"),
        (Audit, "audit", "--redecide"),
        (TakenCheckpoint, "checkpoint"),
        (Rebuilt, "rebuild"),
        (ProjectionCompared, "rebuild", "--projection", "nodes"),
        (Exported, "export", "out.jsonl"),
        (Imported, "import", "out.jsonl"),
        (BackedUp, "backup", "copy.db"),
    ]:
        printed = output(*arguments, "--json", "--db", db)
        assert json.loads(to_json(msgspec.json.decode(printed, type=kind))) == json.loads(printed)
