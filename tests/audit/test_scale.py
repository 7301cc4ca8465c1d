"""Audits on several workers, and audits that resume."""

import json
import os
import shutil
import signal
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from subprocess import PIPE
from unittest.mock import Mock

import msgspec
import psutil
import pytest
from msgspec.structs import replace

from hoofprint.audit import auditing, consistency, receipts
from hoofprint.audit.verdicts import Audit
from hoofprint.audit.workers import Unfinished, Workers
from hoofprint.eventstore import open_store
from tests import observed
from tests.audit.forging import changing, forge, job, save_snapshot, unguard, write_log
from tests.audit.splitting import BOUNDARIES, Inline, audit_in_stretches, short_stretches
from tests.eventstore.logs import sql
from tests.running import apply, output, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    db = write_log(tmp_path_factory.mktemp("original") / "log.db")
    for seq in BOUNDARIES:
        save_snapshot(db, seq)
    return db


@pytest.fixture
def db(original, tmp_path):
    with short_stretches():
        yield shutil.copy(original, tmp_path / "log.db")


@pytest.fixture
def receipt(db, tmp_path):
    output("audit", "--db", db, "--redecide", "--save", path := tmp_path / "receipt.json")
    apply(db, *job(200, "four", "bo", 1))
    return path


def audited(db, *options):
    result = run("audit", "--db", db, "--redecide", "--json", *options)
    return json.loads(result.stdout), result.stderr


def without_a_node(cluster):
    return replace(cluster, nodes=cluster.nodes.delete("n2"))


@pytest.mark.parametrize("seq", BOUNDARIES)
def test_a_forged_boundary_is_caught_though_the_later_ones_agree_with_it(db, seq):
    for later in BOUNDARIES[BOUNDARIES.index(seq) :][::-1]:
        save_snapshot(db, later, without_a_node)
    with open_store(db) as store:
        found = auditing.audit(store, redecide=True, workers=Workers(str(db), lambda _: Inline()))
    assert (found.intact.seq, found.consistent.seq, found.redecidable.seq) == (None, seq, None)


def not_in_this_process(*_, **__):
    pytest.fail("a stretch was not left to the workers")


def test_processes_give_the_same_verdict(db, monkeypatch):
    unguard(db, "UPDATE events SET at = 5 WHERE seq = 12")
    expected = audited(db, "--jobs", 1)
    assert expected[0]["intact"]["seq"] == 12
    monkeypatch.setattr(auditing, "audit_stretch", not_in_this_process)
    assert audited(db, "--jobs", 2) == expected


def test_a_small_log_starts_no_process(original, monkeypatch):
    monkeypatch.setattr(Workers, "auditing", None)
    assert audited(original)[0]["passed"] and audited(original, "--jobs", 8)[0]["passed"]


def test_dask_gives_the_same_verdict(db, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.chdir(db.parent)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **local) as cluster:
        dask = "--dask", cluster.scheduler_address
        expected = audited(db)[0]
        with monkeypatch.context() as patch:
            patch.setattr(auditing, "audit_stretch", not_in_this_process)
            assert audited(db.name, *dask)[0] == expected and expected["passed"]
        unguard(db, "DELETE FROM events WHERE seq = 12")
        found = audited(db, *dask)[0]
        assert found == audited(db)[0] and found["intact"]["seq"] == 12


def test_a_lost_worker_gives_no_verdict_and_no_receipt(db, tmp_path):
    def dying(_):
        return ProcessPoolExecutor(1, get_context("spawn"), signal.raise_signal, [signal.SIGKILL])

    with open_store(db) as store, pytest.raises(Unfinished, match="a worker was lost"):
        auditing.audit(store, workers=Workers(str(db), dying), save=tmp_path / "receipt")
    assert not (tmp_path / "receipt").exists()


def test_ctrl_c_gives_no_verdict_and_keeps_the_receipt(db, receipt, monkeypatch):
    before = receipt.read_bytes()
    monkeypatch.setattr(auditing, "_follows", Mock(side_effect=KeyboardInterrupt))
    result = run("audit", "--db", db, "--save", receipt)
    assert (result.exit_code, result.stdout, receipt.read_bytes()) == (130, "", before)


SLOW_AUDIT = """
import signal, time
from hoofprint import cli
from hoofprint.audit import auditing, splitting
signal.signal(signal.SIGINT, signal.default_int_handler)
splitting._SHORTEST_STRETCH = 1
auditing._follows = lambda *_: time.sleep(60)
cli.main()
"""


