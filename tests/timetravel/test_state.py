import subprocess
import sys

import pytest

from tests import eventful
from tests.checkout import CLI
from tests.eventful import app, ask, node
from tests.running import apply, documents, output, run

PREEMPTING = "1970-01-01T00:00:55"


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return eventful.write(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    db = tmp_path_factory.mktemp("state") / "large.db"
    numbers = [f"{n:02}" for n in range(60)]
    queues = [{"name": f"q{n}", "queues": [{"name": "leaf"}]} for n in numbers]
    apply(
        db,
        {"at": 0, "op": "configure", "config": eventful.config(*queues)},
        *(node(0, f"n{n}", 1, schedulable=n != "59") for n in numbers),
        *(app(1, f"app{n}", f"user{n}", "root.q59.leaf") for n in numbers),
        *(ask(1, f"app{n}", f"ask{n}", 1) for n in numbers),
    )
    return db


def shown(db, *options):
    return [" ".join(line.split()) for line in output("state", "--db", db, *options).splitlines()]


def test_each_moment_gets_a_line_in_the_order_given(db):
    states = documents("state", "--db", db, "--at", 9, "--at", 0, "--at", "2030-01-01", "--at", 2)
    (latest,) = documents("state", "--db", db)
    assert [state["seq"] for state in states] == [9, 0, latest["seq"], 2]
    assert states[2] == latest
    assert states[3]["nodes"]["n1"]["available"] == {"vcore": 4000}


def test_a_view_narrows_the_json(db):
    (whole,) = documents("state", "--db", db)
    parts = {}
    for view in ("partition", "queues", "nodes", "apps", "asks", "users"):
        (part,) = documents("state", view, "--db", db)
        assert len(part) <= 6
        parts |= part
    assert parts == whole


def test_the_overview_of_a_preemption(db):
    lines = shown(db, "--at", PREEMPTING)
    assert lines[0].endswith("at 1970-01-01T00:00:55Z (--partition shows gpu)")
    for line in (
        "vcore 4 4 100.0% 2",
        "Now: 2 allocations (0 placeholders), 1 reservation. So far: 0 releases, 1 preemption.",
        "QUEUE ALLOCATED PENDING PREEMPTING GUARANTEED MAX RUNNING APPS",
        "│ └─ batch vcore=4 - vcore=2 - - 1",
        "└─ team-web - vcore=2 - vcore=2 - 1",
        "n1 vcore=4 vcore=4 nothing 2 reserved for shop-1",
        "etl-2 etl allocated 45s n1 vcore=2 being preempted",
        "shop-1 shop pending 35s - vcore=2 reserves n1",
        "ana root.team.batch vcore=4 vcore=6 1",
    ):
        assert line in lines


def test_an_application_keeps_its_peak(db):
    lines = shown(db, "apps", "--at", "1970-01-01T00:01:00")
    assert "APP STATE USER QUEUE SUBMITTED (UTC) ALLOCATED PEAK" in lines
    assert "etl Running ana root.team.batch 1970-01-01 00:00:10 vcore=2 vcore=4" in lines


def test_another_partition(db):
    assert "n1 vcore=8 vcore=8" in shown(db, "nodes", "--partition", "gpu")
    assert "did you mean gpu" in run("state", "--db", db, "--partition", "gp").stderr


def test_before_any_configuration(db):
    assert "no configuration yet" in output("state", "--db", db, "--at", 0)


def test_the_overview_is_short_and_keeps_what_needs_attention(large):
    lines = shown(large)
    assert len(lines) < 80
    assert sum(line.endswith("more; --all shows them") for line in lines) == 5
    assert "n59 vcore=1 - vcore=1 - cordoned" in lines
    assert "ask59 app59 pending 0s - vcore=1" in lines
    assert "└─ leaf vcore=59 vcore=1 - 59" in lines


@pytest.mark.parametrize("view", ["nodes", "apps", "asks"])
def test_all_shows_every_row(large, view):
    assert shown(large, view)[-1] == "... and 10 more; --all shows them"
    assert len(shown(large, view, "--all")) == 4 + 60


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", CLI, *arguments]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_json_starts_without_the_table_library(db):
    imports = imports_of("state", "--json", "--db", db)
    assert "sqlalchemy" in imports
    assert not {"rich", "alembic", "yaml"} & imports


def test_help_starts_without_the_large_libraries():
    imports = imports_of("--help")
    assert "click" in imports
    assert not {"sqlalchemy", "alembic", "numpy", "pydantic", "fastapi", "psycopg"} & imports
