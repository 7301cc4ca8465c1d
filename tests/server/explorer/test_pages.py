"""The HTML, without a browser."""

import asyncio
import html
import json
import re
import shutil
from urllib.parse import parse_qsl

import httpx
import pytest

from hoofprint.eventstore import open_store
from hoofprint.report.overview import building
from hoofprint.server.explorer import reading
from hoofprint.server.explorer.viewing import explorer_app
from tests import observed
from tests.running import apply, output
from tests.server.servers import ask, cluster


def screen(db, status=200, **query):
    async def ask_app(store):
        transport = httpx.ASGITransport(explorer_app(store))
        async with httpx.AsyncClient(transport=transport) as client:
            return await client.get("http://localhost/explorer/parts/screen", params=query)

    with open_store(db) as store:
        response = asyncio.run(ask_app(store))
    assert response.status_code == status, response.text
    return response.text


def words(page):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


@pytest.mark.slow
def test_every_link_of_the_main_pages_leads_to_a_page(demo):
    pages = [screen(demo, **query) for query in ({}, {"ask": "train-3"}, {"vs": 100, "at": 125})]
    links = {html.unescape(link) for page in pages for link in re.findall(r'href="\?(.*?)"', page)}
    assert len(links) > 60
    for link in sorted(links):
        assert "has no such" not in screen(demo, **dict(parse_qsl(link))), link


def test_an_observed_log_says_so_and_shows_its_gap_and_its_scheduler_s_words(db):
    apply(db, *observed.COMMANDS)
    page = screen(db, at="1970-01-01T00:02:00Z")
    for said in (
        "observes another scheduler",
        "History is missing",
        "Insufficient cpu",
        "shop/web",
    ):
        assert said in words(page)
    assert '<rect class="gap" x="50.0%" width="25.0%"' in page
    assert 'href="?ask=web-1"' in screen(db, q="SHOP/w")
    assert "Its scheduler says: 0/1 nodes" in words(screen(db, ask="web-1", at="1970-01-01T00:02"))
    assert 'href="?ask=web-1"' in screen(db, ask="etl-1")


def test_a_log_that_is_still_being_read_says_so_and_has_the_right_figures(demo, db, monkeypatch):
    monkeypatch.setattr(building, "_BLOCK", 50)
    monkeypatch.setattr(reading, "_CATCH_UP_S", 0)
    shutil.copy(demo, db)
    pages = [screen(db, app="train") for _ in range(3)]
    progress = [re.findall(r"first time: (\d+) of", page) for page in pages]
    assert progress == [["50"], ["100"], []]
    assert len({page.partition('class="heading"')[2] for page in pages}) == 1
    assert "train-4" in pages[0]


def test_an_empty_log_says_how_to_get_history(db):
    open_store(db, write=True).close()
    assert "hoofprint record" in screen(db)


@pytest.mark.parametrize(
    ("query", "status", "said"),
    [
        ({"at": "noon"}, 400, "is not an event's number"),
        ({"at": 9999}, 400, "the log ends at"),
        ({"skip": "-1"}, 400, "cannot be read"),
        ({"tz": "Berlin"}, 400, "did you mean Europe/Berlin?"),
        ({"resource": "vcores"}, 404, "did you mean vcore?"),
        ({"partition": "other"}, 404, "no partition other"),
        ({"app": "nobody"}, 200, "no such application"),
        ({"app": "train", "at": 5}, 200, "not there yet"),
        ({"at": 0, "vs": 0}, 200, "before the log's first event"),
        ({"from": 9, "to": 9, "utm_source": "mail"}, 200, "reports-3"),
        ({"from": "2999-01-01", "to": "1970-01-01"}, 200, "reports-3"),
        ({"ask": "reports-3", "tz": "Asia/Tokyo"}, 200, "2026-03-02 18:22:00"),
    ],
)
def test_an_odd_address_gets_a_plain_answer(demo, query, status, said):
    assert said in words(screen(demo, status, **query))


def test_the_map_goes_on_to_another_page_before_it_is_a_megabyte(db):
    names = [f"{n:04}{'é' * 200}" for n in range(900)]
    nodes = ({"op": "add_node", "node": name, "resources": {"vcore": 1}} for name in names)
    apply(db, *(command | {"at": 1} for command in [*cluster(), *nodes, ask("a")]))
    seen = 0
    while cells := (page := screen(db, list="nodes", skip=seen)).count("data-node="):
        assert len(page.encode()) < 10**6
        seen += cells
    assert seen == 901


def test_the_demo_ends_by_naming_the_command(db):
    assert output("demo", "--db", db).endswith(f"hoofprint view --db {db}\n")


def test_partitions_are_kept_apart(db):
    tree = [{"name": "root", "submitacl": "*"}]
    config = json.dumps({"partitions": [{"name": n, "queues": tree} for n in ("east", "west")]})
    node = {"op": "add_node", "node": "n1", "partition": "west", "resources": {"vcore": 7}}
    apply(db, {"op": "configure", "config": config, "at": 1}, node | {"at": 2})
    assert "There are no nodes" in screen(db)
    assert "0 of 7" in screen(db, partition="west")
    assert 'href="?partition=west&amp;node=n1"' in screen(db, q="n1")
