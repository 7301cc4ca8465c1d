"""`hoofprint whatif`."""

from typing import TextIO

import click

from hoofprint.configuration.command import CONFIG_FILE, CONFIG_HELP, valid_config
from hoofprint.output.options import (
    db_option,
    from_option,
    json_option,
    partition_option,
    print_json,
    to_option,
)


@click.command()
@click.option("--config", type=CONFIG_FILE, metavar="FILE", help=CONFIG_HELP)
@click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="[QUEUE:]SETTING=VALUE",
    help="Change one setting in every configuration, as in root.ml:max.vcore=24 or "
    "preemption.enabled=false. Repeatable.",
)
@click.option(
    "--add-nodes",
    multiple=True,
    metavar="N[:NODE]|FILE",
    help="Add N nodes like NODE, or those of a CSV. Repeatable.",
)
@click.option(
    "--remove-nodes",
    multiple=True,
    metavar="NAMES",
    help="Leave out these nodes: names or patterns such as gpu-*, with commas between.",
)
@from_option
@to_option
@click.option("--app", help="Show this application's wait, and who is worse off.")
@click.option("--save", metavar="NEW.db", help="Write the replay as a new log.")
@click.option("--all", "everything", is_flag=True, help="List every queue and user.")
@partition_option
@db_option
@json_option
def whatif(
    config: TextIO | None,
    settings: tuple[str, ...],
    add_nodes: tuple[str, ...],
    remove_nodes: tuple[str, ...],
    start: str | None,
    end: str | None,
    app: str | None,
    save: str | None,
    everything: bool,
    partition: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Compare the log with its replay under other settings or nodes.

    Each job keeps its arrival and its run time. The log is only read.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.query.render import warn_of_other_partitions
    from hoofprint.query.scope import find_scope
    from hoofprint.traces import read_nodes
    from hoofprint.whatif.changes import read_changes
    from hoofprint.whatif.comparison import what_if
    from hoofprint.whatif.render import print_whatif

    text = valid_config(config).text if config else None
    changes = read_changes(text, settings, add_nodes, remove_nodes, read_nodes)
    with open_store(db) as store:
        scope = find_scope(store, start, end, partition)
        comparison = what_if(scope, changes, app=app, save=save, progress=progress)
    warn_of_other_partitions(scope)
    if as_json:
        print_json(comparison)
    else:
        print_whatif(comparison, everything=everything)


COMMANDS = [whatif]
