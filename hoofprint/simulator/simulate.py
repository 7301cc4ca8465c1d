"""Simulate a trace into a new log, and sum up the run."""

from collections.abc import Callable
from pathlib import Path

from hoofprint.domain.config import LoadedConfig
from hoofprint.domain.errors import InputError
from hoofprint.domain.resources import subtract, total_of
from hoofprint.domain.time import to_datetime
from hoofprint.eventstore import open_store
from hoofprint.output.documents import unit_seconds
from hoofprint.output.progress import Progress, no_progress
from hoofprint.simulator.answers import Simulated, Summary
from hoofprint.simulator.fresh import fresh_engine
from hoofprint.simulator.machine import equal_nodes, pool
from hoofprint.simulator.manager import DEFAULT_GRACE
from hoofprint.simulator.outcomes import Outcomes
from hoofprint.simulator.simulation import Simulation
from hoofprint.traces import open_trace, read_nodes


def simulate_trace(
    trace: str | Path,
    db: str,
    *,
    config: LoadedConfig | None = None,
    nodes: str | Path | None = None,
    node_cores: int | None = None,
    grace: int = DEFAULT_GRACE,
    warn: Callable[[str], None] = lambda _: None,
    progress: Progress = no_progress,
) -> Simulated:
    """The log is created only once all input is checked. `warn` is called before the long run."""
    if nodes is not None and node_cores:
        raise InputError("give a list of nodes or a number of cores for each, not both")
    listed = None if nodes is None else read_nodes(nodes)
    jobs = open_trace(trace)
    machine = listed or (
        equal_nodes(jobs.machine, node_cores) if node_cores else pool(jobs.machine)
    )
    simulation, outcomes = Simulation(jobs, machine, config, grace), Outcomes()
    for warning in simulation.warnings():
        warn(warning)
    with open_store(db, write=True) as store:
        engine = fresh_engine(store)
        with progress("Simulating", jobs.runnable) as report:
            for events in simulation.run(engine, report):
                outcomes.read(events)
    summary = _summary(simulation, outcomes, engine.state.seq)
    return Simulated(summary, simulation.tracker.examples, store.location)


def _summary(simulation: Simulation, outcomes: Outcomes, events: int) -> Summary:
    trace, tracker, total = simulation.trace, simulation.tracker, outcomes.total()
    renamed = {
        what: {name: legal for name, legal in names.items() if name != legal}
        for what, names in simulation.names.items()
    }
    return Summary(
        jobs=trace.runnable,
        skipped=sum(trace.skipped.values()),
        finished=tracker.finished,
        unschedulable=tracker.unschedulable.total(),
        events=events,
        format=trace.format,
        skipped_reasons={str(reason): number for reason, number in trace.skipped.items()},
        unschedulable_reasons=dict(tracker.unschedulable.most_common()),
        nodes=len(simulation.nodes),
        capacity=total_of(node.resources for node in simulation.nodes),
        start=to_datetime(outcomes.start or 0),
        end=to_datetime(outcomes.end),
        wait_s=total.waits,
        slowdown=tracker.slowdowns / tracker.finished if tracker.finished else None,
        utilisation=total.utilisation,
        gangs=tracker.gangs,
        resubmitted=tracker.resubmitted,
        preemptions=total.preemptions,
        lost_work=unit_seconds(subtract(total.used, tracker.useful)),
        renamed={what: names for what, names in renamed.items() if names},
        warnings=list(simulation.warnings()),
    )
