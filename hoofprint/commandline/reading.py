"""Looking at the log and the state."""

import click

from hoofprint.commandline.common import (
    MOMENT,
    db_option,
    json_option,
    partition_option,
    print_json,
)


@click.command()
@click.option(
    "--at", "moments", metavar="WHEN", multiple=True, help=f"Look at this moment: {MOMENT}."
)
@partition_option
@db_option
@json_option
def state(moments: tuple[str, ...], partition: str | None, db: str, as_json: bool) -> None:
    """Show the state, now or at any past moment."""
    from eventstore import open_store
    from hoofprint.history.moments import find_moment
    from hoofprint.history.names import find_partition
    from hoofprint.replay import state_at
    from hoofprint.views.state_document import state_document
    from projections.state import INITIAL

    with open_store(db) as store:
        past = INITIAL
        for moment in [find_moment(store, text) for text in moments or [None]]:
            past = state_at(store, moment.seq, past)
            print_json(state_document(past, *find_partition(past, partition)))


COMMANDS = [state]
