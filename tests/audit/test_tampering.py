"""What `hoofprint audit` says of a log that was changed behind its back."""

import io
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import pytest
from msgspec.structs import replace

from hoofprint.audit.auditing import audit
from hoofprint.audit.checkpoints import gather_checkpoints
from hoofprint.audit.render import audit_lines
from hoofprint.audit.verdicts import Audit
from hoofprint.eventstore import open_store
from tests.audit.forging import COMMANDS, EVENTS, changing, forge, save_snapshot, unguard, write_log
from tests.audit.splitting import archived_copy, split_audits, verdict_of
from tests.eventstore.logs import is_postgres, sql, tamper
from tests.running import apply, documents, output, run

CLAIMS = ("intact", "consistent", "redecidable")


@pytest.fixture(params=["sqlite", "postgresql"])
def either_db(request):
    if request.param == "sqlite":
        return request.getfixturevalue("db")
    return write_log(request.getfixturevalue("postgres_url"))


@pytest.fixture
def kept(original, tmp_path):
    path = tmp_path / "kept.json"
    path.write_text(output("checkpoint", "--db", original))
    return path


def audited(db, *options, archivable=True):
    """The same verdict must come of stretches, and of archived files with the same damage."""
    result = run("audit", "--db", db, "--redecide", "--json", *options)
    found = json.loads(result.stdout)
    assert result.exit_code == (0 if found["passed"] else 1)
    whole = msgspec.convert(found, Audit)
    assert ("FAILED" in list(audit_lines(whole))[-1]) != whole.passed
    checkpoints = gather_checkpoints([io.BytesIO(path.read_bytes()) for path in options[1::2]], [])
    for split in split_audits(db, redecide=True, checkpoints=checkpoints):
        assert verdict_of(split) == verdict_of(whole)
    if archivable and not is_postgres(db):
        with TemporaryDirectory() as folder, open_store(archived_copy(db, Path(folder))) as store:
            assert audit(store, redecide=True, checkpoints=checkpoints) == whole
    return found


def first_bad(db, *options):
    found = audited(db, *options)
    return tuple(found[claim]["seq"] for claim in CLAIMS)


def test_an_untouched_log_passes(either_db, kept):
    found = audited(either_db, "--checkpoint", kept)
    assert (found["passed"], found["seq"]) == (True, EVENTS)
    assert found["intact"]["checkpoints"] == [EVENTS]
    assert found["redecidable"]["batches"] == 6


def test_an_empty_log_passes_and_has_a_checkpoint(tmp_path):
    open_store(empty := tmp_path / "empty.db", write=True).close()
    taken = output("checkpoint", "--db", empty)
    assert "0 events passed" in output("audit", "--db", empty, "--checkpoint", "-", input=taken)


def editing(seq, old, new):
    return f"UPDATE events SET payload = replace(payload, '{old}', '{new}') WHERE seq = {seq}"


def moving(seq, to):
    return f"UPDATE events SET seq = {to} WHERE seq = {seq}"


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ([editing(8, "ana", "eve")], (8, 8, 8)),
        ([editing(1, "olga", "eve"), editing(14, "7000", "1")], (1, 14, 14)),
        (["DELETE FROM events WHERE seq IN (7, 12)"], (7, 7, 7)),
        (["DELETE FROM events WHERE seq = 1"], (1, 1, 1)),
        (["DELETE FROM events WHERE seq = 25"], (25, None, 25)),
        ([moving(2, 99), moving(3, 2), moving(99, 3)], (2, 2, 2)),
        ([moving(25, 2**63 - 1)], (25, 25, 25)),
        (["INSERT INTO events SELECT 0, at, type, NULL, payload, hash FROM events LIMIT 1"], (0,)),
        (["UPDATE events SET at = 5 WHERE seq = 6"], (6,)),
        (["UPDATE events SET type = 'ticked' WHERE seq = 6"], (6,)),
        (["UPDATE events SET command_id = NULL WHERE seq = 4"], (4,)),
        (["UPDATE events SET command_id = 'mine' WHERE seq = 5"], (5,)),
        (["UPDATE events SET hash = 'x' WHERE seq = 25"], (25,)),
        (["UPDATE events SET payload = '' WHERE seq > 10"], (11, 11, 11)),
    ],
)
def test_plain_sql_is_caught_at_the_first_bad_event(either_db, statements, expected):
    unguard(either_db, *statements)
    assert first_bad(either_db) == (*expected, None, None)[:3]


