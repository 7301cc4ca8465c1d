"""The command line, the routes and the Python API give one answer to one question."""

import asyncio
import json
import shlex
from collections.abc import Iterator
from decimal import Decimal

import anyio
import httpx
import jsonschema_rs
import pytest
from fastapi import Request
from starlette.requests import ClientDisconnect

import hoofprint
from hoofprint.output.documents import to_json
from hoofprint.server import questions, readers, schemas
from tests.running import documents

RATES = {"currency": "EUR", "rates": {"vcore": Decimal("36.5")}}
RATES_TEXT = "{currency: EUR, rates: {vcore: 36.5}}"
SCHEMAS = schemas.SCHEMAS | schemas.components()

QUESTIONS = [
    (
        "usage --by queue --from 1970-01-01T02:00:30 --tz +02:00",
        "usage?by=Queue&from=1970-01-01T02:00:30&tz=+02:00",
        lambda log: log.usage("queue", start="1970-01-01T00:00:30"),
    ),
    (
        "jobs --sort wait --limit 2 --to 40",
        "jobs?sort=wait&limit=2&to=40",
        lambda log: log.jobs(sort="wait", limit=2, end=40),
    ),
    (
        "jobs --user etl --outcome running",
        "jobs?user=etl&outcome=running",
        lambda log: log.jobs(user="etl", outcome="running"),
    ),
    (
        "bill --month 1970-01 --tz Asia/Tokyo --by user,app --rates -",
        f"bill?month=1970-01&tz=Asia/Tokyo&by=user,app&rates={RATES_TEXT}",
        lambda log: log.bill("1970-01", tz="Asia/Tokyo", by=["user", "app"], rates=RATES),
    ),
    ("story etl --kind app", "story/etl?kind=app", lambda log: log.story("etl", kind="app")),
    ("diff 5 30", "diff?from=5&to=30", lambda log: log.diff(5, 30)),
    (
        "when 'cluster waiting > 0'",
        "when?condition=cluster waiting > 0",
        lambda log: log.when("cluster waiting > 0"),
    ),
    ("config history", "config/history", lambda log: log.config_history()),
    ("config show --at 20", "config?at=20", None),
    (
        "whatif --set preemption.enabled=false --add-nodes 1:n1 --app shop",
        "whatif?set=preemption.enabled=false&add_nodes=1:n1&app=shop",
        lambda log: log.whatif("preemption.enabled=false", add_nodes="1:n1", app="shop"),
    ),
    (
        "explain shop-1 --at 1970-01-01T09:00:45 --tz Asia/Tokyo",
        "explain/shop-1?at=1970-01-01T09:00:45&tz=Asia/Tokyo",
        None,
    ),
    ("explain shop --wait", "wait/shop", lambda log: log.explain_wait("shop")),
    (
        "explain shop-1 --eta --at 1970-01-01T00:00:45Z",
        "eta/shop-1?at=1970-01-01T00:00:45Z",
        lambda log: log.explain_eta("shop-1", "1970-01-01T00:00:45Z"),
    ),
    ("explain etl-2", "explain/etl-2", lambda log: log.explain("etl-2")),
]


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.mark.parametrize(("command", "route", "method"), QUESTIONS, ids=[q[0] for q in QUESTIONS])
def test_each_door_gives_what_json_prints(command, route, method, db, url, switch, http):
    printed = documents(*shlex.split(command), "--db", db, input=RATES_TEXT)
    assert printed
    answer = http.get(f"{url}/v1/{route}").json()
    assert (answer if isinstance(answer, list) else [answer]) == printed
    schema = switch.requests[-1]["route"].responses[200]["content"]["application/json"]["schema"]
    jsonschema_rs.validate(schema | {"components": {"schemas": SCHEMAS}}, answer)
    for place in (db, url) if method else ():
        with hoofprint.open_log(place) as log:
            found = method(log)
            parts = found if isinstance(found, Iterator) else [found]
            assert [json.loads(to_json(part)) for part in parts] == printed


def test_the_results_are_typed(db):
    with hoofprint.open_log(db) as log:
        # bo's two cores ran from second 60, when the victim went, to 90, when the node did.
        assert log.usage().rows["bo"] == {"vcore": 2000 * 30}
        costs = {line.user: line.cost for line in log.bill(by="user", rates=RATES).lines}
        assert costs["bo"] == Decimal("0.61")  # a sixtieth of 36.5
        with pytest.raises(hoofprint.HoofprintError, match="by: 'colour' is not one of user"):
            log.usage("colour")


@pytest.mark.parametrize(
    ("route", "status", "message"),
    [
        (
            "usage?at=3",
            400,
            "there is no parameter at; this route takes by, from, partition, to, tz",
        ),
        ("usage?tz=Berlin", 400, "did you mean Europe/Berlin?"),
        ("jobs?outcome=fine", 400, "outcome: 'fine' is not one of Completed"),
        ("jobs?limit=0", 400, "limit: it must be from 1"),
        ("bill?month=1970-01&to=3", 400, "not both"),
        ("bill?rates={currency: EUR}", 400, "rates, line 1: rates is missing"),
        ("whatif?add_nodes=nodes.csv", 400, "is not N or N:NODE"),
        ("whatif?save=new.db", 400, "there is no parameter save"),
        ("story/nobody", 404, "nobody"),
    ],
)
def test_a_wrong_question_is_refused(route, status, message, url, http):
    response = http.get(f"{url}/v1/{route}")
    assert response.status_code == status
    assert message in response.json()["detail"]


@pytest.mark.parametrize("route", ["jobs", "usage", "story/etl", "config/history", "diff?from=1"])
def test_too_long_an_answer_is_refused_and_not_cut(route, url, http, monkeypatch):
    monkeypatch.setattr(questions, "MAX_ANSWER_BYTES", 200)
    assert http.get(f"{url}/v1/{route}").json()["code"] == "too_large"


def test_every_question_goes_with_the_past():
    assert all(route.path.startswith(readers.LONG_READS) for route in questions.router.routes)


def test_a_long_read_ends_when_its_client_leaves():
    async def hang_up():
        return {"type": "http.disconnect"}

    request = Request({"type": "http"}, hang_up)
    with pytest.raises(ClientDisconnect):
        asyncio.run(readers._while_connected(request, anyio.sleep_forever))
