"""The routes of a running server."""

import getpass
from contextlib import ExitStack
from datetime import datetime
from itertools import islice
from urllib.parse import quote

import pytest
from jsonschema import Draft202012Validator

from hoofprint.server import schemas
from hoofprint.server.effects import EVENTS_PER_PAGE, MAX_STREAMS
from hoofprint.server.guard import MAX_BODY_BYTES
from hoofprint.server.writes import MAX_COMMANDS
from tests.running import documents, run
from tests.server.servers import CONFIG, ask, eventually, release

SCHEMAS = schemas.components()
JSON = {"Content-Type": "application/json"}


def end_of(server):
    return server.send()["seq"]


def check_schema(name, answer):
    schema = {"$ref": f"#/components/schemas/{name}", "components": {"schemas": SCHEMAS}}
    Draft202012Validator(schema).validate(answer)
    return answer


def problem(response):
    return response.status_code, response.json()["code"]


def test_each_command_gets_its_outcome_after_the_commit(server):
    start = end_of(server)
    answer = server.send(ask("good", id="first"), ask("bad", app="nobody"))
    good, bad = answer["outcomes"]
    assert good == {
        "id": "first",
        "seq": start + 1,
        "accepted": True,
        "reason": None,
        "repeated": False,
    }
    assert not bad["accepted"]
    assert "nobody" in bad["reason"]
    (state,) = documents("state", "--db", server.db)
    assert (state["seq"], state["asks"]["good"]["state"]) == (answer["seq"], "allocated")


def test_without_tokens_the_actor_is_the_requests_or_the_servers_account(server):
    start = end_of(server)
    server.send({"op": "tick", "actor": "boss"}, {"op": "tick"})
    events = server.get("/v1/events", after=start)["events"]
    assert [event["actor"] for event in events] == ["boss", getpass.getuser()]


def test_a_repeated_id_gets_its_first_outcome(server):
    first = server.send(ask("once", id="a"), ask("never", app="nobody", id="b"))
    again = server.send(ask("once", id="a"), ask("never", app="nobody", id="b"))
    assert again["seq"] == first["seq"]
    assert again["outcomes"] == [outcome | {"repeated": True} for outcome in first["outcomes"]]
    other = server.send(release("once", id="a"))
    assert other["seq"] == first["seq"]
    assert other["outcomes"][0].items() >= (again["outcomes"][0] | {"conflict": True}).items()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "expected a JSON array"),
        (b'{"op": "tick"}', "expected a JSON array"),
        (b'[{"op": "tick"}, {"op": "tick"', "expected a JSON array"),
        pytest.param(b"[" * 100_000, "expected a JSON array", id="deep"),
        (b'[{"op": "tick"}, {"op": "ask"}]', "command 2: app: Field required"),
        (b'[{"op": "tick"}, {"op": "tick", "at": 5}]', "command 2: at: the server keeps the time"),
        (b'[{"op": "tick", "id": "\xff"}]', "command 1"),
        (b'[{"op": "tick", "\\ud800": 1}]', "surrogate|command 1|JSON"),
    ],
)
def test_a_malformed_request_applies_nothing(server, body, cause):
    start = end_of(server)
    response = server.http.post("/v1/commands", content=body, headers=JSON)
    assert problem(response) == (400, "malformed")
    assert any(words in response.json()["detail"] for words in cause.split("|"))
    assert end_of(server) == start


@pytest.mark.parametrize("path", ["/v1/commands", "/ws/v1/validate-conf"])
@pytest.mark.parametrize("chunked", [False, True])
def test_a_large_body_is_refused(server, path, chunked):
    parts = [b'[{"op": "tick"}', *[b" " * 2**20] * (MAX_BODY_BYTES >> 20), b"]"]
    body = iter(parts) if chunked else b"".join(parts)
    response = server.http.post(path, content=body, headers=JSON)
    assert response.status_code == 413
    assert "16 MiB" in response.json()["message" if "/ws/" in path else "detail"]


def test_too_many_commands_are_refused(server):
    assert problem(server.post(*[{"op": "tick"}] * (MAX_COMMANDS + 1))) == (413, "too_large")


