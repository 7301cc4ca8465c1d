import msgspec
import pytest

from hoofprint.domain.time import format_instant
from hoofprint.whatif.answers import Comparison
from hoofprint.whatif.render import print_whatif
from tests.running import apply, documents, output, run
from tests.simulator.simulating import SHARED, Lab, busy_trace, csv, nodes

OPEN = """
partitions:
  - name: default
    placementrules: [{name: user, create: true}]
    queues: [{name: root, submitacl: "*"}]
"""
CAPPED = OPEN.replace('"*"}', '"*", queues: [{name: ana, resources: {max: {vcore: 4}}}]}')


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


def sides(row, figure):
    return row["recorded"][figure], row["whatif"][figure]


def longest_waits(row):
    return tuple(waits and waits["max"] for waits in sides(row, "wait_s"))


def live(lab, *commands, config=OPEN):
    node = {"op": "add_node", "at": 0, "node": "n1", "resources": {"vcore": 8}}
    apply(lab.db, {"op": "configure", "at": 0, "config": config}, node, *commands)


def app(at, name, user):
    return {"op": "add_app", "at": at, "app": name, "user": user}


def ask(at, name, key, cores):
    return {"op": "ask", "at": at, "app": name, "key": key, "resources": {"vcore": cores}}


def release(at, name, key=None):
    return {"op": "release", "at": at, "app": name, "key": key}


