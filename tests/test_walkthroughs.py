"""Runs the docs' examples, each page in an empty folder.

In a `console` block, a line after `$ ` is run, and the lines below it must be in its output, in
order; `...` stands for what is left out. A block that starts with `# file: NAME` is saved under
that name.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.checkout import ROOT

BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
STEP = re.compile(r"([^\n]*<<'END'\n.*?\nEND|[^\n]*)\n(.*)", re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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
        command, shown = STEP.match(step).groups()
        yield command, [line for part in re.split(r"\n|\.\.\.", shown) if (line := part.strip())]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text()], ids=lambda page: page.stem
)
@pytest.mark.slow
def test_walkthrough(page, tmp_path):
    if page.stem == "README":
        run("hoofprint demo --db demo.db", tmp_path)  # as `make demo` does
    lines_compared = 0
    for language, block in BLOCK.findall(page.read_text()):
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
    for page in PAGES:
        for target, section in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if section:
                headings = re.findall(r"^#+ (.*)", BLOCK.sub("", linked.read_text()), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert section in anchors, f"{page.name}: {target}#{section}"


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text())
    assert set(linked) == {page.name for page in PAGES[1:]}


def test_the_source_names_only_pages_that_exist():
    folders = "benchmarks", "domain", "eventstore", "hoofprint", "migrations", "projections"
    for source in (path for folder in folders for path in (ROOT / folder).rglob("*.py")):
        for page in re.findall(r"docs/[\w-]+\.md", source.read_text()):
            assert (ROOT / page).exists(), f"{source}: {page}"