@pytest.mark.parametrize("column", ["seq", "at", "type", "command_id", "payload", "hash"])
@pytest.mark.parametrize("value", ["NULL", "1.5", "x'ff00'", "'\x1b[2J'"])
def test_a_value_of_any_type_in_any_column_is_caught(db, column, value):
    tamper(db, f"UPDATE events SET {column} = {value} WHERE seq = 10")
    assert not audited(db)["intact"]["holds"]
    assert "\x1b" not in run("audit", "--db", db).stdout


def test_damaged_pages_are_a_finding(db):
    apply(db, *({"op": "tick", "at": 100 + n} for n in range(2500)))
    data = bytearray(Path(db).read_bytes())
    page = data.index(b'{"seq":2200,') // 16384 * 16384
    data[page : page + 16384] = bytes(16384)
    Path(db).write_bytes(data)
    assert "cannot be read from here on" in audited(db, archivable=False)["intact"]["problem"]


def test_only_a_checkpoint_shows_a_cut_at_the_end_of_a_batch(db, kept):
    unguard(db, "DELETE FROM events WHERE seq > 15")
    assert audited(db)["passed"]
    assert first_bad(db, "--checkpoint", kept) == (16, None, None)


def test_only_a_checkpoint_shows_a_whole_rewrite_and_several_narrow_it_down(db, kept, tmp_path):
    apply(early := tmp_path / "early.db", *COMMANDS[:5])
    kept.write_text(output("checkpoint", "--db", early) + kept.read_text())
    forge(db, changing(16, actor="mallory"))
    assert audited(db)["passed"]
    intact = audited(db, "--checkpoint", kept)["intact"]
    assert (intact["seq"], intact["checkpoints"]) == (EVENTS, [9])
    assert "from event 10 to here" in intact["problem"]


def test_a_checkpoint_stays_good_as_the_log_grows(db, kept):
    apply(db, {"op": "tick", "at": 200})
    assert audited(db, "--checkpoint", kept)["passed"]


def test_only_deciding_again_shows_an_allocation_moved_to_a_node_with_room(either_db):
    forge(either_db, changing(24, node="n2"))
    assert run("audit", "--db", either_db).exit_code == 0
    assert first_bad(either_db) == (None, None, 24)
    text = run("audit", "--db", either_db, "--redecide").stdout
    assert "node is 'n2', and the rules give 'n1'" in text
    assert text.endswith("The first bad event is 24.\n")


def without_last_decision(events):
    del events[23:]
    events[-1]["last"] = True


def with_a_late_deadline(events):
    events[18]["at"] += 1


def without_the_deadline(events):
    del events[18:]
    events.append({"at": 10**8, "type": "ticked", "actor": "x", "last": True})


def with_an_idle_event(events):
    events.append(events[-1] | {"type": "backoff_started", "period": 5, "unschedulable": 1})
    for field in ("previous", "state", "deadline"):
        del events[-1][field]


@pytest.mark.parametrize(
    ("edit", "seq"),
    [
        (without_last_decision, 24),
        (with_a_late_deadline, 19),
        (without_the_deadline, 19),
        (with_an_idle_event, 26),
        (changing(1, text="partitions: 3"), 1),
        (changing(16, actor=""), 16),
    ],
)
def test_legal_events_that_the_rules_do_not_give(db, edit, seq):
    forge(db, edit)
    assert first_bad(db) == (None, None, seq)


