"""Each answer can be read back from its JSON, and says only what matters."""

import pytest

from hoofprint.domain.time import HOUR, SECOND
from hoofprint.output.diff.records import Change
from hoofprint.output.diff.render import change_lines
from hoofprint.output.documents import from_json, to_json
from hoofprint.output.units import elapsed
from hoofprint.timetravel.answers import Diff, State, Story, When
from hoofprint.timetravel.render.diff import print_diff
from hoofprint.timetravel.render.when import print_when
from tests import eventful
from tests.running import output


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    return eventful.write(tmp_path_factory.mktemp("answers"))


@pytest.mark.parametrize(
    ("kind", "command", "render"),
    [
        (State, ("state",), None),
        (State, ("state", "nodes"), None),
        (Story, ("story", "etl"), None),
        (Story, ("story", "root.team"), None),
        (Diff, ("diff", 12), print_diff),
        (When, ("when", "cluster waiting > 0"), lambda when: print_when(when, when.periods)),
    ],
)
def test_an_answer_survives_its_json(db, capsys, kind, command, render):
    line = output(*command, "--json", "--db", db)
    answer = from_json(line, kind)
    assert to_json(answer) == line.strip()
    if render:
        render(answer)
        assert capsys.readouterr().out == output(*command, "--db", db)


@pytest.mark.parametrize(
    ("after", "line"),
    [
        ({"gpu": 1, "vcore": 3000}, "max: vcore=2 -> vcore=3"),
        ({"vcore": 2000}, "max: gpu=1 -> no gpu"),
        (None, "max: gpu=1 vcore=2 -> none"),
    ],
)
def test_a_change_names_only_the_types_that_differ(after, line):
    assert change_lines(Change({"max": {"gpu": 1, "vcore": 2000}}, {"max": after})) == [line]


def test_a_story_leaves_out_bookkeeping_unless_all_is_wanted(tmp_path):
    db = tmp_path / "demo.db"
    output("demo", "--db", db)
    assert "maxapplications" not in output("story", "train", "--db", db)
    assert "maxapplications" in output("story", "train", "--all", "--db", db)


@pytest.mark.parametrize(
    ("duration", "text"),
    [
        (0, "0s"),
        (7, "0.000007s"),
        (271_511, "0.27s"),
        (42_400_000, "42s"),
        (59_900_000, "1m"),
        (150 * SECOND, "2m30s"),
        (26 * HOUR + 61 * SECOND, "1d2h"),
    ],
)
def test_measured_times_are_rounded(duration, text):
    assert elapsed(duration) == text