def test_ctrl_c_while_the_workers_start_gives_no_verdict_and_no_traceback(db):
    command = [sys.executable, "-c", SLOW_AUDIT, "audit", "--db", db, "--jobs", "2"]
    with psutil.Popen(command, stdout=PIPE, stderr=PIPE, text=True, process_group=0) as process:
        while sum("spawn_main" in str(child.cmdline()) for child in process.children()) < 2:
            assert process.poll() is None
            time.sleep(0.01)
        time.sleep(0.1)  # into their imports
        os.killpg(process.pid, signal.SIGINT)
        printed, said = process.communicate()
    assert (process.returncode, printed, said.strip()) == (130, "", "Interrupted.")


def test_workers_that_open_another_log_vouch_for_nothing(db, original):
    forge(db, changing(14, node="n1"))
    with open_store(db) as store:
        found = auditing.audit(store, workers=Workers(str(original), lambda _: Inline()))
    assert found.consistent.seq == 14


def test_without_snapshots_it_says_that_rebuild_would_help(db):
    assert audited(db)[1] == ""
    sql(db, "DELETE FROM snapshots")
    assert "hoofprint rebuild" in audited(db)[1]


def test_after_a_damaged_snapshot_it_goes_on_alone_and_says_that_rebuild_would_help(db):
    sql(db, "UPDATE snapshots SET data = x'00' WHERE seq >= 9")
    remarks = []
    with open_store(db) as store:
        found = audit_in_stretches(store, remark=remarks.append)
    [remark] = remarks
    assert found.passed and "event 9 is damaged" in remark and "hoofprint rebuild" in remark


def test_workers_resume_from_a_receipt(db, receipt):
    remarks = []
    with open_store(db) as store:
        found = audit_in_stretches(store, resume=receipts.read(receipt), remark=remarks.append)
        assert found == auditing.audit(store) and found.passed
    assert remarks == ["Events up to 25 were not replayed: the receipt vouches for them."]


@pytest.mark.parametrize("snapshots", ["kept", "deleted"])
def test_resuming_folds_only_what_is_new(db, receipt, monkeypatch, snapshots):
    if snapshots == "deleted":
        sql(db, "DELETE FROM snapshots")
    expected, folded, take = audited(db)[0], [], consistency.Consistency.take

    def taking(self, events):
        folded.extend(event.seq for event in events)
        take(self, events)

    monkeypatch.setattr(consistency.Consistency, "take", taking)
    for _ in range(2):  # the second time, nothing is new
        assert audited(db, "--resume", receipt, "--save", receipt)[0] == expected
        assert folded == list(range(26, expected["seq"] + 1))


@pytest.mark.parametrize(
    "damage",
    [
        lambda db: unguard(db, "UPDATE events SET payload = replace(payload, 'ana', 'eve')"),
        lambda db: unguard(db, "UPDATE events SET type = 'ticked' WHERE seq = 6"),
        lambda db: unguard(db, "DELETE FROM events WHERE seq = 12"),
        lambda db: sql(db, "CREATE TRIGGER t AFTER UPDATE ON leader BEGIN SELECT 1; END"),
        lambda db: forge(db, changing(14, node="n1")),
        lambda db: forge(db, changing(26, at=0)),
        lambda db: save_snapshot(db, 9, without_a_node),
        lambda db: save_snapshot(db, 18, without_a_node),
        lambda db: save_snapshot(db, 25, without_a_node),
    ],
)
def test_resuming_finds_what_a_full_audit_finds(db, receipt, damage):
    damage(db)
    before, found = receipt.read_bytes(), audited(db, "--resume", receipt, "--save", receipt)[0]
    assert not found["passed"] and found == audited(db)[0]
    assert receipt.read_bytes() == before
    with open_store(db) as store:
        split = audit_in_stretches(store, redecide=True, resume=receipts.read(receipt))
    assert split == msgspec.convert(found, Audit)


@pytest.mark.parametrize(
    "change", [{"batches": None}, {"state": "0"}, {"auditor": "older"}, {"seq": 99}, {"hash": ""}]
)
def test_a_receipt_that_does_not_apply_gives_a_full_audit(db, receipt, change):
    receipt.write_text(json.dumps(json.loads(receipt.read_text()) | change))
    found, said = audited(db, "--resume", receipt)
    assert found == audited(db)[0] and "full audit" in said


def test_a_receipt_replaces_no_other_file(db):
    for option in ("--save", "--resume"):
        result = run("audit", "--db", db, option, db)
        assert result.exit_code == 2 and "no receipt" in result.stderr


def test_the_audit_of_an_observed_log_says_what_it_rests_on(tmp_path):
    apply(db := tmp_path / "observed.db", *observed.COMMANDS)
    text = output("audit", "--db", db, "--redecide")
    assert "Nodes were observed, not decided" in text and "History is missing (" in text
    assert "decided again" not in text
    assert audited(db)[0]["provenance"]["history"] == "observed"
