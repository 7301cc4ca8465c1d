"""`hoofprint demo` and `simulate`."""

from typing import TextIO

import click
from click.core import ParameterSource

from hoofprint.configuration.command import CONFIG_FILE, CONFIG_HELP, valid_config
from hoofprint.output.options import db_option, json_option, print_json


@click.command()
@db_option
@json_option
def demo(db: str, as_json: bool) -> None:
    """Write a small example log, and say what to try on it."""
    from hoofprint.eventstore import open_store
    from hoofprint.simulator.demo import write_demo
    from hoofprint.simulator.render.demo import print_demo

    named = click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE
    with open_store(db, write=True) as store:
        written = write_demo(store, name_log=named)
    if as_json:
        print_json(written)
    else:
        print_demo(written, store.location)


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
    from hoofprint.simulator.render.simulation import print_simulation, print_warning
    from hoofprint.simulator.simulate import simulate_trace

    if nodes is not None and node_cores:
        raise click.UsageError("give --nodes or --node-cores, not both")
    simulated = simulate_trace(
        trace,
        db,
        config=valid_config(config) if config else None,
        nodes=nodes,
        node_cores=node_cores,
        grace=grace * SECOND,
        warn=print_warning,
        progress=progress,
    )
    if as_json:
        print_json(simulated.summary)
    else:
        print_simulation(simulated)


COMMANDS = [demo, simulate]
