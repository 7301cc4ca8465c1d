import subprocess
import threading

from prometheus_client.parser import text_string_to_metric_families

from hoofprint.domain.time import SECOND
from hoofprint.engine.replay import state_at
from hoofprint.engine.writer import CommitTimes
from hoofprint.server import dashboard_cache
from hoofprint.server.metrics import exposition, tenth
from tests import sending
from tests.explain.explaining import leaf, log_of, queues
from tests.programs import find_program
from tests.server.servers import PATIENCE_S, eventually
from tests.server.yunikorn.history import COMMANDS, CONFIG, START, Site, ask, at

ODD_TYPES = {"nvidia.com/gpu": 1, "nvidia_com/gpu": 1, '9"\\\n\N{SNOWMAN}': 1}
TWO_PARTITIONS = [
    at(0, "configure", config=CONFIG + "  - {name: edge, queues: [{name: root}]}"),
    *COMMANDS[1:],
    at(200, "add_node", node="odd", resources=ODD_TYPES, partition="edge"),
]


def series(site, name, *labels, moment="", **wanted):
    """The values of the series that have the `wanted` labels, by their other `labels`."""
    text = site.request("/metrics", params={"at": moment}).text
    return {
        " ".join(sample.labels.get(label, "") for label in labels): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
        if sample.name == name and wanted.items() <= sample.labels.items()
    }


def amounts(site, queue, **options):
    return series(site, "yunikorn_queue_resource", "state", "resource", queue=queue, **options)


def test_values():
    site = Site(COMMANDS)
    assert site.request("/ws/v1/metrics").text == site.request("/metrics").text
    assert amounts(site, "root.batch") == {
        "max vcore": 8000,
        "allocated vcore": 6000,
        "pending vcore": 0,
        "preempting vcore": 3000,
        "maxRunningApps apps": 5,
    }
    assert amounts(site, "root.web")["guaranteed vcore"] == 4000
    none = dict.fromkeys(["running", "resuming", "failing", "completing", "completed", "failed"], 0)
    web = series(site, "yunikorn_queue_app", "state", queue="root.web")
    assert web == none | {"new": 0, "accepted": 1}
    ended = series(site, "yunikorn_queue_app_total", "state", queue="root.teams.red", moment=32)
    assert ended == {"completed": 1, "failed": 0}
    refused = {"rejected": 0, "error": 0}
    for name, label, expected in (
        ("application_total", "state", none | {"running": 1, "completed": 1}),
        ("application_submission_total", "result", {"new": 4, "accepted": 3, "rejected": 1}),
        ("container_allocation_attempt_total", "state", {"allocated": 4, "released": 2} | refused),
        ("node", "state", {"active": 2, "draining": 1, "decommissioned": 0, "failed": 0}),
    ):
        assert series(site, f"yunikorn_scheduler_{name}", label) == expected
    usage = series(site, "yunikorn_scheduler_vcore_node_usage_total", "range")
    assert (len(usage), [key for key in usage if usage[key]]) == (10, ["[0,10%]", "(70%,80%]"])
    for name, expected in (
        ("log_events_total", 43),
        ("log_last_event_timestamp_seconds", START + 200),
        ("preemptions_total", 1),
        ("rejected_commands_total", 0),
    ):
        assert series(site, f"hoofprint_{name}") == {"": expected}


def test_an_amount_that_returns_to_zero_reads_zero_even_after_a_restart():
    exotic = ask(200, "gang", "exotic", 0) | {"resources": {"fpga": 2}}  # which no node has
    site = Site([*COMMANDS, exotic])
    assert amounts(site, "root")["pending fpga"] == 2
    site.apply(at(210, "remove_app", app="shop"), at(210, "remove_app", app="gang"))
    site.apply(at(220, "remove_node", node="n1"), at(220, "remove_node", node="n2"))
    zeros = {
        f"{state} {kind}": 0
        for state in ("allocated", "pending", "preempting")
        for kind in ("fpga", "vcore")
    }
    for server in (site, Site(store=site.store)):
        assert amounts(server, "root") == zeros | {"maxRunningApps apps": 0}
        assert amounts(server, "root.batch").items() >= zeros.items()


def test_a_removed_queue_leaves_only_its_counter_which_goes_on_if_it_comes_back():
    site = Site(COMMANDS[:12])
    assert amounts(site, "root.teams.red")["allocated vcore"] == 1000
    site.apply(*COMMANDS[12:])
    counter = 'yunikorn_queue_app_total{queue="root.teams.red",state="%s"} %s'
    lines = [line for line in site.request("/metrics").text.splitlines() if "teams.red" in line]
    assert lines == [counter % ("completed", 1.0), counter % ("failed", 0.0)]
    site.apply(at(300, "add_app", app="next", user="bo", tags={"team": "red"}))
    site.apply(ask(300, "next", "k", 1), at(310, "release", app="next"), at(400, "tick"))
    assert counter % ("completed", 2.0) in site.request("/metrics").text


