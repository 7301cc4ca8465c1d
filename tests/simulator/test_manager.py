"""A run ends even where no check could tell beforehand that a job will never start."""

import pytest

from hoofprint.domain import commands as cmd
from hoofprint.domain.time import SECOND
from hoofprint.projections.state import INITIAL
from hoofprint.simulator.drivers import Unlogged
from hoofprint.simulator.job_spec import JobSpec
from hoofprint.simulator.jobs import JobTracker, Owner, SimulatedJob
from hoofprint.simulator.manager import Arrival, ResourceManager
from tests.simulator.simulating import SHARED


@pytest.mark.parametrize(
    ("open_nodes", "example"),
    [(0, "nothing more could happen"), (1, "twice failed to gather on idle nodes")],
)
def test_a_gang_that_needs_a_cordoned_node_is_given_up(open_nodes, example):
    manager, tracker = ResourceManager(Unlogged(INITIAL), "default", 0), JobTracker()
    nodes = [
        manager.command(
            cmd.AddNode, node=f"n{n}", resources={"vcore": 4}, schedulable=n < open_nodes
        )
        for n in range(2)
    ]
    list(manager.open_with([manager.command(cmd.Configure, config=SHARED), *nodes]))
    job = SimulatedJob(
        "wide", Owner("ana", (), None, {}), JobSpec(SECOND, {"vcore": 8}), tracker, 0
    )

    list(manager.run(iter([Arrival(0, lambda: [job.submit(manager)])])))

    assert tracker.unschedulable == {"stuck": 1}
    assert example in tracker.examples["stuck"]
    assert not manager.cluster.apps