@pytest.mark.parametrize(
    ("edit", "seq", "words"),
    [
        (changing(14, node="n1"), 14, "over its capacity"),
        (changing(17, user="bo"), 17, "the user of one"),
        (changing(16, at=0), 16, "time is earlier"),
        (changing(16, at=2**62), 16, "no date"),
        (changing(8, type="node_melted"), 8, "unknown type"),
        (changing(8, resources={"vcore": "2"}), 8, "not a valid ask_allocated"),
        (changing(8, rules=1), 8, "rules version"),
    ],
)
def test_illegal_events_under_good_hashes(db, edit, seq, words):
    forge(db, edit)
    assert first_bad(db) == (None, seq, seq)
    assert words in audited(db)["consistent"]["problem"]


@pytest.mark.parametrize("text", ["", "null", "[]", "{}", '{"seq":', "[" * 5000])
def test_garbage_under_good_hashes(db, text):
    forge(db, lambda events: events.__setitem__(7, text))
    assert first_bad(db) == (8, 8, 8)


def test_a_field_given_twice_under_good_hashes(db):
    forge(db, lambda events: events.__setitem__(7, '{"node":"n2",' + json.dumps(events[7])[1:]))
    assert first_bad(db) == (None, 8, 8)


def test_a_command_that_was_applied_twice(either_db):
    drop = "ALTER TABLE events DROP CONSTRAINT" if is_postgres(either_db) else "DROP INDEX"
    sql(either_db, f"{drop} events_command_id")
    forge(either_db, changing(20, id="add-one"))
    assert first_bad(either_db) == (None, 20, None)


def labelled(*spans):
    """Each span is (first event, last event, version of the rules)."""

    def relabel(events):
        for first, last, version in spans:
            for event in events[first - 1 : last]:
                event["rules"] = version

    return relabel


def test_each_batch_is_decided_again_under_the_version_that_it_names(db):
    forge(db, labelled((1, 15, 1), (16, 25, 2)))
    found = audited(db)
    assert found["passed"] and found["redecidable"]["batches"] == 6
    forge(db, changing(24, node="n2"))
    assert first_bad(db) == (None, None, 24)


@pytest.mark.parametrize(
    ("spans", "seq", "words"),
    [
        ([(1, 25, 3)], 1, "does not know"),
        ([(20, 25, 3)], 20, "does not know"),
        ([(20, 25, 1)], 20, "had reached version 2"),
        ([(1, 25, 0)], 1, "had reached version 1"),
        ([(24, 25, 1)], 24, "its batch began under version 2"),
    ],
)
def test_a_false_version_of_the_rules_excuses_no_batch(db, spans, seq, words):
    forge(db, labelled(*spans))
    found = audited(db)
    assert not found["passed"] and found["redecidable"]["seq"] == seq
    assert words in found["redecidable"]["problem"]


def test_a_forged_snapshot_is_caught_and_rebuild_removes_it(db):
    save_snapshot(db, 9)
    save_snapshot(db, 15, lambda cluster: replace(cluster, nodes=cluster.nodes.delete("n2")))
    consistent = audited(db)["consistent"]
    assert (consistent["seq"], consistent["snapshots"]) == (15, 1)
    assert "differs from the replay in nodes" in consistent["problem"]
    documents("rebuild", "--db", db)
    assert audited(db)["passed"]


def test_a_damaged_snapshot_is_ignored_as_by_any_reader(db):
    save_snapshot(db, 9)
    sql(db, "UPDATE snapshots SET data = x'00'")
    found = audited(db)
    assert found["passed"] and found["consistent"]["snapshots"] == 0


def test_what_is_no_log_is_not_a_finding(tmp_path):
    (path := tmp_path / "notes.db").write_text("notes" * 1000)
    assert [run(name, "--db", path).exit_code for name in ("audit", "checkpoint")] == [2, 2]