def test_rejected_asks_and_misdirected_nodes_are_counted():
    site = Site(COMMANDS)
    errors = [
        *(ask(200, app, "k", 1) for app in ("nobody", "short")),  # unknown, and ended
        *(ask(200, "gang", "k", vcore) for vcore in (0, -1)),
        ask(200, "gang", "k", 1, node="nowhere"),
    ]
    others = [
        ask(200, "gang", "k", 1, partition="edge"),
        at(200, "foreign", key="f", node="nowhere", resources={"vcore": 1}),
    ]
    nodes = [at(200, "add_node", node="n1", resources={}, partition=p) for p in ("edge", "default")]
    site.apply(*errors, *others, *nodes)
    attempts = series(site, "yunikorn_scheduler_container_allocation_attempt_total", "state")
    assert (attempts["error"], attempts["rejected"]) == (5, 7)
    assert series(site, "yunikorn_scheduler_node", "state")["failed"] == 1


def test_the_first_scrape_of_a_long_log_leaves_out_what_it_cannot_know_yet(monkeypatch):
    def lines(site):
        return {line for line in site.request("/metrics").text.splitlines() if line[0] != "#"}

    def held(*arguments):
        gate.wait(PATIENCE_S)
        return read_on(*arguments)

    site, gate, read_on = Site(COMMANDS), threading.Event(), dashboard_cache.read_on
    whole = lines(Site(store=site.store))
    monkeypatch.setattr(dashboard_cache, "_MOST_FOR_FIRST_SCRAPE", 10)
    monkeypatch.setattr(dashboard_cache, "read_on", held)
    first = lines(site)
    gate.set()
    assert first - whole == {"hoofprint_metrics_complete 0.0"}  # so no value is wrong
    assert 'yunikorn_scheduler_node{state="active"} 2.0' in first
    assert "hoofprint_preemptions_total 1.0" in whole - first
    eventually(lambda: lines(site) == whole)
    site.apply(*[at(200, "tick")] * 20)
    assert "hoofprint_metrics_complete 1.0" in lines(site)


def test_partitions_keep_their_series_apart():
    site = Site(TWO_PARTITIONS)
    roots = series(site, "yunikorn_queue_resource", "partition", queue="root", resource="apps")
    assert roots == {"": 0, "edge": 0}
    names = [line.rpartition(" ")[0] for line in site.request("/metrics").text.splitlines()]
    assert len(names) == len(set(names))


def test_tenths():
    assert [tenth(part, 1000) for part in (0, 100, 101, 900, 901, 5000)] == [0, 0, 1, 8, 9, 9]


def test_promtool_parses_them_and_objects_only_to_names_of_yunikorn():
    promtool = find_program("promtool")
    text = Site(TWO_PARTITIONS).request("/metrics").text
    done = subprocess.run(
        [promtool, "check", "metrics"], input=text, capture_output=True, encoding="utf-8"
    )
    gauges = [f"{kind}_node_usage" for kind in ("_9____", "gpu", "nvidia_com_gpu", "vcore")]
    assert done.returncode == 3  # remarks only; 1 is a failure to parse
    assert sorted(done.stderr.splitlines()) == sorted(
        f'yunikorn_scheduler_{name}_total non-counter metrics should not have "_total" suffix'
        for name in ("application", *gauges)
    )


def test_waits_by_queue_and_reason():
    store = log_of(
        sending.at(0, queues(leaf("a", most=4), leaf("b")), sending.node("n1", 8)),
        sending.at(1, sending.app("x"), sending.app("y", "root.b"), sending.ask("x", "runs", 4)),
        sending.at(10, sending.ask("x", "next", 2), sending.ask("y", "large", 6)),
        sending.at(30, sending.ask("x", "too-large", 5), sending.ask("x", "last", 2)),
    )
    commits = CommitTimes().after(0.003).after(0.2)
    text = exposition(state_at(store, store.head().seq), None, 100 * SECOND, commits).decode()
    for line in (
        'waiting_asks{queue="root.a",reason="queue_max"} 3.0',
        'waiting_asks{queue="root.b",reason="cluster_full"} 1.0',
        'never_runnable_asks{queue="root.a",reason="queue_max"} 1.0',
        'never_runnable_asks{queue="root.b",reason="cluster_full"} 0.0',
        'oldest_wait_seconds{queue="root.a",reason="queue_max"} 90.0',
        'commit_latency_seconds_bucket{le="0.0025"} 0.0',
        'commit_latency_seconds_bucket{le="0.1"} 1.0',
        "commit_latency_seconds_count 2.0",
    ):
        assert f"hoofprint_{line}" in text.splitlines()


def test_a_running_server_gives_its_commit_latency_and_the_oldest_wait(server):
    server.send(sending.ask("job", "too-large", 10**6))
    text = server.http.get("/metrics").text
    values = {s.name: s.value for f in text_string_to_metric_families(text) for s in f.samples}
    assert values["hoofprint_commit_latency_seconds_count"] == 2
    assert 0 < values["hoofprint_oldest_wait_seconds"] < PATIENCE_S
