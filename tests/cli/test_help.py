import re

from hoofprint import cli
from tests.running import output


def test_every_command_is_in_exactly_one_section():
    listed = re.findall(r"^  ([a-z]+)  ", output("--help"), re.MULTILINE)
    assert sorted(listed) == sorted(cli.hoofprint.commands), "add it to cli.SECTIONS"


def test_help_says_what_a_bare_date_is():
    assert "a bare date is its midnight" in " ".join(output("usage", "--help").split())
