from hashlib import sha256
from unittest.mock import patch
from urllib.parse import quote

import pytest
import yaml
from msgspec.structs import replace

from hoofprint.domain.commands import MAX_CONFIG_LENGTH
from hoofprint.domain.config import load_config
from hoofprint.domain.time import SECOND
from hoofprint.eventstore import StoreError
from tests.server.yunikorn.history import COMMANDS, CONFIG, PARTITION, START, Site, ask, at, ns

NAMES = {
    "partition": "default",
    "queue": "root.batch",
    "application": "gang",
    "state": "active",
    "node": "n1",
    "user": "ana",
    "group": "ml",
    "name": "gang",
}


def yunikorn_paths(site):
    paths = site.app.openapi()["paths"]
    return [(path, item) for path, item in paths.items() if not path.startswith("/v1/")]


def readable_paths(site):
    return [path for path, item in yunikorn_paths(site) if "get" in item]


def test_each_route_answers_of_the_past_as_it_did_then(site):
    then = Site(COMMANDS[:12])
    assert len(readable_paths(site)) == 24
    for path in (path.format(**NAMES) for path in readable_paths(site)):
        expected = then.request(path)
        assert expected.status_code == 200, path
        for moment in (28, "2001-09-09T01:47:30Z", "-170s"):
            assert site.request(path, params={"at": moment}).text == expected.text, (path, moment)


@pytest.mark.parametrize("path", ["/v1/state", "/v1/explain/gang", "/v1/events", "/metrics"])
def test_at_may_be_empty_or_have_a_plus_that_is_not_escaped(site, path):
    now, then = site.request(path).text, site.request(f"{path}?at=28").text
    assert site.request(f"{path}?at=").text == now != then
    for time in ("T03:47:30+02:00", "T03:47:30.0+0200", "%2001:47:30", "+01:47:30Z"):
        assert site.request(f"{path}?at=2001-09-09{time}").text == then


def test_an_empty_log_has_no_partitions():
    site = Site()
    for path in readable_paths(site):
        status = site.request(path.format(**NAMES)).status_code
        assert status == (404 if "{partition}" in path else 200), path
    assert site.get("/ws/v1/partitions") == site.get("/ws/v1/history/apps") == []


@pytest.mark.parametrize(
    ("path", "status", "message"),
    [
        ("/ws/v1/partition/other/queues", 404, "Partition not found"),
        (f"{PARTITION}/applications/a%2Fb", 404, "there is no such route; /docs lists them"),
        (f"{PARTITION}/queues?at=0", 404, "Partition not found"),
        (f"{PARTITION}/queue/root.teams.red", 404, "Queue not found"),
        (f"{PARTITION}/queue/root..a", 400, "Invalid queue name"),
        (f"{PARTITION}/queue/root.%00/applications", 400, "Invalid queue name"),
        (f"{PARTITION}/node/%ff%0A%00", 404, "Node not found"),
        (f"{PARTITION}/application/nothing", 404, "Application not found"),
        (f"{PARTITION}/queue/root.web/application/gang", 404, "Application not found"),
        (f"{PARTITION}/usage/user/zed", 404, "User not found"),
        (f"{PARTITION}/usage/user/1%20z", 400, "Invalid user name"),
        (f"{PARTITION}/usage/group/zed", 404, "Group not found"),
        (f"{PARTITION}/usage/group/a$", 400, "Invalid group name"),
        (f"{PARTITION}/applications/new", 400, "state must be one of: active, completed, rejected"),
        (f"{PARTITION}/queue/root/applications/completed", 400, "state must be one of: active"),
        (
            f"{PARTITION}/applications/active?status=failed",
            400,
            "status must be one of: new, accepted, running, resuming, completing, failing",
        ),
        ("/metrics?at=44", 400, "there is no event 44: the log ends at 43"),
        ("/ws/v1/events/batch?count=0", 400, "count: Input should be greater than or equal to 1"),
    ],
)
def test_refusals(site, path, status, message):
    response = site.request(path)
    body = {"status_code": status, "message": message, "description": message}
    assert (response.status_code, response.json()) == (status, body)


@pytest.mark.parametrize(
    "text", ["\0", "9" * 30, "9" * 5000, "-" + "9" * 12 + "w", "8999-12-31", "\u0663", "%ff", " "]
)
def test_an_odd_parameter_is_no_server_error(site, text):
    for path, item in site.app.openapi()["paths"].items():
        [(method, operation)] = item.items()
        for parameter in operation["parameters"]:
            odd, in_path = {parameter["name"]: text}, parameter["in"] == "path"
            url = path.format(**NAMES | ({parameter["name"]: quote(text)} if in_path else {}))
            status = site.request(url, method, params=None if in_path else odd).status_code
            assert status in (200, 400, 404), (url, odd)


def test_names_with_a_slash_may_be_escaped_once_or_twice():
    app = at(0, "add_app", app="x/y", user="corp/bo", tags={"team": "a/b#1"})
    site = Site([*COMMANDS[:2], app, ask(0, "x/y", "k", 1)])
    for queue, user in (("a%2Fb%231", "corp%2Fbo"), ("a%252Fb%25231", "corp%252Fbo")):
        path = f"{PARTITION}/queue/root.teams.{queue}"
        assert site.get(path)["queuename"] == "root.teams.a/b#1"
        assert site.get(f"{path}/applications") == [site.get(f"{path}/application/x%2Fy")]
        assert site.get(f"{PARTITION}/usage/user/{user}")["userName"] == "corp/bo"


