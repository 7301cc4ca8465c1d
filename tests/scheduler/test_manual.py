"""The worked examples of docs/scheduling.md."""

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.scheduler import Scheduler
from tests.scheduler.driving import run


def events_of(guarantees, cores, *commands):
    queues = [
        {"name": name, "resources": {"guaranteed": {"vcore": n}}} for name, n in guarantees.items()
    ]
    config = str(
        {"partitions": [{"queues": [{"name": "root", "submitacl": "*", "queues": queues}]}]}
    )
    opening = [
        {"op": "configure", "config": config},
        {"op": "add_node", "node": "n1", "resources": {"vcore": cores}},
        *({"op": "add_app", "app": q, "user": "ana", "queue": f"root.{q}"} for q in guarantees),
    ]
    return run(Scheduler(INITIAL), (parse_command({"at": 0} | c) for c in (*opening, *commands)))


def asks(app, count, cores, **more):
    ask = {"op": "ask", "app": app, "resources": {"vcore": cores}, **more}
    return [ask | {"key": f"{app}-{number}"} for number in range(count)]


def test_two_queues_share_by_their_guarantees():
    events = events_of({"a": 6, "b": 2}, 8, *asks("a", 10, 1), *asks("b", 10, 1))
    assert "".join(e.app for e in events if e.type == "ask_allocated") == "abaabaaa"


@pytest.mark.parametrize(("cores", "victims"), [(4, ["batch-3", "batch-2"]), (6, [])])
def test_web_takes_back_its_guarantee(cores, victims):
    later = *asks("web", 1, cores, at=100), {"op": "tick", "at": 200}
    events = events_of({"batch": 0, "web": 4}, 8, *asks("batch", 4, 2), *later)
    marked = [(e.key, e.at) for e in events if e.type == "victim_marked"]
    assert marked == [(key, 130 * SECOND) for key in victims]
