"""`--server` and `--db` print the same."""

import json
import shutil
from itertools import product

import click
import pytest

from hoofprint import cli
from hoofprint.configuration.answers import Configuration
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import DamagedLog, EventStore, StoreError, open_store, remote
from hoofprint.eventstore.remote import RemoteStore
from hoofprint.output.documents import from_json, to_json
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from hoofprint.query.moments import find_period
from hoofprint.query.search import EventFilter
from hoofprint.server import log_pages
from hoofprint.timetravel.log import follow_events
from tests.audit.forging import unguard
from tests.running import apply, documents, output, run

QUESTIONS = [
    "state",
    "state asks --at 1970-01-01T00:00:45Z --at 3 --tz Asia/Tokyo",
    "state --at 9999",
    "log",
    "log --app etl -n 3",
    "log --queue nowhere",
    "story etl --kind app",
    "diff 5 -2m",
    "when cluster waiting above 0",
    "explain shop-1 --at 1970-01-01T00:00:45Z",
    "explain shop --wait",
    "explain shop-1 --eta --at 1970-01-01T00:00:45Z",
    "debug --at 20",
    "usage --by queue --from 10",
    "jobs --sort wait",
    "bill --month 1970-01 --tz Europe/Berlin",
    "whatif --set preemption.enabled=false --app shop",
    "config show --at 20",
    "config history",
    "audit --redecide",
    "checkpoint",
    "export",
    "export --table allocations",
    "report -o page.html",
]
NEEDS_THE_DATABASE = {
    *("demo", "record", "simulate", "serve", "view", "check"),
    *("backup", "import", "archive", "rebuild"),
}


def printed(*args):
    result = run(*args, input="back 2\nstate queues\nexplain etl\n")
    notes = result.stderr.replace(f"{cli._AUDITED_FROM_AFAR}\n", "")
    return result.exit_code, result.stdout_bytes, notes


