"""Programs that some tests need, and that a machine may lack."""

import os
import shutil

import pytest

_OFFLINE = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]


def find_program(*names):
    """The path of the first one that is installed."""
    give_up = pytest.fail if os.environ.get("HOOFPRINT_REQUIRE_TOOLS") == "1" else pytest.skip
    found = next(filter(None, map(shutil.which, names)), None)
    return found or give_up(f"there is no {names[0]} on PATH")


@pytest.fixture(scope="module")
def browser():
    """It reaches only files and 127.0.0.1."""
    program = find_program("chromium", "chromium-browser")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)
