import os
import re
from contextlib import nullcontext
from html import unescape

import pytest

from hoofprint.report.gathering import gather_report
from hoofprint.report.render.charts import MOST_CHARTS
from hoofprint.report.render.file import report_file
from hoofprint.report.render.page import render_report
from tests import scenarios
from tests.accounting.accounted import (
    CLUSTER,
    CONFIG,
    PREEMPTION,
    TWO_PARTITIONS,
    ask,
    configure,
    log_of,
    node,
    scenario_store,
    store_of,
    submit,
    tamper,
    tick,
)
from tests.running import apply, documents, output, run


def text_of(html):
    return " ".join(re.sub(r"<style>.*</style>|<[^>]*>", " ", html, flags=re.DOTALL).split())


def rendered(store, start=None, end=None, partition=None):
    gathered = gather_report(store, start, end, partition, lambda *_: nullcontext(lambda _: None))
    return render_report(gathered)


def test_the_figures_of_a_small_history():
    text = text_of(rendered(store_of(*PREEMPTION)))
    for fact in (
        "1970-01-01 00:00:00 to 1970-01-01 00:01:40 UTC",
        "Intact: yes Consistent: yes Re-decidable: not checked",
        "Real use 640 core-seconds Utilisation 80.0%",
        "Applications 2 1 completed Median wait 0s 95th percentile 15s",
        "Asks in root.prod waited for 15s while it was below its guarantee.",
        "mean 5.4 peak 8 maximum 8",
        "mean 1 peak 4 guarantee 4 asks waited 15.0% of the time",
        "ana 540.00 84.4% 140.00 bo 100.00 15.6% -",
        "root.batch root.prod its guarantee 1",
        "ask loses of hog on n1 was marked for preemption by urgent of web",
    ):
        assert fact in text


def test_a_period_leaves_out_what_happened_outside_it():
    store = store_of(*PREEMPTION)
    text = text_of(rendered(store, "1970-01-01T00:00:40", "1970-01-01T00:00:50"))
    assert "Real use 80 core-seconds Utilisation 100.0%" in text
    assert "None started in this period" in text
    assert "Nothing was preempted" in text
    assert "The configuration did not change" in text


def test_changes_of_the_configuration_show_who_changed_what():
    changed = CONFIG.replace("vcore: 8", "vcore: 5")
    store = store_of(*CLUSTER, configure(10, changed, actor="sam"), configure(20, "[", actor="eve"))
    html = rendered(store)
    assert "Config changes 1 1 rejected" in text_of(html)
    assert re.search("Rejected: a change by eve.*Changed by sam.*First set by", text_of(html))
    assert re.search(r"<del>-.*vcore: 8}}</del><ins>\+.*vcore: 5}}</ins>", html)


def test_a_partition_has_its_own_report():
    east = {"partition": "east"}
    store = store_of(
        configure(0, TWO_PARTITIONS),
        node(0, **east),
        submit(0, "job", **east),
        ask(0, "job", "a", 2, **east),
        tick(10),
    )
    assert "Real use 20 core-seconds" in text_of(rendered(store, partition="east"))
    assert re.search("Real use none.*Not in this report: partition east", text_of(rendered(store)))


@pytest.mark.parametrize("commands", [(), PREEMPTION[:5], (tick(0), tick(9))])
def test_a_log_in_which_nothing_was_held_for_any_time(commands):
    assert "Nothing was used in this period" in rendered(store_of(*commands))


@pytest.mark.parametrize("path", scenarios.FILES[5::40], ids=scenarios.name_of)
def test_scenarios_have_a_report(path):
    assert "events passed" in rendered(scenario_store(path))


def test_the_number_of_charts_is_bounded_and_the_busiest_are_kept():
    config = CONFIG + "    placementrules: [{name: user, create: true}]"
    sizes = range(1, MOST_CHARTS + 11)
    work = [submit(0, f"a{n}", f"u{n}") for n in sizes]
    work += [ask(0, f"a{n}", f"k{n}", n) for n in sizes]
    html = rendered(store_of(configure(0, config), node(0, cores=10**6), *work, tick(10)))
    assert re.findall(r"<h3>root\.u(\d+)</h3>", html) == [str(n) for n in sizes[:9:-1]]
    assert "Not drawn: 10 less busy queues" in html


@pytest.mark.parametrize(
    ("statement", "bad"),
    [
        ("UPDATE events SET payload = replace(payload, '4000', '1000') WHERE seq = 15", 15),
        ("UPDATE events SET payload = '<b>' WHERE seq = 15", 15),
        ("DELETE FROM events WHERE seq = 15", 15),
        ("UPDATE events SET at = -5 WHERE seq >= 15", 15),
        ("UPDATE events SET at = 9e18 WHERE seq >= 15", 15),
        ("UPDATE events SET at = 9e18", 1),
        ("DELETE FROM events WHERE seq = 1", 1),
    ],
)
def test_a_log_that_fails_its_audit_gets_a_report_of_the_part_before(tmp_path, statement, bad):
    db, page = log_of(tmp_path, *PREEMPTION), tmp_path / "report.html"
    tamper(db, statement)
    result = run("report", "-o", page, "--db", db)
    assert result.exit_code == 1
    assert f"The first bad event is {bad}." in result.stdout
    text = text_of(page.read_text())
    assert text.startswith("AUDIT FAILED")
    assert f"Intact: NO , event {bad}" in text
    assert ("No event can be trusted" if bad == 1 else "Real use 160 core-seconds") in text