@pytest.mark.parametrize(("question", "form"), list(product(QUESTIONS, ["", "--json"])))
def test_a_question_prints_the_same(question, form, db, url, switch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = f"{question} {form}".split()
    code, out, _ = here = printed(*words, "--db", db)
    assert (code, bool(out)) == ((2, False) if question[-4:] in ("9999", "here") else (0, True))
    assert printed(*words, "--server", url) == here
    assert len({request["client"] for request in switch.requests}) == 1  # one connection


def test_every_command_that_can_takes_a_server():
    commands = [
        *cli.hoofprint.commands.values(),
        *cli.hoofprint.commands["config"].commands.values(),
    ]
    for command in commands:
        options = {name for param in command.params for name in param.opts}
        if "--db" in options and not isinstance(command, click.Group):
            assert ("--server" in options) == (command.name not in NEEDS_THE_DATABASE), command.name


def test_config_show_is_the_event_that_set_it(db):
    shown = output("config", "show", "--json", "--db", db)
    (logged,) = documents("log", "--type", "configured", "-n", 1, "--db", db)
    assert list(json.loads(shown).items()) == list(logged.items())
    assert to_json(from_json(shown, Configuration)) == shown.strip()


def test_an_audit_says_what_it_takes_on_trust(db, url):
    assert "the server is taken at its word" in run("audit", "--server", url).stderr
    assert run("audit", "--db", db).stderr == ""


def test_a_report_says_on_its_page_what_it_takes_on_trust(db, url, tmp_path):
    page = tmp_path / "page.html"
    for option, log in (("--server", url), ("--db", db)):
        output("report", "-o", page, option, log)
        assert ("taken at its word" in page.read_text()) == (option == "--server")


def read(items):
    found = []
    try:
        found.extend(items)
    except DamagedLog as error:
        found.append(error.reason)
    return found


DAMAGE = {
    "none": "SELECT 1",
    "a gap": "DELETE FROM events WHERE seq BETWEEN 7 AND 30",
    "an unreadable event": "UPDATE events SET payload = '{' WHERE seq = 12",
    "a row before the first": "UPDATE events SET seq = -4 WHERE seq = 1",
    "a distant last row": "UPDATE events SET seq = 1 << 60 WHERE seq = 20",
    "a false table": "ALTER TABLE events ADD COLUMN sly",
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_small_pages_give_the_same_rows_and_verdict(damage, db, switch, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "_FIRST_SPAN", 8)
    monkeypatch.setattr(log_pages, "_MAX_PAGE_BYTES", 4000)
    copy = shutil.copy(db, tmp_path)
    unguard(copy, DAMAGE[damage])
    searches = [{}, {"after": 5, "upto": 25}]
    if damage == "none":
        searches += [{"types": ["ask_added"]}, {"containing": ['"etl"']}, {"containing": ["\0"]}]
    with switch.reading(copy) as url, open_store(url) as far, open_store(copy) as near:
        for search, reverse in product(searches, [False, True]):
            ours, theirs = (read(it.events(reverse=reverse, **search)) for it in (far, near))
            assert ours == theirs, (search, reverse)
        assert list(far.rows(reverse=True)) == list(near.rows(reverse=True))
        for seq in (-4, 0, 1, 7, 2**70):
            assert far.row(seq) == near.row(seq)
        verdict = printed("audit", "--server", url)
    assert verdict == printed("audit", "--db", copy)
    assert verdict[0] == (0 if damage == "none" else 1)


def test_snapshots_come_from_the_server(db, switch, tmp_path):
    copy = shutil.copy(db, tmp_path)
    with open_store(copy, write=True) as store:
        for seq in (10, 20):
            row = store.row(seq)
            head = type(store.head())(seq, row.at, row.hash)
            store.save_snapshot(head, SNAPSHOT_VERSION, dump_state(state_at(store, seq)))
        with switch.reading(copy) as url, open_store(url) as far:
            for upto, seqs in ((None, [20, 10]), (19, [10]), (9, [])):
                found = list(far.snapshots(SNAPSHOT_VERSION, upto))
                assert found == list(store.snapshots(SNAPSHOT_VERSION, upto))
                assert [snapshot.seq for snapshot in found] == seqs
            assert "2 snapshots checked" in output("audit", "--server", url)


def test_an_archived_log_is_signed_proved_and_read_the_same(db, switch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(remote, "_FIRST_SPAN", 8)
    copy = shutil.copy(db, tmp_path)
    with open_store(copy, write=True) as store:
        store.archive_segment(store.seq_at(60 * 10**6), tmp_path)
    output("keygen", "example.org/log", "-o", "key")
    (tmp_path / "note").write_text(output("checkpoint", "--sign", "key", "--db", copy))
    with switch.reading(copy) as url, open_store(url) as far:
        assert far.archived_upto() > 8
        for question in ("checkpoint --sign key", "prove 5 --checkpoint note", "state", "audit"):
            words = question.split()
            assert output(*words, "--server", url) == output(*words, "--db", copy)


def test_new_events_are_followed(db, switch, tmp_path):
    copy = shutil.copy(db, tmp_path)
    with switch.reading(copy) as url, open_store(url) as far:
        stretches = follow_events(far, EventFilter(), find_period(far, None, None), None, 0)
        assert list(next(stretches)) == []
        apply(copy, {"at": 211, "op": "tick", "actor": "tim"})
        assert [event.actor for event in next(stretches)] == ["tim"]


def test_each_method_of_a_store_reads_from_the_server_or_refuses(db, url):
    inherited = {name for name in dir(EventStore) if name[0] != "_"} - vars(RemoteStore).keys()
    writes = {
        "append": ([None], None),
        "append_rows": ([],),
        "save_snapshot": (None, 1, b""),
        "clear_snapshots": (),
        "try_lead": (),
        "archive_segment": (1, None),
        "adopt_segments": (None,),
        "compact": (),
    }
    assert inherited == {*writes, "hash_at"}
    with open_store(url) as store, open_store(db) as local:
        assert store.hash_at(5) == local.row(5).hash
        for name, arguments in writes.items():
            with pytest.raises(StoreError, match=r"for reading only|only the server"):
                getattr(store, name)(*arguments)
