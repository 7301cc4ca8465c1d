import pytest

from hoofprint.domain.codec import decode, encode
from hoofprint.domain.time import parse_instant
from hoofprint.projections.state import INITIAL, fold
from hoofprint.scheduler.scheduler import Scheduler
from tests import scenarios
from tests.scheduler.driving import run


@pytest.mark.parametrize("path", scenarios.FILES, ids=scenarios.name_of)
def test_scenario(path):
    commands, checkpoints = scenarios.load(path)
    events = run(Scheduler(INITIAL), commands)
    assert [decode(event.type, encode(event)) for event in events] == events
    assert [encode(event).decode() for event in events] == [e.model_dump_json() for e in events]
    state = INITIAL
    for at, expected in scenarios.expectations(checkpoints):
        state = fold((e for e in events[state.seq :] if e.at <= parse_instant(at)), state)
        seen = scenarios.observe(state.partitions["default"], expected.get("applications", {}))
        assert {section: seen[section] for section in expected} == expected, f"at {at}"
