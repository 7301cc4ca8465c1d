from typing import get_args

import pytest

from hoofprint.domain.codec import decode, encode
from hoofprint.domain.commands import (
    Command,
    Configure,
    ReportGap,
    SetMode,
    Tick,
    dump_command,
    parse_command,
)
from hoofprint.domain.events import CommandRecord
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.recorded_commands import recover_command
from hoofprint.scheduler.scheduler import Scheduler
from tests.scheduler import amended
from tests.scheduler.driving import run


@pytest.mark.parametrize("envelope", [{}, {"at": 5}, {"at": 1}, {"actor": "ana", "id": "x"}])
def test_a_rejected_command_is_recovered_and_rejected_alike(envelope):
    command = parse_command({"op": "remove_node", "node": "n1", **envelope})
    events, _ = Scheduler(INITIAL).decide([command], 5 * SECOND, "bo")
    again, _ = Scheduler(INITIAL).decide([recover_command(events[0])], 5 * SECOND, "auditor")
    assert again == events


ENVELOPE = {"at": 7, "actor": "ana", "partition": "other"}
CONFIG = "partitions: [{name: other, queues: [{name: root, submitacl: '*', queues: [{name: a}]}]}]"
FULL = [
    {"op": "configure", "config": CONFIG, "reason": "why not", "partition": "default"},
    {
        "op": "add_node",
        "node": "n1",
        "resources": {"vcore": "8500m"},
        "attributes": {"zone": "a"},
        "schedulable": False,
        "facts": {"taints": [{"key": "gpu", "value": "yes"}]},
    },
    {"op": "update_node", "node": "n1", "resources": {"vcore": 9}, "schedulable": True},
    {"op": "update_node", "node": "n1", "attributes": {}, "facts": {"attach_limits": {"disk": 2}}},
    {"op": "namespace", "namespace": "shop", "labels": {"team": "x"}},
    {
        "op": "add_app",
        "app": "job",
        "user": "bo",
        "groups": ["lab"],
        "queue": "root.a",
        "tags": {"team": "x"},
        "gang": {"resources": {"vcore": 2}, "style": "Hard", "timeout": 1.5},
    },
    {
        "op": "ask",
        "app": "job",
        "key": "k",
        "resources": {"vcore": 2},
        "priority": 3,
        "task_group": "g",
        "placeholder": True,
        "required_node": "n1",
        "node_selector": {"zone": ["a", "b"]},
        "allow_preempt_self": False,
        "allow_preempt_other": False,
        "originator": True,
        "name": "ns/pod",
        "expected_s": 60,
        "held_s": 0.5,
        "retry_of": "j",
        "facts": amended.SERVER,
        "node": "n1",
    },
    {
        "op": "ask",
        "app": "job",
        "key": "k",
        "resources": {"vcore": 1},
        "node": "n1",
        "placeholder": True,
    },
    {
        "op": "foreign",
        "key": "f",
        "node": "n1",
        "resources": {"memory": 5},
        "priority": 2,
        "static": True,
        "name": "ns/other",
        "facts": {},
    },
    {"op": "amend", "key": "f", "facts": {"labels": {"role": "db"}}},
    {"op": "ask", "app": "job", "key": "u", "resources": {"vcore": 1}, "node": "n1"},
    {"op": "unbind", "key": "u", "reason": "refused"},
    {"op": "amend", "key": "k", "message": "0/1 nodes", "facts": {"parked": "no claim"}},
    {"op": "stopping", "key": "k", "cause": "evicted", "preemptor": "j"},
    {"op": "mode", "mode": "pause", "source": "test", "cluster": "c1", "partition": "default"},
    {"op": "gap", "until": 9, "reason": "restart", "partition": "default"},
    {"op": "confirm", "key": "k"},
    {"op": "release", "app": "job", "key": "k", "reason": "TIMEOUT", "result": "failed"},
    {"op": "remove_app", "app": "job"},
    {"op": "remove_node", "node": "n1"},
    {"op": "tick", "partition": "default"},
]
COMMANDS = [parse_command(ENVELOPE | {"id": str(n)} | fields) for n, fields in enumerate(FULL)]
SPARE = parse_command(  # it needs a victim, and so a history of its own
    ENVELOPE | {"op": "spare", "id": "s", "key": "b1", "duration": 1.5, "reason": "a budget"}
)


@pytest.mark.parametrize("model", get_args(get_args(Command)[0]))
def test_the_samples_give_every_field_of_every_command_a_value(model):
    """So a field that is added to a command must be added to `FULL`, and is tested below."""
    given = {field for c in [*COMMANDS, SPARE] if type(c) is model for field in dump_command(c)}
    whole_log = {"partition"} if model in (Configure, Tick, SetMode, ReportGap) else set()
    assert given == model.model_fields.keys() - whole_log


def test_every_field_of_every_command_is_recovered_from_the_stored_event():
    events, outcomes = Scheduler(INITIAL).decide(COMMANDS, 7 * SECOND, "nobody")
    assert all(outcome.accepted for outcome in outcomes)
    records = [decode(e.type, encode(e)) for e in events if isinstance(e, CommandRecord)]
    assert [recover_command(record) for record in records] == COMMANDS


def test_a_spare_is_recovered_from_the_stored_event():
    scheduler = Scheduler(INITIAL)
    run(scheduler, (parse_command(c) for c in amended.COMMANDS if c["at"] < 42))
    list(scheduler.advance(42 * SECOND))
    command = SPARE.model_copy(update={"at": 42 * SECOND, "partition": "default"})
    (record, *_), _ = scheduler.decide([command], 42 * SECOND, "nobody")
    assert record.type == "victim_spared"
    assert recover_command(decode(record.type, encode(record))) == command
