"""`hoofprint explain`."""

import click

from hoofprint.output.options import at_option, db_option, json_option, partition_option, print_json


@click.command()
@click.argument("name", metavar="KEY_OR_APP")
@click.option("--wait", is_flag=True, help="Split its whole wait by reason.")
@click.option("--eta", is_flag=True, help="Estimate when it will start.")
@at_option
@partition_option
@db_option
@json_option
def explain(
    name: str, wait: bool, eta: bool, at: str | None, partition: str | None, db: str, as_json: bool
) -> None:
    """Say why an ask or application waits, or what became of it.

    For a waiting ask: every blocker, who holds the rest, and why preemption does not help. For
    any other: when and where it ran, who preempted it, and whom it evicted.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.explain import explanation, render
    from hoofprint.query.moments import find_moment

    if wait and eta:
        raise click.UsageError("choose --wait or --eta, not both")
    special = explanation.explain_whole_wait if wait else explanation.explain_eta
    question = special if wait or eta else explanation.explain
    with open_store(db) as store:
        answer = question(store, name, find_moment(store, at), partition)
    if as_json:
        print_json(answer)
    else:
        click.echo(render.answer_text(answer))


COMMANDS = [explain]
