"""Histories that did not happen: the demo, a trace, another configuration."""

from typing import TYPE_CHECKING, TextIO

import click
from click.core import ParameterSource

from hoofprint.commandline.common import (
    db_option,
    from_option,
    json_option,
    partition_option,
    print_json,
)
from hoofprint.views.text import plain

if TYPE_CHECKING:
    from domain.config import LoadedConfig

_CONFIG_FILE = click.File(encoding="utf-8-sig", errors="surrogateescape")
_CONFIG_HELP = "A queues.yaml, or a ConfigMap or Helm values that hold one."


@click.command()
@db_option
@json_option
def demo(db: str, as_json: bool) -> None:
    """Write a small example log, and say what to try on it."""
    from hoofprint.simulator.demo import demo_commands
    from hoofprint.simulator.fresh import fresh_engine
    from hoofprint.views.demo import demo_document, print_demo

    with fresh_engine(db) as engine:
        events = engine.apply(demo_commands()).upto
    location = engine.store.location
    named = click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE
    if as_json:
        print_json(demo_document(events, location if named else None))
    else:
        print_demo(events, location, location if named else None)


@click.command()
@click.argument("trace")
@click.option(
    "--config",
    type=_CONFIG_FILE,
    metavar="FILE",
    help=f"{_CONFIG_HELP}  [default: a queue per user]",
)
@click.option("--nodes", metavar="FILE", help="A CSV of nodes.  [default: one pool]")
@click.option(
    "--node-cores",
    type=click.IntRange(min=1),
    metavar="N",
    help="Split the pool into nodes of N cores. A wider job runs as a gang.",
)
@click.option(
    "--grace",
    type=click.IntRange(0, 86_400),
    default=30,
    show_default=True,
    metavar="SECONDS",
    help="How long a preempted job takes to stop.",
)
@db_option
@json_option
def simulate(
    trace: str,
    config: TextIO | None,
    nodes: str | None,
    node_cores: int | None,
    grace: int,
    db: str,
    as_json: bool,
) -> None:
    """Schedule a workload trace in virtual time, into a new log.

    TRACE is in the Standard Workload Format, or is a Slurm sacct export, an openb pod list or a
    CSV of jobs. It may be gzipped.
    """
    from domain.time import SECOND
    from hoofprint.history.outcomes import Outcomes
    from hoofprint.simulator.fresh import fresh_engine
    from hoofprint.simulator.machine import equal_nodes, pool
    from hoofprint.simulator.simulation import Simulation
    from hoofprint.simulator.traces import open_trace, read_nodes
    from hoofprint.views.progress import progress
    from hoofprint.views.simulation import print_simulation, simulation_document

    if nodes is not None and node_cores:
        raise click.UsageError("give --nodes or --node-cores, not both")
    loaded = _valid_config(config) if config else None
    listed = None if nodes is None else read_nodes(nodes)
    jobs = open_trace(trace)
    machine = listed or (
        equal_nodes(jobs.machine, node_cores) if node_cores else pool(jobs.machine)
    )
    simulation, outcomes = Simulation(jobs, machine, loaded, grace * SECOND), Outcomes()
    for warning in simulation.warnings():
        click.echo(plain(f"Warning: {warning}"), err=True)
    with fresh_engine(db) as engine, progress("Simulating", jobs.runnable) as report:
        for events in simulation.run(engine, report):
            outcomes.read(events)
    if as_json:
        print_json(simulation_document(simulation, outcomes, engine.state.seq))
    else:
        print_simulation(simulation, outcomes, engine.state.seq, engine.store.location)


@click.command()
@click.option("--config", type=_CONFIG_FILE, metavar="FILE", required=True, help=_CONFIG_HELP)
@from_option
@click.option("--all", "everything", is_flag=True, help="List every queue and user.")
@partition_option
@db_option
@json_option
def whatif(
    config: TextIO,
    start: str | None,
    everything: bool,
    partition: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Compare the log with its replay under another configuration.

    Each job keeps its arrival and its run time. The log is only read.
    """
    from eventstore import open_store
    from hoofprint.history.scope import find_scope
    from hoofprint.history.whatif import what_if
    from hoofprint.views.progress import progress
    from hoofprint.views.scope import warn_of_other_partitions
    from hoofprint.views.whatif import print_whatif, whatif_document

    loaded = _valid_config(config)
    with open_store(db) as store:
        scope = find_scope(store, start, None, partition)
        with progress("Replaying", scope.period.upto) as report:
            comparison = what_if(scope._replace(progress=report), loaded)
    warn_of_other_partitions(scope)
    if as_json:
        print_json(whatif_document(comparison))
    else:
        print_whatif(comparison, everything=everything)


def _valid_config(file: TextIO) -> "LoadedConfig":
    from domain.errors import InputError
    from hoofprint.config_file import read_config_file
    from hoofprint.views.config.check import print_findings

    checked = read_config_file(file)
    print_findings(checked, err=True)
    if checked.loaded is None:
        raise InputError(f"{checked.name} is not a valid configuration")
    return checked.loaded


COMMANDS = [demo, simulate, whatif]