def test_state_is_what_the_command_line_prints(server):
    foreign = {"op": "foreign", "key": "daemon", "node": "n1", "resources": {"vcore": 1}}
    seq = server.send(ask("now"), foreign)["seq"]
    state = server.get("/v1/state")
    assert [state] == documents("state", "--db", server.db)
    check_schema("State", state)
    server.send(release("now"))
    assert "now" not in server.get("/v1/state")["asks"]
    assert server.get("/v1/state", at=seq) == server.get("/v1/state", at=state["at"]) == state


def test_explain_is_what_the_command_line_prints(server):
    key = "team/huge ?\n\N{SNOWMAN}"
    seq = server.send(ask(key, resources={"vcore": 10**6}))["seq"]
    path = f"/v1/explain/{quote(key)}"
    waiting = server.get(path, at=seq)
    assert [waiting] == documents("explain", key, "--at", seq, "--db", server.db)
    assert check_schema("Explanation", waiting)["reasons"][0]["code"] == "cluster_full"
    server.send(release(key))
    assert server.get(path)["state"] != "pending"
    assert server.get(path, at=seq) == waiting
    server.send(ask("refused", app="nobody"))
    assert check_schema("Explanation", server.get("/v1/explain/refused"))["state"] == "rejected"


def test_a_wait_with_a_fraction_of_a_second_is_a_number(server):
    rare = {"example.com/rare": 1}
    server.send(ask("rare", resources=rare))
    server.send({"op": "add_node", "node": "rare", "resources": rare})
    assert check_schema("Explanation", server.get("/v1/explain/rare"))["placed"]["wait_s"] > 0
    server.send({"op": "remove_node", "node": "rare"})


def test_events_come_in_pages(server):
    end = server.send(*(ask(f"page-{n}") for n in range(5)))["seq"]
    server.send({"op": "tick"})
    events, after = [], 0
    while after is not None:
        page = server.get("/v1/events", after=after, limit=7, at=end)
        assert len(page["events"]) <= 7
        events, after = events + page["events"], page["next"]
    assert events == documents("log", "--to", end, "--db", server.db)
    one_of_each = {event["type"]: event for event in events}
    check_schema("EventPage", {"events": list(one_of_each.values()), "next": None})


@pytest.mark.parametrize(
    "filters",
    [
        {"type": ["ask_added", "ask_allocated"], "app": ["job"]},
        {"ask": ["filtered-1"]},
        {"node": ["n1"], "queue": ["root"], "partition": ["default"], "last": [3]},
        {"from": [2], "to": [4]},
    ],
)
def test_events_take_the_filters_of_log(server, filters):
    server.send(*(ask(f"filtered-{n}", id=f"filtered-{n}") for n in range(3)))
    events, after = [], 0
    while after is not None:
        page = server.get("/v1/events", after=after, limit=2 + len(events), **filters)
        events, after = events + page["events"], page["next"]
    options = [word for name in filters for value in filters[name] for word in (f"--{name}", value)]
    assert events == documents("log", *options, "--db", server.db)
    assert 0 < len(events) < end_of(server)


def test_a_wait_on_a_quiet_server_counts_up_to_now(server):
    server.send(ask("patient", resources={"vcore": 10**6}))
    first, second = (server.get("/v1/explain/patient") for _ in range(2))
    assert (first["seq"], first["ending"]) == (second["seq"], "now")
    assert datetime.fromisoformat(first["at"]) < datetime.fromisoformat(second["at"])
    assert "counted up to now" in run("explain", "patient", "--db", server.db).stdout
    server.send(release("patient"))


@pytest.mark.parametrize(
    ("path", "expected", "words"),
    [
        ("/v1/state?at=yesterday", (400, "malformed"), "not an event's number"),
        ("/v1/state?at=999999999", (400, "malformed"), "the log ends at"),
        ("/v1/state?partition=defualt", (404, "not_found"), "did you mean default"),
        ("/v1/explain/jbo", (404, "not_found"), "did you mean job"),
        ("/nowhere", (404, "not_found"), "/docs lists them"),
        ("/v1/states", (404, "not_found"), "/docs lists them"),
        ("/v1/commands", (405, "wrong_method"), "takes POST"),
        ("/v1/events?limit=0", (400, "malformed"), "limit"),
        ("/v1/events?application=job", (400, "malformed"), "no parameter application; this"),
        ("/v1/events?app=job&app=other", (400, "malformed"), "app may be given only once"),
        ("/v1/events?app=jbo", (404, "not_found"), "did you mean job"),
        ("/v1/events?type=ask_aded", (404, "not_found"), "did you mean ask_added"),
        ("/v1/events?at=1&to=2", (400, "malformed"), "not both"),
        ("/v1/state?time=1", (400, "malformed"), "this route takes at, partition"),
        ("/v1/explain/job?name=job", (400, "malformed"), "no parameter name"),
        ("/v1/effects?after=999999999", (400, "malformed"), "the log ends at"),
    ],
)
def test_a_bad_read_names_its_cause(server, path, expected, words):
    response = server.http.get(path)
    assert problem(response) == expected
    assert words in response.json()["detail"]