EDITED = "UPDATE events SET payload = replace(payload, '4000', '1000') WHERE seq = 15"


@pytest.mark.parametrize(
    ("statement", "options", "words"),
    [
        (EDITED, "--partition east", "cannot be reported: in the events that can be trusted"),
        (EDITED, "--from 20", "cannot be reported: it starts after event 14"),
        (EDITED, "--from 1970-01-01T00:01", "cannot be reported: it starts after event 14"),
        ("DELETE FROM events WHERE seq = 15", "--from 3 --to 15", "Real use 160 core-seconds"),
    ],
)
def test_no_option_hides_a_failed_audit(tmp_path, statement, options, words):
    db = log_of(tmp_path, *PREEMPTION, configure(100, TWO_PARTITIONS))
    page = tmp_path / "report.html"
    page.write_text("passed")
    tamper(db, statement)
    assert run("report", *options.split(), "-o", page, "--db", db).exit_code == 1
    text = text_of(page.read_text())
    assert text.startswith("AUDIT FAILED")
    assert words in text
    assert "Nothing was used" not in text


@pytest.mark.parametrize(
    ("option", "time", "reason"),
    [
        ("--from", "1971-01-01", "it starts after the log's end, at 1970-01-01 00:00:09 UTC"),
        ("--to", "1970-01-01", "it ends before the log's first event"),
    ],
)
def test_a_period_outside_the_log_cannot_be_reported(tmp_path, option, time, reason):
    db, page = log_of(tmp_path, configure(5), tick(9)), tmp_path / "report.html"
    (written,) = documents("report", option, time, "-o", page, "--db", db)
    assert written["not_reported"] == reason
    assert f"cannot be reported: {reason}" in unescape(text_of(page.read_text()))
    assert "Nothing was" not in page.read_text()


def test_sending_the_same_configuration_again_is_no_change():
    text = text_of(rendered(store_of(*CLUSTER, configure(10), configure(20))))
    assert "Config changes 0" in text
    assert "sent again, unchanged, 2 times" in text


def test_top_users_puts_devices_before_storage_and_names_what_it_leaves_out():
    all_types = {"resources": {"vcore": 1, "memory": 1, "ephemeral-storage": 1, "gpu": 1}}
    work = node(0) | all_types, submit(0, "a"), ask(0, "a", "k", 1) | all_types
    users = text_of(rendered(store_of(configure(0), *work, tick(9)))).partition("Top users")[2]
    assert "gpu-seconds" in users
    assert "Not shown: ephemeral-storage;" in users


def test_long_names_leave_room_for_the_reason_of_a_preemption():
    history = [c | {"key": c["key"] + " x" * 150} if c.get("key") else c for c in PREEMPTION]
    text = text_of(rendered(store_of(*history)))
    assert re.search(r"by urgent[ x]+…[ x]+ of web: root.prod .* is guaranteed vcore=4", text)


def test_the_same_log_gives_the_same_file_and_replaces_the_last(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db, page = log_of(tmp_path, *PREEMPTION), tmp_path / "report.html"
    assert output("report", "--db", db).endswith("passed.\nWrote report.html.\n")
    first = page.read_bytes()
    (document,) = documents("report", "--db", db)
    assert (document["file"], document["audit"]["passed"]) == ("report.html", True)
    assert page.read_bytes() == first
    apply(db, tick(200))
    output("report", "--db", db)
    assert page.read_bytes() != first


def test_a_report_from_postgresql_holds_no_password(tmp_path, postgres_url):
    apply(postgres_url, *PREEMPTION)
    output("report", "-o", tmp_path / "report.html", "--db", postgres_url)
    html = (tmp_path / "report.html").read_text()
    assert "Real use 640 core-seconds" in text_of(html)
    assert "s3cret" not in html


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("log.db", "belongs to the log"),
        ("log.db-wal", "belongs to the log"),
        ("symbolic", "belongs to the log"),
        ("hard", "is a database"),
        ("pipe", "is not a regular file"),
        ("nowhere/report.html", "there is no folder"),
    ],
)
def test_what_must_not_be_overwritten(tmp_path, name, message):
    db = log_of(tmp_path, *PREEMPTION)
    (tmp_path / "symbolic").symlink_to(db)
    (tmp_path / "hard").hardlink_to(db)
    os.mkfifo(tmp_path / "pipe")
    before = db.read_bytes()
    result = run("report", "-o", tmp_path / name, "--db", f"sqlite:///{db}")
    assert result.exit_code == 2
    assert message in result.stderr
    assert db.read_bytes() == before


def test_a_failure_leaves_the_earlier_report_and_no_draft(tmp_path):
    page = tmp_path / "report.html"
    page.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), report_file(page, "log.db") as draft:
        draft.write("half" * 10_000)
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {page.name: "earlier"}