def test_an_unreadable_log_is_a_503_that_hides_its_location(site):
    with patch.object(site.store, "head", side_effect=StoreError("it is down", "/secret.db")):
        response = site.request("/ws/v1/partitions?at=1")
    assert (response.status_code, response.json()["message"]) == (503, "it is down")


def history(site, kind, field, **parameters):
    return [(s["timestamp"], s[field]) for s in site.get(f"/ws/v1/history/{kind}", **parameters)]


def test_history_has_each_minute_and_the_end(site):
    times = [ns(second) for second in (0, 60, 120, 180, 200)]
    assert history(site, "apps", "totalApplications") == list(zip(times, "02111", strict=True))
    assert history(site, "containers", "totalContainers") == list(zip(times, "03222", strict=True))


def test_the_history_of_a_live_log_reaches_the_present(site):
    with patch("hoofprint.server.viewpoint.wall_clock", lambda: (START + 250) * SECOND):
        assert history(site, "apps", "totalApplications")[-2:] == [(ns(240), "1"), (ns(250), "1")]


def test_history_covers_one_day():
    site = Site([*COMMANDS, at(90_000, "tick")])
    day = history(site, "apps", "totalApplications", at="2001-09-10T01:47:00Z")
    assert (len(day), day[:2]) == (1440, [(ns(60), "2"), (ns(120), "1")])


def test_the_configuration_as_yaml_means_what_the_file_did(site):
    response = site.request("/ws/v1/config")
    assert response.headers["content-type"] == "application/x-yaml"
    assert load_config(response.text).partitions == load_config(CONFIG).partitions
    assert yaml.safe_load(response.text)["checksum"] == sha256(CONFIG.encode()).hexdigest().upper()


def test_the_configuration_as_json(site):
    document = site.request("/ws/v1/config", headers={"Accept": "application/json"}).json()
    [partition] = document["Partitions"]
    assert partition["NodeSortPolicy"] == {"Type": "binpacking", "ResourceWeights": {"vcore": 1.5}}
    assert partition["PlacementRules"][0]["Create"] is True
    assert partition["Queues"][0]["SubmitACL"] == "*"
    assert partition["Queues"][0]["Queues"][0] == {
        "Name": "batch",
        "MaxApplications": 5,
        "Resources": {"Max": {"vcore": "8"}},
        "Limits": [
            {"Users": ["ana"], "MaxResources": {"vcore": "7"}},
            {"Groups": ["ml"], "MaxApplications": 3},
        ],
    }


def test_an_empty_configuration_shows_the_default():
    text = Site([at(0, "configure", config="")]).request("/ws/v1/config").text
    assert load_config(text).partitions == load_config("").partitions


def test_validate_conf(site):
    def post(body):
        return site.request("/ws/v1/validate-conf", "POST", content=body)

    assert post(CONFIG).json() == {"allowed": True}
    assert post(b"\xff").json() == {"allowed": False, "reason": "the file is not UTF-8"}
    verdict = post(CONFIG.replace("name: web", "name: batch")).json()
    assert verdict["allowed"] is False and verdict["reason"].startswith("line 25: ")
    assert post(b" " * (MAX_CONFIG_LENGTH + 1)).json()["status_code"] == 413


def test_health_reports_totals_that_disagree():
    site = Site(COMMANDS)
    assert site.get("/ws/v1/scheduler/healthcheck")["Healthy"] is True
    state = site.engine.state
    cluster = state.partitions["default"]
    nodes = cluster.nodes.set("n1", replace(cluster.nodes["n1"], allocated={}))
    broken = replace(state, partitions={"default": replace(cluster, nodes=nodes)})
    with patch("hoofprint.engine.replay.StateCache.at", return_value=broken):
        health = site.get("/ws/v1/scheduler/healthcheck")
    [check] = health["HealthChecks"]
    assert (health["Healthy"], check["Succeeded"]) == (False, False)
    assert "n1" in check["DiagnosisMessage"]


def test_event_records(site):
    batch = site.get("/ws/v1/events/batch")
    records = batch["EventRecords"]
    assert (batch["LowestID"], batch["HighestID"], len(records)) == (0, 42, 43)
    assert records[17].pop("message").startswith("placeholder p1 of gang freed")
    assert records[17] == {
        "type": 2,
        "objectID": "gang",
        "referenceID": "p1",
        "eventChangeType": 3,
        "eventChangeDetail": 503,
        "timestampNano": ns(25),
        "resource": {"resources": {"vcore": {"value": 3000}}},
    }
    fields = ("type", "objectID", "referenceID", "eventChangeType", "eventChangeDetail")
    expected = {
        0: (4, "root", None, 1, 400),
        1: (3, "n1", None, 2, None),
        3: (3, "n1", "agent", 2, 303),
        4: (2, "gang", None, 2, 203),
        6: (2, "gang", "p1", 2, 201),
        9: (2, "gang", "p1", 2, 200),
        13: (2, "gang", None, 1, 206),
        20: (2, "lost", None, 1, 202),
        22: (4, "root.teams.red", None, 2, 401),
        37: (3, "n1", "front", 2, 306),
        39: (1, "p2", "gang", None, None),
        42: (None,) * 5,
    }
    assert {index: tuple(map(records[index].get, fields)) for index in expected} == expected


def test_event_pages(site):
    def page(**parameters):
        return site.get("/ws/v1/events/batch", **parameters)["EventRecords"]

    assert page(count=40) + page(start=40, count=10**30) == page()
    assert page(start=43) is page(start=10**30) is None
