"""`hoofprint demo` and `simulate`."""

from typing import TextIO

import click
from click.core import ParameterSource

from hoofprint.configuration.command import CONFIG_FILE, CONFIG_HELP, valid_config
from hoofprint.output.options import db_option, json_option, print_json
from hoofprint.output.text import plain


@click.command()
@db_option
@json_option
def demo(db: str, as_json: bool) -> None:
    """Write a small example log, and say what to try on it."""
    from hoofprint.simulator.demo import demo_commands
    from hoofprint.simulator.fresh import fresh_engine
    from hoofprint.simulator.render.demo import demo_document, print_demo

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
    type=CONFIG_FILE,
    metavar="FILE",
    help=f"{CONFIG_HELP}  [default: a queue per user]",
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
    from hoofprint.domain.time import SECOND
    from hoofprint.output.progress import progress
    from hoofprint.simulator.fresh import fresh_engine
    from hoofprint.simulator.machine import equal_nodes, pool
    from hoofprint.simulator.outcomes import Outcomes
    from hoofprint.simulator.render.simulation import print_simulation, simulation_document
    from hoofprint.simulator.simulation import Simulation
    from hoofprint.traces import open_trace, read_nodes

    if nodes is not None and node_cores:
        raise click.UsageError("give --nodes or --node-cores, not both")
    loaded = valid_config(config) if config else None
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


COMMANDS = [demo, simulate]
