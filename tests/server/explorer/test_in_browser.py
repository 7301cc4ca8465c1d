"""The three questions in a real browser. The command line supplies the expected figures."""

import json
import re
import subprocess
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from hoofprint.output.units import elapsed
from tests.checkout import HOOFPRINT
from tests.running import apply, documents, output
from tests.server.servers import PATIENCE_S, Server, ask, cluster, release

TOKEN = "a-token-of-enough-letters"
MARKUP = '"></svg><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}&at=1#%'
SACCT = """\
JobID|User|Account|Partition|Submit|Start|End|State|NCPUS|NNodes|NodeList
101|ana|lab|main|2026-03-02T09:00:00|2026-03-02T09:00:00|2026-03-02T10:00:00|COMPLETED|8|1|n1
102|bo|lab|main|2026-03-02T09:10:00|2026-03-02T10:00:00|2026-03-02T11:00:00|COMPLETED|6|1|n1
103|ana|art|main|2026-03-02T09:20:00|2026-03-02T09:25:00|2026-03-02T10:30:00|FAILED|3|1|n2
"""


@contextmanager
def viewing(db):
    command = [*HOOFPRINT, "view", "--json", "--db", db]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()
        assert (process.wait(PATIENCE_S), process.stderr.read()) == (0, b"")


@pytest.fixture(scope="module")
def demo_url(demo):
    with viewing(demo) as url:
        yield url


