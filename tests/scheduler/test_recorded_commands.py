import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.recorded_commands import recover_command
from hoofprint.scheduler.scheduler import Scheduler


@pytest.mark.parametrize("envelope", [{}, {"at": 5}, {"at": 1}, {"actor": "ana", "id": "x"}])
def test_a_rejected_command_is_recovered_and_rejected_alike(envelope):
    command = parse_command({"op": "remove_node", "node": "n1", **envelope})
    events, _ = Scheduler(INITIAL).decide([command], 5 * SECOND, "bo")
    again, _ = Scheduler(INITIAL).decide([recover_command(events[0])], 5 * SECOND, "auditor")
    assert again == events