@pytest.mark.parametrize(("seed", "cores"), [(1, [16]), (2, [4, 4, 4, 4]), (3, [8, 4, 2, 2])])
def test_the_same_configuration_changes_nothing_from_any_moment(lab, seed, cores):
    summary = lab.simulate(
        busy_trace(seed, jobs=35), "--grace", 60, config=SHARED, nodes=nodes(*cores)
    )
    victims = lab.events("victim_marked")
    assert victims

    whole = lab.whatif(SHARED)
    assert (whole["differs"], whole["assumptions"]) == (False, [])
    assert whole["total"]["whatif"]["wait_s"] == summary["wait_s"]
    for start in (victims[0].seq, format_instant(victims[-1].at + 1), summary["events"] // 2):
        comparison = lab.whatif(SHARED, "--from", start)
        assert not comparison["differs"]
        assert comparison["total"]["recorded"] == comparison["total"]["whatif"]


def test_nothing_changes_from_the_instant_at_which_a_gang_fails(lab):
    trace = csv("long,cy,0,9000,4", "first,ana,0,10,8", "next,bo,1,10,5", "small,di,2,500,4")
    lab.simulate(trace, config=OPEN, nodes=nodes(4, 4))

    assert not lab.whatif(OPEN, "--from", lab.events("placeholder_timer_fired")[0].seq)["differs"]


def test_another_configuration_gives_what_simulating_under_it_gives(tmp_path_factory):
    recorded, other = (Lab(tmp_path_factory.mktemp("run")) for _ in range(2))
    recorded.simulate(busy_trace(4, jobs=35), config=CAPPED, nodes=nodes(8, 8))
    other.simulate(busy_trace(4, jobs=35), config=SHARED, nodes=nodes(8, 8))

    imagined, true = recorded.whatif(SHARED), other.whatif(SHARED)

    assert imagined["differs"]
    for user, row in true["users"].items():
        assert imagined["users"][user]["whatif"] == row["recorded"]


def test_a_job_keeps_its_run_time_and_the_log_is_untouched(lab):
    lab.simulate(csv("a,ana,0,100,4", "b,ana,0,100,4", "c,ana,0,1,5"), config=OPEN, nodes=nodes(13))
    before = lab.db.read_bytes()

    comparison = lab.whatif(CAPPED)

    row = comparison["queues"]["root.ana"]
    assert longest_waits(row) == (0, 100)
    assert sides(row, "started") == (3, 2)
    assert sides(row, "usage") == ({"vcore": 805_000}, {"vcore": 800_000})
    assert comparison["unschedulable_reasons"] == {"above a queue's maximum": 1}
    assert lab.db.read_bytes() == before
    text = output("whatif", "--config", lab.folder / "other.yaml", "--db", lab.db)
    assert "0s -> 1m40s" in text


def test_from_keeps_the_past(lab):
    trace = csv("a,ana,0,100,4", "b,ana,0,100,4", "c,ana,50,10,1")
    lab.simulate(trace, config=OPEN, nodes=nodes(9))

    row = lab.whatif(CAPPED, "--from", "1970-01-01T00:00:40")["total"]

    assert sides(row, "jobs") == (1, 1)
    assert longest_waits(row) == (0, 50)
    assert sides(row, "usage") == ({"vcore": 490_000},) * 2


def test_a_live_ask_runs_as_long_as_it_did_though_its_names_are_reused(lab):
    first = app(0, "x", "ana"), ask(0, "x", "k", 4), ask(0, "x", "l", 4), release(100, "x")
    again = {"op": "remove_app", "at": 100, "app": "x"}, app(110, "x", "ana"), ask(110, "x", "l", 4)
    live(lab, *first, *again, release(120, "x"))

    comparison = lab.whatif(CAPPED)

    assert longest_waits(comparison["total"]) == (0, 90)  # the second x, from 110 to 200
    assert comparison["total"]["whatif"]["ask_wait_s"]["max"] == 100
    assert sides(comparison["total"], "usage") == ({"vcore": 840_000},) * 2
    assert comparison["to"]["whatif"] == "1970-01-01T00:03:30Z"
    assert "runs as long as it did" in comparison["assumptions"][0]


def test_an_application_that_now_completes_early_comes_back_for_its_next_ask(lab):
    asks = ask(0, "x", "k", 4), ask(0, "x", "l", 4), release(100, "x", "k"), ask(190, "x", "m", 4)
    live(lab, app(0, "x", "ana"), *asks, release(200, "x", "l"), release(210, "x"), config=CAPPED)

    row = lab.whatif(OPEN)["total"]

    assert sides(row, "jobs") == (1, 1)
    assert sides(row, "asks_started") == (3, 3)
    assert [waits["max"] for waits in sides(row, "ask_wait_s")] == [100, 0]


def test_a_live_ask_that_is_preempted_only_now_starts_again(lab):
    low = app(0, "low", "cy"), ask(0, "low", "k", 8)
    owed = app(100, "owed", "ana"), ask(100, "owed", "l", 8)
    live(lab, *low, *owed, release(1000, "low"), release(1050, "owed"))

    users = lab.whatif(SHARED)["users"]

    assert longest_waits(users["ana"]) == (900, 60)
    assert sides(users["cy"], "preemptions") == (0, 1)
    assert sides(users["cy"], "jobs") == (1, 1)
    assert sides(users["cy"], "usage") == ({"vcore": 8_000_000}, {"vcore": 9_280_000})


def test_a_foreign_allocation_ends_when_it_did(lab):
    foreign = {"op": "foreign", "at": 0, "key": "f", "node": "n1", "resources": {"vcore": 8}}
    waiting = app(10, "x", "ana"), ask(10, "x", "k", 4)
    live(lab, foreign, *waiting, release(100, None, "f"), release(150, "x"))

    row = lab.whatif(CAPPED)["total"]

    assert longest_waits(row) == (90, 90)
    assert sides(row, "usage") == ({"vcore": 200_000},) * 2


def test_the_text_can_be_printed_from_the_json(lab, capsys):
    asks = ask(0, "x", "k", 4), ask(0, "x", "l", 4)
    live(lab, app(0, "x", "ana"), *asks, release(1.000001, "x"))
    arguments = "whatif", "--config", lab.file("other.yaml", CAPPED), "--app", "x", "--db", lab.db
    decoded = msgspec.json.decode(output(*arguments, "--json"), type=Comparison)

    print_whatif(decoded, everything=False)

    assert capsys.readouterr().out == output(*arguments)


def test_the_demo_without_its_guarantee_leaves_web_waiting(lab):
    documents("demo", "--db", lab.db)
    first, second = (event.text for event in lab.events("configured"))

    assert not lab.whatif(second)["differs"]
    comparison = lab.whatif(first)
    assert sides(comparison["queues"]["root.web"], "started") == (1, 0)
    assert sides(comparison["queues"]["root.ml"], "preemptions") == (1, 0)
    assumed = " ".join(comparison["assumptions"])
    for fact in ("2 asks never ran", "9 asks had not ended", "1 preemption", "1 change"):
        assert fact in assumed


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (OPEN.replace("default", "gpu"), "the log's partition is default"),
        ("partitions: 3", "is not a valid configuration"),
    ],
)
def test_a_configuration_that_cannot_serve_is_refused(lab, config, message):
    live(lab)
    result = run("whatif", "--config", lab.file("other.yaml", config), "--db", lab.db)

    assert result.exit_code == 2
    assert message in result.stderr


def test_jobs_that_the_other_configuration_cannot_run_are_counted(lab):
    lab.simulate(csv("a,cy,0,10,8"))
    capped = lab.file("capped", SHARED + "          - {name: cy, resources: {max: {vcore: 4}}}\n")

    words = output("whatif", "--config", capped, "--db", lab.db)
    assert "\nUnschedulable under the new configuration: 1 above a queue's maximum.\n" in words
