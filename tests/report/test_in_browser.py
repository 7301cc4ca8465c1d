import re
from contextlib import contextmanager

import pytest

from tests.accounting.accounted import (
    CONFIG,
    PREEMPTION,
    ask,
    configure,
    log_of,
    node,
    submit,
    tamper,
    tick,
)
from tests.running import run

pytestmark = pytest.mark.slow

MARKUP = '"></svg></pre><img src=x onerror=alert(1)><script>alert(2)</script>{{7*7}}'
LONG_TYPE = "accelerators.example.org/" + "wide-" * 12 + "v2"
BOX = "element => element.getBoundingClientRect().toJSON()"


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    return report_of(log_of(tmp_path_factory.mktemp("ordinary"), *PREEMPTION))


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    db = log_of(
        tmp_path_factory.mktemp("awkward"),
        *PREEMPTION,
        configure(100, f"# {MARKUP}\n{CONFIG}", actor=MARKUP),
        submit(100, MARKUP, "u" * 200),
        ask(100, MARKUP, "a", 1) | {"resources": {MARKUP: 1}},
        submit(100, "right\u202eto\x1b[2Jleft"),
        ask(100, "right\u202eto\x1b[2Jleft", "b", 99),
        tick(200),
    )
    return report_of(db)


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Long names, long waits and many types."""
    kinds = {"memory": "1Gi", "ephemeral-storage": "1Gi", "nvidia.com/gpu": 1, LONG_TYPE: 1}
    wide = {"resources": {"vcore": 1, **kinds}}
    days = 52 * 86400 + 6 * 3600
    db = log_of(
        tmp_path_factory.mktemp("crowded"),
        *PREEMPTION,
        submit(100, "nightly-" + "training-" * 9, "firstname.lastname@research.example.org"),
        ask(100, "nightly-" + "training-" * 9, "a", 1) | wide,
        node(100 + days, name="n2") | wide,
        tick(100 + 2 * days),
    )
    return report_of(db)


def report_of(db):
    page = db.with_suffix(".html")
    assert run("report", "-o", page, "--db", db).exit_code in (0, 1)
    return page


@contextmanager
def opened(browser, path, width=1280, **options):
    """The page must load nothing else, and raise no complaint or dialog."""
    with browser.new_page(viewport={"width": width, "height": 720}, **options) as page:
        noise, requests = [], []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: noise.append(what))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        yield page
        assert (noise, requests) == ([], [path.as_uri()])


def test_the_first_screen_has_the_verdict_the_figures_and_a_chart(browser, ordinary):
    with opened(browser, ordinary) as page:
        for part in (".verdict", ".tiles", ".cluster"):
            assert 0 < page.locator(part).evaluate(BOX)["bottom"] <= 720
        for link in page.locator("nav a").all():
            assert page.locator(link.get_attribute("href")).is_visible()


def test_a_chart_draws_the_load_and_the_guarantee_where_its_axes_say(browser, ordinary):
    with opened(browser, ordinary) as page:
        plot = page.get_by_role("img", name="vcore held by root.prod")
        plot.scroll_into_view_if_needed()
        zero, *_, four = (line.evaluate(BOX) for line in plot.locator(".grid").all())
        assert plot.locator(":scope > text").all_text_contents() == [*"01234"]
        assert "time (UTC)" in plot.text_content()

        def seconds(box):
            return [100 * (box[side] - zero["left"]) / zero["width"] for side in ("left", "right")]

        load, guarantee, waiting = (
            plot.locator(layer).evaluate(BOX) for layer in (".mean", ".guarantee", ".waiting")
        )
        assert load["top"] == guarantee["top"] == pytest.approx(four["top"], abs=1)
        assert seconds(waiting) == pytest.approx([20, 35], abs=0.5)
        under = "([x, y]) => document.elementFromPoint(x, y).matches('.mean')"
        spots = {
            at: [zero["left"] + zero["width"] * at / 100, four["top"] + 9] for at in range(100)
        }
        filled = [at for at in (34, 36, 59, 61) if page.evaluate(under, spots[at])]
        assert filled == [36, 59]


def test_names_stay_text(browser, awkward):
    with opened(browser, awkward) as page:
        assert page.locator("script, img").count() == 0
        assert page.get_by_role("cell", name=MARKUP, exact=True).is_visible()
        assert page.get_by_role("cell", name=r"right\u202eto\x1b[2Jleft").is_visible()
        assert page.get_by_role("heading", name=f"Changed by {MARKUP}").is_visible()
        assert page.locator("ins").first.inner_text() == f"+# {MARKUP}"
        assert page.get_by_title(MARKUP).first.inner_text().startswith(MARKUP[:20])


def test_a_phone_needs_no_sideways_scrolling_and_labels_keep_their_size(browser, awkward):
    with opened(browser, awkward, width=360) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        labels = [text.evaluate(BOX) for text in page.locator(".plot > svg > text").all()]
        assert min(label["height"] for label in labels) >= 10


@pytest.mark.parametrize("width", [375, 1280])
def test_no_figure_or_label_is_cut_or_out_of_view(browser, crowded, width):
    spills = """parts => parts.filter(part => part.scrollWidth > part.clientWidth + 1)
        .map(part => part.innerText)"""
    with opened(browser, crowded, width=width) as page:
        assert page.get_by_role("cell", name="52d6h").first.is_visible()
        assert page.locator("html, .scroll, td, dd, .unit").evaluate_all(spills) == []
        label = page.get_by_title(LONG_TYPE).first.inner_text()
        assert len(label) == 40 and label.endswith("wide-v2")


def test_peaks_stand_out_from_a_dark_card(browser, ordinary):
    def luminance(colour):
        red, green, blue = ((int(n) / 255) ** 2.2 for n in re.findall(r"\d+", colour))
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05

    with opened(browser, ordinary, color_scheme="dark") as page:
        card = page.locator(".cluster").evaluate("card => getComputedStyle(card).backgroundColor")
        for layer in (".peak", ".mean"):
            fill = page.locator(layer).first.evaluate("path => getComputedStyle(path).fill")
            assert luminance(fill) / luminance(card) >= 3


def test_it_is_dark_on_a_dark_screen_but_never_on_paper(browser, ordinary):
    paper = "getComputedStyle(document.body).backgroundColor"
    with opened(browser, ordinary, color_scheme="dark") as page:
        assert page.evaluate(paper) == "rgb(18, 22, 27)"
        page.emulate_media(media="print")
        assert page.evaluate(paper) == "rgb(255, 255, 255)"
        assert page.locator("details:not([open]) pre").evaluate("pre => pre.checkVisibility()")


def test_a_failed_audit_is_the_first_thing_on_the_page(browser, tmp_path):
    db = log_of(tmp_path, *PREEMPTION)
    tamper(db, "DELETE FROM events WHERE seq = 15")
    with opened(browser, report_of(db), width=360) as page:
        alert = page.get_by_role("alert")
        assert "FAILED its audit" in alert.inner_text()
        assert "nothing after event 14" in alert.inner_text()
        assert alert.evaluate(BOX)["bottom"] < 720
