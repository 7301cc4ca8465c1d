from itertools import pairwise

from hypothesis import HealthCheck, find, given, settings

import hoofprint
from hoofprint.domain.codec import EVENT_TYPES
from hoofprint.domain.commands import parse_command
from hoofprint.domain.config import load_config
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from hoofprint.testing import configurations, histories
from tests.scheduler.driving import run, varied_histories

quick = settings(
    max_examples=10,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)

CONFIG_MAP = """
apiVersion: v1
kind: ConfigMap
data:
  queues.yaml: |
    partitions:
      - name: gpu
        queues: [{name: root, queues: [{name: ml, submitacl: " research"}]}]
"""


@settings(quick, max_examples=25)
@given(configurations())
def test_configurations_are_valid(text):
    assert "default" in load_config(text).partitions


@quick
@given(histories())
def test_a_history_can_be_applied_to_a_new_log(history):
    with hoofprint.open_log() as log:
        assert log.apply(history).outcomes[0].accepted
        assert hoofprint.check_invariants(log.state()) == []


@quick
@given(histories(CONFIG_MAP, steps=8, max_wait=2))
def test_a_history_keeps_to_its_configuration_and_its_bounds(history):
    times = sorted({command["at"] for command in history})
    assert len(times) <= 9
    assert all(later - earlier <= 2.000001 for earlier, later in pairwise(times))
    with hoofprint.open_log() as log:
        log.apply(history)
        assert (log.state().configuration.seq, list(log.state().partitions)) == (1, ["gpu"])


def test_a_history_shrinks():
    def asks(history):
        return any(command["op"] == "ask" for command in history)

    history = find(histories("", steps=5), asks, settings=settings(quick, max_examples=100))
    assert [command["op"] for command in history] == ["configure", "add_node", "add_app", "ask"]


def test_every_type_of_event_occurs():
    commands = (map(parse_command, history) for history in varied_histories())
    events = [event for history in commands for event in run(Scheduler(INITIAL), history)]
    assert {event.type for event in events} == set(EVENT_TYPES)
