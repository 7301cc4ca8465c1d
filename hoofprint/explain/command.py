"""`hoofprint explain`."""

import click

from hoofprint.output.options import at_option, db_option, json_option, partition_option, print_json


@click.command()
@click.argument("name", metavar="KEY_OR_APP")
@at_option
@partition_option
@db_option
@json_option
def explain(name: str, at: str | None, partition: str | None, db: str, as_json: bool) -> None:
    """Say why an ask or application waits, or what became of it.

    For a waiting ask: every blocker, who holds the rest, and why preemption does not help. For
    any other: when and where it ran, who preempted it, and whom it evicted.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.explain.explanation import explain
    from hoofprint.explain.render import explanation_text
    from hoofprint.query.moments import find_moment

    with open_store(db) as store:
        explanation = explain(store, name, find_moment(store, at), partition)
    if as_json:
        print_json(explanation)
    else:
        click.echo(explanation_text(explanation))


COMMANDS = [explain]