def test_a_load_balancer_may_ask_with_head(server):
    assert [server.http.head(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]


def test_yunikorns_routes_are_mounted(server):
    assert [p["name"] for p in server.get("/ws/v1/partitions")] == ["default"]
    assert server.get("/ws/v1/partition/default/nodes", at=1) == []
    assert server.http.post("/ws/v1/validate-conf", content=CONFIG).json()["allowed"]


def test_the_stream_tells_what_to_start_and_stop(server):
    with server.effects(params={"after": end_of(server)}) as effects:
        server.send(ask("line\u2028break"))
        start = next(effects)
        server.send(release("line\u2028break"))
        stop = next(effects)
    about = {"key": "line\u2028break", "app": "job", "node": "n1", "confirm": False}
    assert start.items() >= {**about, "action": "start", "resources": {"vcore": 1000}}.items()
    assert stop.items() >= {**about, "action": "stop", "reason": "STOPPED_BY_RM"}.items()


def test_a_stream_resumes_where_it_broke_off(server):
    keys = [f"resumed-{n}" for n in range(EVENTS_PER_PAGE + 100)]
    position = {"after": end_of(server)}
    server.send(*map(ask, keys))
    with server.effects(params=position) as effects:
        heard = list(islice(effects, 3))
    resume = {"Last-Event-ID": str(heard[-1]["seq"])}
    with server.effects(params=position, headers=resume) as effects:
        heard += islice(effects, len(keys) - 3)
    assert [effect["key"] for effect in heard] == keys


def test_streams_are_limited_and_their_places_come_back(server):
    def open_stream():
        stream = server.http.stream("GET", "/v1/effects", params={"after": end})
        response = streams.enter_context(stream)
        if response.is_error:
            response.close()  # or the tries would use up the client's connections
        return response.status_code

    end = end_of(server)
    with ExitStack() as streams:
        for _ in range(MAX_STREAMS):
            eventually(lambda: open_stream() == 200)
        assert open_stream() == 503
    with ExitStack() as streams:
        eventually(lambda: open_stream() == 200)


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Origin": "https://site.example"}, (403, "forbidden")),
        ({"Origin": "http://localhost:3000"}, (403, "forbidden")),
        ({"Origin": "null"}, (403, "forbidden")),
        ({"Host": "site.example"}, (403, "forbidden")),
        ({"Host": "127.0.0.1.site.example:9080"}, (403, "forbidden")),
        ({"Content-Type": "text/plain"}, (415, "not_json")),
        ({"Content-Type": "text/plain; application/json"}, (415, "not_json")),
    ],
)
def test_a_web_page_cannot_send_commands(server, headers, expected):
    start = end_of(server)
    assert problem(server.post({"op": "tick"}, headers=headers)) == expected
    assert end_of(server) == start


@pytest.mark.parametrize("path", ["/v1/state", "/ws/v1/partitions", "/metrics"])
def test_a_web_page_cannot_read(server, path):
    assert server.http.get(path, headers={"Host": "site.example"}).status_code == 403
    for host in ("localhost:9889", "[::1]:80", "127.0.0.1"):
        response = server.http.get(path, headers={"Host": host, "Origin": "https://site.example"})
        assert response.status_code == 200
        assert "access-control-allow-origin" not in response.headers


def test_other_writers_are_sent_to_the_server(server, tmp_path):
    (config := tmp_path / "queues.yaml").write_text(CONFIG.replace("jobs", "other"))
    start = end_of(server)
    for arguments in (["apply", "-"], ["config", "set", config]):
        result = run(*arguments, "--db", server.db, input='{"op": "tick"}')
        assert result.exit_code == 2
        assert "send commands to it" in result.stderr
    assert server.send({"op": "tick"})["seq"] == start + 1
