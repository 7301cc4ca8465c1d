"""Details of YuniKorn's answers that its clients rely on."""

from hashlib import sha256
from unittest.mock import patch

import pytest
import yaml

from hoofprint.domain.config import load_config
from hoofprint.domain.config.document import Section
from hoofprint.domain.time import SECOND
from hoofprint.server.dashboard_cache import DashboardHistoryCache
from hoofprint.server.yunikorn import config_documents
from tests.server.yunikorn.history import COMMANDS, PARTITION, START, Site, ask, at

CONFIG = """
partitions:
  - placementrules: [{name: user, create: true}]
    queues: [{name: root, submitacl: "*", queues: [%s]}]
  - name: other
    limits: [{users: [ana], maxapplications: 1}]
    queues: [{name: a}]
"""


def details(site, kind, **parameters):
    """The codes of the records of one type of event."""
    records = site.get("/ws/v1/events/batch")["EventRecords"]
    ids = [event.seq - 1 for event in site.store.events(types=[kind])]
    for n in ids:  # a page need not hold the cause
        assert site.get("/ws/v1/events/batch", start=n, count=1)["EventRecords"] == [records[n]]
    return [records[n].get("eventChangeDetail") for n in ids]


def test_work_lost_with_its_node_has_a_code_of_its_own():
    site = Site(
        [
            at(0, "configure", config=CONFIG % ""),
            at(0, "add_node", node="n1", resources={"vcore": 8}),
            at(0, "foreign", key="f", node="n1", resources={"vcore": 1}),
            at(0, "add_app", app="etl", user="ana"),
            *(ask(0, "etl", key, 1) for key in "abc"),
            at(1, "release", app="etl", key="a"),
            at(1, "remove_node", node="n1"),
        ]
    )
    assert details(site, "allocation_released") == [500, 504, 504]
    assert details(site, "foreign_allocated") == details(site, "foreign_released") == [303]


def test_a_removed_queue_is_dynamic_unless_it_had_been_configured():
    come, go = at(0, "add_app", app="etl", user="ana"), at(0, "remove_app", app="etl")
    without, adopting = (at(0, "configure", config=CONFIG % q) for q in ("", "{name: ana}"))
    site = Site()
    for command in (without, come, go, come, adopting, go, without, come, go):
        site.apply(command)
    assert details(site, "queue_removed") == [401, None, 401]


def test_an_empty_start_or_count_is_the_default(site):
    assert site.get("/ws/v1/events/batch?start=&count=") == site.get("/ws/v1/events/batch")


def test_each_partition_of_the_configuration_has_a_name_and_a_root():
    site = Site([at(0, "configure", config=CONFIG % "")])
    answer = site.request("/ws/v1/config", headers={"Accept": "application/json"})
    first, other = answer.json()["Partitions"]
    assert (first["Name"], first["Queues"][0]["Parent"]) == ("default", True)
    root = {"Name": "root", "Parent": True, "Queues": [{"Name": "a"}], "Limits": other["Limits"]}
    assert other["Queues"] == [root]
    text = site.request("/ws/v1/config").text
    assert load_config(text).partitions == load_config(CONFIG % "").partitions


def test_the_checksum_leaves_an_old_one_out():
    text = Site(COMMANDS[:1]).request("/ws/v1/config").text
    again = Site([at(0, "configure", config=text)]).request("/ws/v1/config").text
    bare = text[: text.index("checksum: ")] + "\n"
    assert yaml.safe_load(again)["checksum"] == sha256(bare.encode()).hexdigest().upper()


def test_the_configuration_as_json_can_hold_every_key_of_the_file():
    typed = {frozenset(k.__struct_fields__) for k in config_documents._Section.__subclasses__()}
    assert typed == {
        frozenset(s.model_fields) - {"line", "lines"} for s in Section.__subclasses__()
    }


@pytest.mark.parametrize(
    "path", ["queue/root.batch", "queue/root.batch/applications", "application/gang", "node/n1"]
)
def test_a_last_slash_is_redirected_away(site, path):
    response = site.request(f"{PARTITION}/{path}/?at=28", follow_redirects=True)
    assert response.json() == site.get(f"{PARTITION}/{path}", at=28)


def test_a_name_may_end_in_a_slash():
    site = Site([*COMMANDS[:1], at(0, "add_node", node="n/", resources={})])
    assert site.get(f"{PARTITION}/node/n/")["nodeID"] == "n/"
    assert site.request(f"{PARTITION}/node/").status_code == 404


def test_large_answers_are_compressed_for_those_who_ask(site):
    def encoding(path, accepted):
        response = site.request(path, headers={"Accept-Encoding": accepted})
        return response.headers.get("content-encoding")

    assert encoding("/metrics", "gzip") == "gzip"
    assert encoding("/metrics", "identity") is encoding("/ws/v1/clusters", "gzip") is None


def test_a_log_that_is_ahead_of_the_clock_is_not_healthy(site):
    with patch("hoofprint.server.yunikorn.routes.wall_clock", lambda: START * SECOND):
        health = site.get("/ws/v1/scheduler/healthcheck")
    [failed] = [check for check in health["HealthChecks"] if not check["Succeeded"]]
    assert health["Healthy"] is False
    assert (
        "ahead of the clock: its time stands at 2001-09-09T01:50:20Z" in failed["DiagnosisMessage"]
    )


def test_the_history_of_a_rewound_log_is_read_again():
    lost, real = Site(COMMANDS).store, Site([*COMMANDS[:3], *[at(9, "tick")] * 50]).store
    cache = DashboardHistoryCache(lost)
    assert cache.at(43).totals["victim_marked"] == 1
    cache._store = real
    for seq in (43, 50):
        assert cache.at(seq) == DashboardHistoryCache(real).at(seq)
