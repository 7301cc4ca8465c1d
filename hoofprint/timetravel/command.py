"""Looking at the log and the state."""

import re
from functools import partial
from typing import Any

import click

from hoofprint.output.options import (
    MOMENT,
    all_option,
    db_option,
    from_option,
    json_option,
    partition_option,
    print_json,
    to_option,
)

_VIEWS = ("partition", "queues", "nodes", "apps", "asks", "users")


@click.command()
@click.argument("view", type=click.Choice(_VIEWS, case_sensitive=False), required=False)
@click.option(
    "--at", "moments", metavar="WHEN", multiple=True, help=f"Look at this moment: {MOMENT}."
)
@all_option
@partition_option
@db_option
@json_option
def state(
    view: str | None,
    moments: tuple[str, ...],
    everything: bool,
    partition: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Show the state, now or at any past moment.

    Name a view to see only that. --at may be repeated.
    """
    from hoofprint.engine.replay import state_at
    from hoofprint.eventstore import open_store
    from hoofprint.projections.state import INITIAL
    from hoofprint.query.moments import find_moment, time_of
    from hoofprint.query.names import choose_partition
    from hoofprint.timetravel.state import describe_state

    with open_store(db) as store:
        past = INITIAL
        for number, moment in enumerate([find_moment(store, text) for text in moments or [None]]):
            past = state_at(store, moment.seq, past)
            if as_json:
                print_json(describe_state(past, partition, view, store))
            else:
                from hoofprint.timetravel.render.state import print_state

                if number:
                    click.echo()
                now = time_of(store, moment, past)
                name = choose_partition(past.partitions, partition)
                print_state(store, past, now, name, view, everything=everything)
                if moment.ending == "now":
                    click.echo(f"\n{moment.sentence}")


@click.command()
@click.option("--app", help="Only events about this application.")
@click.option("--ask", metavar="KEY", help="Only events about this ask, foreign allocation or pod.")
@click.option("--queue", help="Only events about this queue or one below it.")
@click.option("--node", help="Only events about this node.")
@click.option("--user", help="Only events about this user's applications.")
@click.option("--actor", help="Only the commands that this account or token sent.")
@click.option("--type", "types", multiple=True, help="Only events of this type; may be repeated.")
@click.option("--partition", help="Only events in this partition.")
@from_option
@to_option
@click.option("-n", "--last", type=click.IntRange(0, 10**12), metavar="N", help="Only the last N.")
@click.option("-f", "--follow", is_flag=True, help="Then wait for new events, until Ctrl-C.")
@db_option
@json_option
def log(
    types: tuple[str, ...],
    start: str | None,
    end: str | None,
    last: int | None,
    follow: bool,
    db: str,
    as_json: bool,
    **names: str | None,
) -> None:
    """List events, oldest first.

    An event must pass all the filters that are given.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.output.events import EventPrinter
    from hoofprint.query.moments import find_period
    from hoofprint.query.render import note_provenance
    from hoofprint.query.search import EventFilter
    from hoofprint.timetravel.log import configuration_notes, follow_events, list_events
    from hoofprint.timetravel.provenance import provenance_between

    if follow and end is not None:
        raise click.UsageError("choose --follow or --to, not both")
    wanted = EventFilter(types=[name.lower() for name in types], **names)
    with open_store(db) as store:
        period = find_period(store, start, end)
        printer = EventPrinter(period.upto, partial(configuration_notes, store), as_json=as_json)
        if basis := provenance_between(store, period.after, period.upto):
            note_provenance(basis, err=True)
        if follow:
            for events in follow_events(store, wanted, period, start, last):
                printer.print(events)
        printer.print(list_events(store, wanted, period, last))
        if not (printer.printed or as_json):
            click.echo("No events.")


@click.command()
@click.argument("name")
@click.option(
    "--kind",
    type=click.Choice(["app", "ask", "node", "queue", "user"], case_sensitive=False),
    help="Which is meant, where several things have the name.",
)
@from_option
@to_option
@all_option
@partition_option
@db_option
@json_option
def story(
    name: str,
    kind: Any,
    start: str | None,
    end: str | None,
    everything: bool,
    partition: str | None,
    db: str,
    as_json: bool,
) -> None:
    """Tell the life of an application, ask, node, queue or user.

    Under each event come its causes, such as the preemptor of a victim.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.timetravel.render.story import print_story, print_story_json
    from hoofprint.timetravel.story import find_story

    with open_store(db) as store:
        found = find_story(store, name, start, end, kind=kind, partition=partition)
        if as_json:
            print_story_json(found)
        else:
            print_story(found, everything=everything)


class _TakesSpans(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A leading blank keeps `-2h` from being read as the options -2 and -h."""
        return super().parse_args(ctx, [re.sub(r"^(?=-\d)", " ", arg) for arg in args])


@click.command(cls=_TakesSpans, epilog=f"FROM and TO are each {MOMENT}.")
@click.argument("start", metavar="FROM")
@click.argument("end", metavar="[TO]", required=False)
@all_option
@partition_option
@db_option
@json_option
def diff(
    start: str, end: str | None, everything: bool, partition: str | None, db: str, as_json: bool
) -> None:
    """Show what changed between two moments.

    Without TO, it compares with the end of the log.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.timetravel.diff import find_diff
    from hoofprint.timetravel.render.diff import print_diff

    with open_store(db) as store:
        found = find_diff(store, start, end, partition)
    if as_json:
        print_json(found)
    else:
        print_diff(found, everything=everything)


@click.command()
@click.argument("words", metavar="CONDITION", nargs=-1, required=True)
@from_option
@to_option
@partition_option
@db_option
@json_option
def when(
    words: tuple[str, ...],
    start: str | None,
    end: str | None,
    partition: str | None,
    db: str,
    as_json: bool,
) -> None:
    """List the periods in which a condition on the state held.

    \b
      hoofprint when 'queue root.a pending cores > 100'
      hoofprint when 'node n1 available memory < 2Gi and cluster waiting > 0'
      hoofprint when app etl state is Accepted
      hoofprint when user ana in root.a usage cores above 8

    A condition starts with cluster, queue, node, app, ask, user or group; stop short, and the error
    lists what may follow. Only states at the end of a batch count.
    """
    from hoofprint.eventstore import open_store
    from hoofprint.query.scope import find_scope
    from hoofprint.timetravel.conditions import parse_condition
    from hoofprint.timetravel.render.when import search_and_print

    condition = parse_condition(" ".join(words))
    with open_store(db) as store:
        scope = find_scope(store, start, end, partition)
        search_and_print(condition, scope, as_json=as_json)


COMMANDS = [state, log, story, diff, when]
