#!/usr/bin/env python3
"""Time the explorer in a real browser: on a large log, if one is given, and on `burst`."""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from measuring import HOOFPRINT, measure, write_commands
from playwright.sync_api import sync_playwright
from workloads import burst

SHOWN = "main[aria-busy=false] .timeline"
# From a gesture until its page has been laid out and drawn.
MOVE = """address => new Promise(resolve => {
    const started = performance.now(), main = document.querySelector("main");
    history.pushState(null, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
    const check = () => main.ariaBusy === "true" ? setTimeout(check, 2)
        : requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
    check();
})"""
LARGEST = "Math.max(...performance.getEntriesByType('resource').map(r => r.decodedBodySize))"


@contextmanager
def viewing(browser, db, cache):
    """A new server, and a page that has not been there yet."""
    command = [*HOOFPRINT, "view", "--json", "--db", str(db)]
    environment = os.environ | {"XDG_CACHE_HOME": str(cache)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            with browser.new_page() as page:
                page.set_default_timeout(3_600_000)
                yield page, url
        finally:
            server.terminate()


def first_screen(page, url):
    started = time.perf_counter()
    page.goto(url)
    page.wait_for_selector(SHOWN)
    return time.perf_counter() - started


def report(title, page, addresses):
    seconds = []
    for address in addresses:
        seconds.append(page.evaluate(MOVE, address) / 1000)
        assert page.locator(SHOWN).count(), page.inner_text("main")
    print(f"  {title}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s")


def run(browser, db, cache, moves):
    print(db.name)
    with viewing(browser, db, cache) as (page, url):
        started = time.perf_counter()
        print(f"  first screen, with no cache: {first_screen(page, url):.2f} s")
        page.wait_for_selector("#progress", state="detached")
        print(f"  overview built after {time.perf_counter() - started:.1f} s")
    with viewing(browser, db, cache) as (page, url):
        print(f"  first screen, cached: {first_screen(page, url):.2f} s (target 2)")
        events, rng = int(page.get_attribute("#chart", "aria-valuemax")), random.Random(1)
        seqs = [rng.randint(moves + 1, events) for _ in range(moves)]
        report("a move to any moment (target 1)", page, [f"?at={seq}" for seq in seqs])
        report("a step back", page, [f"?at={seqs[-1] - n - 1}" for n in range(moves)])
        report("a move with a queue's page open", page, [f"?at={n}&queue=root" for n in seqs])
        report("a search", page, ["?q=1234"])
        if found := page.locator("#matches li a").all()[:moves]:
            report("the page of a match", page, [link.get_attribute("href") for link in found])
        print(f"  largest page: {page.evaluate(LARGEST) / 1e6:.2f} MB (target 1)")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", type=Path, help="it is only read")
    parser.add_argument("--scale", type=float, default=1, help="of burst; 0 leaves it out")
    parser.add_argument("--moves", type=int, default=10)
    parser.add_argument("--cache", type=Path, help="keep the overviews here, for the next run")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        logs = [args.log] if args.log else []
        if args.scale:
            commands = write_commands(Path(folder, "burst.jsonl"), burst(args.scale))
            logs.append(Path(folder, "burst.db"))
            measure("apply", commands, "--db", logs[-1])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for log in logs:
            run(browser, log, args.cache or folder, args.moves)
