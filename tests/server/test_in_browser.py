"""What a real browser can do with a server on its own machine."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.server.servers import PATIENCE_S

pytestmark = pytest.mark.slow

# As text/plain, the form's body is the JSON `[{"op": "tick", "id": "="}]`.
FORM = """<form method=post enctype=text/plain action="%s">
<input name='[{"op": "tick", "id": "' value='"}]'><button>Send</button></form>"""
FETCH = """([url, options]) => fetch(url, options).then(answer => answer.status, () => "failed")"""
TICK = {
    "method": "POST",
    "body": '[{"op": "tick"}]',
    "headers": {"Content-Type": "application/json"},
}


@pytest.fixture
def page(browser):
    with browser.new_page() as page:
        page.set_default_timeout(PATIENCE_S * 1000)
        yield page


@pytest.fixture
def other_site(server, tmp_path):
    (tmp_path / "index.html").write_text(FORM % f"{server.url}/v1/commands")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_a_page_of_another_origin_can_neither_send_nor_read(server, page, other_site):
    start, commands = server.send()["seq"], f"{server.url}/v1/commands"
    page.goto(other_site)
    assert page.evaluate(FETCH, [commands, TICK]) == "failed"
    assert page.evaluate(FETCH, [commands, TICK | {"mode": "no-cors"}]) == 0  # sent, but opaque
    assert page.evaluate(FETCH, [f"{server.url}/healthz", {}]) == "failed"
    with page.expect_response(commands) as answer:
        page.get_by_role("button").click()
    assert answer.value.status == 403
    assert server.send()["seq"] == start


def test_the_docs_need_no_other_host_and_cannot_send_either(server, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(f"{server.url}/docs")
    page.get_by_text("Send Commands").wait_for()
    assert [url for url in requests if not url.startswith((server.url, "data:"))] == []
    assert page.evaluate(FETCH, ["/v1/commands", TICK]) == 403


def test_the_docs_show_how_to_write_a_command_on_a_desk_and_on_a_phone(server, page):
    def right_edge(element):
        return element.evaluate("element => element.getBoundingClientRect().right")

    page.goto(f"{server.url}/docs")
    commands, effects = (page.locator(".opblock").nth(n) for n in (0, 1))
    effects.get_by_text("Stream Effects").click()
    effects.get_by_text("This page cannot try it").wait_for()
    assert not effects.get_by_text("Try it out").is_visible()
    commands.get_by_text("Send Commands").click()
    commands.get_by_text('"1500m"').wait_for()
    commands.get_by_text("Schema", exact=True).nth(1).click()  # the first is in a sentence
    commands.get_by_text("Expand all").first.click()
    sentence = commands.locator("p", has_text="How much it needs. vcore is in cores")
    for width in (1280, 375):
        page.set_viewport_size({"width": width, "height": 900})
        assert right_edge(sentence) <= right_edge(commands) <= width
