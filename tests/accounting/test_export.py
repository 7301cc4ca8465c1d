import duckdb
import pytest

from tests.accounting.accounted import (
    CLUSTER,
    ask,
    confirm,
    log_of,
    release,
    submit,
    tick,
)
from tests.running import documents, output, run


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return log_of(
        tmp_path_factory.mktemp("export"),
        *CLUSTER,
        submit(0, "gang", gang={"resources": {"vcore": 4}}),
        ask(0, "gang", "seat", 4, task_group="workers", placeholder=True),
        ask(10, "gang", "worker", 3, task_group="workers"),
        confirm(12),
        submit(20, "web", "bo", "root.prod"),
        ask(20, "web", "grows", 1),
        {"at": 22, "op": "unbind", "key": "grows"},  # it is tried again a second later
        ask(30.5, "web", "grows", 2),
        ask(31, "web", "grows", 2),
        release(32, "gang", result="failed"),
        ask(40, "web", "odd", 0, resources={"vcore": 1, "Node": 5}, node="n1"),
        tick(100),
    )


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
def test_duckdb_reads_the_rows_and_sums_them_to_usage(db, tmp_path, name):
    file = tmp_path / name
    (done,) = documents("export", file, "--table", "allocations", "--db", db)
    assert (done["rows"], done["ending"]) == (5, "log_end")
    times = "epoch(asked), epoch(started), epoch(ended)"
    columns = f"key, {times}, ended_by, result, vcore, resource_Node"
    assert duckdb.sql(f"SELECT {columns} FROM '{file}'").fetchall() == [
        ("grows", 20, 20, 22, "unbound", None, 1000, 0),
        ("grows", 20, 23, 30.5, "resized", None, 1000, 0),
        ("worker", 10, 12, 32, "released", "failed", 3000, 0),
        ("grows", 20, 30.5, None, None, None, 2000, 0),
        ("odd", 40, 40, None, None, None, 1000, 5),
    ]
    sums = duckdb.sql(f"SELECT user, sum(vcore * seconds) FROM '{file}' GROUP BY user").fetchall()
    rows = documents("usage", "--db", db)[0]["rows"]
    expected = {"ana": 3000 * 20, "bo": 1000 * (2 + 7.5 + 60) + 2000 * 69.5}
    assert dict(sums) == {user: row["vcore"] for user, row in rows.items()} == expected


def test_standard_output_gets_only_the_csv_and_no_file_is_replaced(db):
    lines = output("export", "--table", "allocations", "--db", db).splitlines()
    assert (len(lines), lines[0][:30]) == (6, "key,app,user,queue,node,asked,")
    assert "already exists" in run("export", db, "--table", "allocations", "--db", db).stderr
    assert run("export", "--format", "csv", "--db", db).exit_code == 2