@contextmanager
def opened(browser, url, width=1280, expected=None, **options):
    """The page must reach no other host, and raise no complaint or dialog."""
    with browser.new_page(viewport={"width": width, "height": 900}, **options) as page:
        page.set_default_timeout(PATIENCE_S * 1000)
        noise, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(str(what)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        yield settled(page)
        assert [text for text in noise if not (expected and expected in text)] == []
        assert {urlsplit(request).netloc for request in requests} == {urlsplit(url).netloc}
        assert not [request for request in requests if TOKEN in request]


def settled(page):
    page.wait_for_selector("main[aria-busy=false]", state="attached")
    return page


def address(page):
    return dict(parse_qsl(urlsplit(settled(page).url).query))


def press(page, *keys):
    for key in keys:
        settled(page).keyboard.press(key)
    return address(page)


def point(page, share):
    box = page.locator(".ground").bounding_box()
    return box["x"] + share * box["width"], box["y"] + 30


def assert_shows_state(page, db):
    seq = settled(page).locator("#chart").get_attribute("aria-valuenow")
    [state] = documents("state", "--db", db, "--at", seq)

    def cores(amounts, missing="0"):
        return f"{amounts['vcore'] / 1000:g}" if amounts and "vcore" in amounts else missing

    def rows(panel):
        return {
            row.locator("a").first.get_attribute("title"): row.locator(".figure").all_inner_texts()
            for row in page.locator(f"#{panel} tbody tr").all()
        }

    dash = "\N{EN DASH}"
    assert page.locator("#total-use b").inner_text() == cores(state["totals"]["allocated"])
    assert rows("queues") == {
        path: [
            cores(q["allocated"]),
            cores(q["guaranteed"], dash),
            cores(q["max"], dash),
            cores(q["pending"]),
        ]
        for path, q in state["queues"].items()
    }
    assert [text.split(",")[0] for text in page.locator(".labelled small").all_inner_texts()] == [
        f"{cores(node['allocated'])} of {cores(node['capacity'])}"
        for node in state["nodes"].values()
    ]
    assert {user: row[0] for user, row in rows("users").items()} == {
        user: cores(levels["root"]["usage"])
        for user, levels in state["users"].items()
        if levels["root"]["usage"] or levels["root"]["applications"]
    }
    waiting = {each["application"] for each in state["asks"].values() if each["state"] == "pending"}
    assert page.locator("#waiting li").count() == len(waiting)
    return state


def assert_shows_why(page, db, key):
    at = [f"--at={moment}"] if (moment := address(page).get("at")) else []
    [explanation] = documents("explain", key, "--db", db, *at)
    [wait] = documents("explain", key, "--wait", "--db", db, *at)
    [story] = documents("story", key, "--kind=ask", "--db", db)
    said = page.locator("#why").text_content()
    for told in (explanation, *explanation["reasons"]):
        assert told["message"] in said
    assert wait["by_code"]
    assert page.locator("#wait .figure").all_inner_texts() == [
        elapsed(round(seconds * 10**6)) for seconds in wait["by_code"].values()
    ]
    [whole] = documents("explain", key, "--wait", "--db", db)  # a bar goes on past the moment
    waited = page.locator("#asks td.figure").first.inner_text()
    assert waited == elapsed(round(whole["waited_s"] * 10**6))
    assert page.locator("#story .when span").all_inner_texts() == [
        f"#{entry['event']['seq']}" for entry in story["entries"]
    ]


def search(page, text):
    page.get_by_role("searchbox").fill(text)
    press(page, "Enter")
    page.locator("#matches li", has_text="ask").first.get_by_role("link").click()


def test_the_three_questions_on_the_demo(browser, demo, demo_url):
    with opened(browser, demo_url) as page:
        assert page.locator(".mark").count() == 2
        page.mouse.click(*point(page, 35 / 120))
        assert address(page) == {"at": "2026-03-02T09:35:00Z"}
        assert_shows_state(page, demo)

        page.locator("#waiting").get_by_role("link", name="backfill-1").click()
        assert_shows_why(page, demo, "backfill-1")
        page.locator("#why").get_by_role("link", name="node-1").first.click()
        assert address(page) == {"at": "2026-03-02T09:35:00Z", "node": "node-1"}
        page.go_back()
        page.get_by_role("heading", name="backfill-1").wait_for()


@pytest.mark.slow
def test_zooming_comparing_and_the_events_behind_a_figure(browser, demo, demo_url):
    with opened(browser, demo_url) as page:
        page.mouse.move(*point(page, 0.75))
        page.mouse.down()
        page.mouse.move(*point(page, 0.5), steps=3)
        page.mouse.up()
        assert address(page) == {"from": "2026-03-02T10:00:00Z", "to": "2026-03-02T10:30:00Z"}
        page.locator(".preempted-mark").click()
        assert "marked for preemption" in settled(page).locator(".last").inner_text()
        first = press(page, "c")["vs"]
        page.mouse.click(*point(page, 0.9))
        [diff] = documents("diff", first, address(page)["at"], "--db", demo)
        changed = page.locator("#changes details", has_text="Asks").locator("li a")
        assert changed.all_text_contents() == list(diff["asks"]) != []

        page.locator("#queues tr", has_text="web").locator(".figure a").first.click()
        events = documents("log", "--queue=root.web", "--type=ask_allocated", "--db", demo)
        shown = settled(page).locator("#events .when span").all_inner_texts()
        assert shown == [f"#{event['seq']}" for event in events] != []

        search(page, "train-3")
        assert_shows_why(page, demo, "train-3")
        page.locator("#why").get_by_role("link", name="checkout-1").first.click()
        assert address(page)["ask"] == "checkout-1"


@pytest.mark.slow
def test_the_keyboard_reaches_everything_and_back_retraces_it(browser, demo, demo_url):
    with opened(browser, demo_url) as page:
        assert press(page, "Home", ".", ".", ",") == {"at": "2"}
        for _ in range(5):  # faster than the server answers
            page.keyboard.press(".")
        page.wait_for_url(re.compile("at=7$"))
        assert press(page, "End", "ArrowLeft", "ArrowLeft") == {"at": "2026-03-02T10:56:00Z"}
        assert press(page, "+")["from"] == "2026-03-02T10:00:00Z"
        press(page, "0", "p")
        state = assert_shows_state(page, demo)
        assert state["totals"]["preemptions"] == 1
        press(page, "/", *"dara", "Enter")
        page.locator(".heading a").focus()
        assert press(page, "Tab", "Enter")["user"] == "dara"
        assert press(page, "Escape") == {"at": str(state["seq"])}
        page.go_back()
        page.get_by_role("heading", name="user dara").wait_for()
        page.reload()
        page.get_by_role("heading", name="user dara").wait_for()


@pytest.mark.slow
def test_the_three_questions_on_a_recorded_trace(browser, db, tmp_path):
    (trace := tmp_path / "jobs.txt").write_text(SACCT)
    output("record", trace, "--db", db)
    with viewing(db) as url, opened(browser, url) as page:
        assert "observes another scheduler (sacct)" in page.get_by_role("note").inner_text()
        page.get_by_label("Moment", exact=True).fill("2026-03-02 09:40")
        press(page, "Enter")
        assert assert_shows_state(page, db)["totals"]["allocated"]["vcore"] == 11_000
        assert page.locator("#waiting .waits").inner_text() == "30m"
        press(page, "End")
        search(page, "102")
        assert_shows_why(page, db, address(page)["ask"])


@pytest.mark.slow
def test_the_three_questions_on_a_live_server_with_tokens(browser, db, tmp_path):
    (tokens := tmp_path / "tokens").write_text(f"rm read-write {TOKEN}\n")
    with Server(db, "--tokens", tokens) as server:
        for part in ("screen", "progress"):
            assert server.http.get(f"/explorer/parts/{part}").status_code == 401
        server.http.headers["Authorization"] = f"Bearer {TOKEN}"
        with opened(browser, server.url, expected="401") as page:
            for token in ("wrong", TOKEN):
                assert page.get_by_text("does not know that token").is_visible() == (token == TOKEN)
                page.get_by_label("Token").fill(token)
                press(page, "Enter")
            page.get_by_text("has no history yet").wait_for()

            server.send(*cluster(vcore=1), ask("first"), ask("second"))
            page.locator("#waiting").get_by_role("link", name="second").wait_for()
            assert page.get_by_text("live", exact=True).is_visible()
            assert_shows_state(page, db)

            moment = press(page, ",")
            server.send(release("first"))
            page.wait_for_timeout(2500)  # it no longer follows
            assert page.locator("#chart").get_attribute("aria-valuenow") == moment["at"]
            press(page, "End")
            search(page, "second")
            assert_shows_why(page, db, "second")
            page.reload()
            page.locator("#story").wait_for()
            assert page.context.cookies() == []


@pytest.mark.slow
def test_the_policy_stops_scripts_and_styles_in_the_page(browser, demo_url):
    smuggle = """() => new Promise(resolve => {
        const stopped = new Set();
        addEventListener("securitypolicyviolation", event => {
            if (stopped.add(event.effectiveDirective).size === 2) resolve([...stopped].sort());
        });
        document.body.insertAdjacentHTML("beforeend", "<p style=top:0 onclick='window.ran=1'>");
        document.body.lastChild.click();
    })"""
    with opened(browser, demo_url, expected="Content Security Policy") as page:
        assert page.evaluate(smuggle) == ["script-src-attr", "style-src-attr"]
        assert page.evaluate("window.ran") is None


@pytest.mark.slow
def test_names_stay_text_and_nothing_is_cut_on_a_phone(browser, db):
    long, amount = "training-" * 25, {"vcore": 12_345, MARKUP: 1}
    nodes = [MARKUP, *(f"node-{n}" for n in range(40))]
    commands = [
        *cluster(),
        *({"op": "add_node", "node": name, "resources": amount} for name in nodes),
        {"op": "add_app", "app": MARKUP, "user": "u" * 200, "queue": "root.jobs"},
        ask(long, app=MARKUP, resources=amount),
        ask("right\u202eto\x1b[2Jleft", app=MARKUP, resources={"vcore": 99_999}),
    ]
    apply(db, *(c | {"at": 1} for c in commands), {"op": "tick", "at": 52 * 86400})
    spills = "parts => parts.filter(p => p.scrollWidth > p.clientWidth + 1).map(p => p.outerHTML)"
    queries = [{}, {"app": MARKUP}, {"ask": long}, {"node": MARKUP}, {"q": "<"}, {"vs": 1}]
    queries += [{"events": "all"}, {"resource": MARKUP}, {"queue": "root"}, {"user": "u" * 200}]
    with viewing(db) as url, opened(browser, url, 375, color_scheme="dark") as page:
        assert r"right\u202eto\x1b[2Jleft" in page.locator("#waiting").inner_text()
        page.locator("#map a").first.focus()
        assert press(page, "ArrowRight", "ArrowLeft", "Enter") == {"node": MARKUP}
        assert page.get_by_title(long, exact=True).first.inner_text().count("…") == 1
        for query in queries:
            page.goto(f"{url}/?{urlencode(query)}")
            assert settled(page).locator(".timeline").is_visible()
            assert page.locator("main script, main img").count() == 0
            assert page.locator("html, .card, .figure, #moment input").evaluate_all(spills) == []
