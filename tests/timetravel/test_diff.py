import pytest

from tests import eventful
from tests.running import apply, documents, output, run

SECTIONS = ("queues", "nodes", "applications", "asks", "foreign")


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return eventful.write(tmp_path_factory.mktemp("diff"))


def patched(records, changes):
    result = dict(records)
    for name, change in changes.items():
        assert change["before"] != change["after"]
        assert (change["before"] or {}).items() <= records.get(name, {}).items()
        result[name] = change["after"] and records.get(name, {}) | change["after"]
    return {name: record for name, record in result.items() if record}


@pytest.mark.parametrize("ends", [(0, 12), (12, 20), (20, 30), (30, 9), (9, "-0s")])
def test_a_diff_turns_one_state_into_the_other(db, ends):
    before, after = documents("state", "--db", db, "--at", ends[0], "--at", ends[1])
    (diff,) = documents("diff", *ends, "--db", db)
    assert (diff["from"]["seq"], diff["to"]["seq"]) == (before["seq"], after["seq"])
    assert before["totals"] | diff["totals"]["after"] == after["totals"]
    for section in SECTIONS:
        assert patched(before[section], diff[section]) == after[section]
    for user in before["users"] | after["users"]:
        levels = patched(before["users"].get(user, {}), diff["users"].get(user, {}))
        assert levels == after["users"].get(user, {})


def test_each_projection_and_the_configuration_are_worded(db):
    lines = output("diff", "1970-01-01T00:00:10", "1970-01-01T00:01:20", "--db", db).splitlines()
    assert lines[0].endswith("in 1m10s.")
    assert any(line.startswith("+") and '"vcore": 3' in line for line in lines)
    for line in (
        "~ preemptions: 0 -> 1",
        "~ root.team.batch  state: Active -> Draining; allocated: vcore=4 -> vcore=2",
        "Asks: 1 new, 1 gone",
        "- etl-2  application: etl; state: allocated; node: n1; resources: vcore=2",
        "~ etl  allocated: vcore=4 -> vcore=2",
        "+ bo in root.team-web  usage: vcore=2; applications: shop",
    ):
        assert line in lines


def test_a_span_is_not_taken_for_options(db):
    (diff,) = documents("diff", "-2h", "-1m", "--db", db)
    assert (diff["from"]["seq"], diff["to"]["at"]) == (0, "1970-01-01T00:02:00Z")


def test_the_end_is_the_default(db):
    assert documents("diff", 5, "--db", db) == documents("diff", 5, "2030-01-01", "--db", db)


def test_no_difference(db):
    assert output("diff", 2, 3, "--db", db).endswith("Nothing differs.\n")
    assert "+ n1" in output("diff", 2, 3, "--db", db, "--partition", "gpu")


def test_an_unreadable_moment(db):
    result = run("diff", "yesterday", "--db", db)
    assert result.exit_code == 2
    assert "'yesterday' is not an event's number" in result.stderr


def test_a_long_section_is_cut_short(tmp_path):
    db = tmp_path / "log.db"
    apply(db, eventful.COMMANDS[0], *(eventful.node(0, f"n{n}", 1) for n in range(25)))
    assert output("diff", 1, "--db", db).endswith("... and 5 more; --all shows them\n")
    assert output("diff", 1, "--db", db, "--all").count("\n+ n") == 25
