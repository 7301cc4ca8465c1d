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
)


@click.command()
@click.option("--config", type=CONFIG_FILE, metavar="FILE", required=True, help=CONFIG_HELP)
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
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.query.render import warn_of_other_partitions
    from hoofprint.query.scope import find_scope
    from hoofprint.whatif.comparison import what_if
    from hoofprint.whatif.render import print_whatif

    loaded = valid_config(config)
    with open_store(db) as store:
        scope = find_scope(store, start, None, partition)
        comparison = what_if(scope, loaded, progress)
    warn_of_other_partitions(scope)
    if as_json:
        print_json(comparison)
    else:
        print_whatif(comparison, everything=everything)


COMMANDS = [whatif]
