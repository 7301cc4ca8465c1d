"""Runs the docs' walk-throughs, each in an empty folder.

In a `console` block, a line after `$ ` is run, and the lines below it must be in its output, in
order. A block that starts with `# file: NAME` is saved under that name.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkout import ROOT

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGES = [
    *("auditor", "operator", "tester"),
    *("accounting", "commands", "configuration", "history", "simulation", "whatif", "proofs"),
]


def run(command, folder):
    env = {name: value for name, value in os.environ.items() if name != "HOOFPRINT_DB"}
    env["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), env["PATH"]])
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{command}\n{done.stdout}"
    return done.stdout


def commands_in(block):
    for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]:
        command, *shown = re.split(r"(?<!\\)\n", step)
        yield command, [line.strip() for line in shown if line.strip() not in ("", "...")]


@pytest.mark.parametrize("page", ["README", *(f"docs/{page}" for page in PAGES)])
@pytest.mark.slow
def test_walkthrough(page, tmp_path):
    lines_compared = 0
    for language, block in BLOCK.findall((ROOT / f"{page}.md").read_text()):
        if named := re.match(r"# file: (\S+)\n", block):
            (tmp_path / named[1]).write_text(block[named.end() :])
        elif language == "console":
            for command, shown in commands_in(block):
                rest = output = run(command, tmp_path)
                for line in shown:
                    _, found, rest = rest.partition(line)
                    assert found, f"{command}\ndid not print: {line}\n{output}"
                lines_compared += len(shown)
    assert lines_compared


def test_links_between_pages_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if section:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert section in anchors, f"{page.name}: {target}#{section}"
