import json

import pytest

from hoofprint.domain.commands import MAX_ENTRIES, MAX_NAME_LENGTH, dump_command, parse_command
from hoofprint.domain.errors import InputError
from tests.domain.fuzzing import COMMANDS

ASK = {"op": "ask", "app": "a", "key": "k", "resources": {"vcore": 1}}


@pytest.mark.parametrize("data", COMMANDS, ids=lambda data: data["op"])
def test_dumped_command_reads_back(data):
    command = parse_command(json.dumps(data))
    assert command == parse_command(data)
    assert parse_command(json.dumps(dump_command(command))) == command


def test_resources_are_base_units_in_name_order_without_zeros():
    command = parse_command(ASK | {"resources": {"vcore": 2, "gpu": 0, "disk": "1k"}})
    assert list(command.resources.items()) == [("disk", 1000), ("vcore", 2000)]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"colour": "red"}, "colour: this command has no such field"),
        ({"key": "a\x00"}, "key: contains a NUL character"),
        ({"key": "\ud800"}, "key: "),
        ({"key": ""}, "key: "),
        ({"key": "k" * (MAX_NAME_LENGTH + 1)}, "key: "),
        ({"priority": 2**31}, "priority: "),
        ({"at": "soon"}, "at: 'soon' is neither"),
        ({"resources": {"vcore": [1]}}, "resources: vcore: expected a number"),
        ({"resources": {"memory": 2**63}}, "resources: memory: .* too large"),
        ({"resources": {f"t{n}": 1 for n in range(MAX_ENTRIES + 1)}}, "resources: "),
    ],
)
def test_malformed_command_names_the_field(change, message):
    with pytest.raises(InputError, match=f"^{message}"):
        parse_command(ASK | change)


@pytest.mark.parametrize("line", ["", "[]", "{", "{}", '{"op": "fly"}', b"\xff", "[" * 100_000])
def test_line_that_is_no_command(line):
    with pytest.raises(InputError, match=r"\w"):
        parse_command(line)
