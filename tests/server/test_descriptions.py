"""What /docs and the manual say of the routes and commands."""

from typing import get_args

import jsonschema_rs
import pytest

from hoofprint.domain import commands
from hoofprint.server import schemas
from tests.checkout import ROOT
from tests.server.servers import Server
from tests.server.yunikorn.history import COMMANDS, Site
from tests.server.yunikorn.test_routes import NAMES, yunikorn_paths

MODELS = [*get_args(get_args(commands.Command)[0]), commands.GangRequest]


@pytest.mark.parametrize("model", MODELS)
def test_the_manual_has_the_sentence_of_each_command_and_field(model):
    manual = (ROOT / "docs/commands.md").read_text()
    assert " ".join(model.__doc__.split()) in manual
    assert commands._UNITS in manual
    rows = [line.strip("| ").split(" | ") for line in manual.replace("| |", "|  |").splitlines()]
    for name, field in model.model_fields.items():
        if name != "op":
            meaning = field.description.removesuffix(f" {commands._UNITS}")
            found = [row[1] for row in rows if (row[0], row[-1]) == (f"`{name}`", meaning)]
            assert found, name
            assert ("required" in found) == field.is_required(), name


def test_the_example_starts_an_ask_and_each_refusal_shows_a_code_of_its_status(db):
    with Server(db) as server, server.effects() as effects:
        operation = server.get("/openapi.json")["paths"]["/v1/commands"]["post"]
        example = operation["requestBody"]["content"]["application/json"]["example"]
        assert all(outcome["accepted"] for outcome in server.send(*example)["outcomes"])
        assert next(effects)["resources"] == {"vcore": 1500}
    assert operation["responses"]["503"]["content"]["application/json"]["example"]["code"] == "busy"


def test_each_of_yunikorns_answers_fits_its_schema():
    site, checked = Site(COMMANDS), 0
    for path, item in yunikorn_paths(site):
        [(method, operation)] = item.items()
        if content := operation["responses"]["200"]["content"].get("application/json"):
            assert "#/components/schemas/" in str(content["schema"]), path
            json = {"Accept": "application/json"}
            answer = site.request(path.format(**NAMES), method, headers=json).json()
            schema = content["schema"] | {"components": {"schemas": schemas.SCHEMAS}}
            jsonschema_rs.validate(schema, answer)
            checked += 1
    assert checked == 23
