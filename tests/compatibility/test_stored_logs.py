"""Logs that releases have written, each beside the states that its release printed.

Never change these files. A release that changes the format adds a pair.
"""

import gzip
import json
from pathlib import Path

import pytest

from hoofprint.domain.codec import EVENT_TYPES
from tests.running import documents, output

LOGS = sorted(Path(__file__).with_name("logs").glob("*.db.gz"))


@pytest.fixture(params=LOGS, ids=lambda path: path.name)
def stored(request, tmp_path):
    """The log after a command that writes, and so upgrades it; and what is expected of it."""
    log = tmp_path / "log.db"
    log.write_bytes(gzip.decompress(request.param.read_bytes()))
    output("rebuild", "--db", log)
    expected = request.param.with_name(request.param.name.replace(".db.gz", ".json"))
    return log, json.loads(expected.read_text())


def as_far_as(expected, found):
    """`found` without the fields that later releases have added to its records."""
    if not isinstance(expected, dict) or not isinstance(found, dict):
        return found
    known = {key: as_far_as(expected[key], found[key]) for key in expected.keys() & found.keys()}
    is_record = not expected.keys().isdisjoint({"state", "seq", "capacity", "resources"})
    return known if is_record else found | known


def test_it_audits_and_is_decided_the_same(stored):
    log, expected = stored
    (verdict,) = documents("audit", "--redecide", "--db", log)
    assert (verdict["passed"], verdict["hash"]) == (True, expected["hash"])
    assert verdict["redecidable"]["unchecked"] == []


def test_its_states_are_the_same(stored):
    log, expected = stored
    for state in expected["states"]:
        moment = "--at", state["seq"], "--partition", state["partition"]
        assert as_far_as(state, *documents("state", *moment, "--db", log)) == state


def test_it_can_be_continued(stored):
    log, _ = stored
    output(
        "apply", "-", "--allow-time-jump", "--db", log, input='{"op": "tick", "at": "2100-01-01"}'
    )
    output("audit", "--redecide", "--db", log)


def test_together_they_hold_every_type_of_event(tmp_path):
    types = set()
    for path in LOGS:
        (log := tmp_path / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        types |= {event["type"] for event in documents("log", "--db", log)}
    assert types == set(EVENT_TYPES)
