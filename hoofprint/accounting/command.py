"""`hoofprint usage`, `jobs` and `bill`."""

from typing import BinaryIO

import click

from hoofprint.accounting.choices import ORDERS, OUTCOMES, SPLITS, USAGE_BY
from hoofprint.output.options import (
    db_option,
    from_option,
    json_option,
    partition_option,
    print_json,
    to_option,
)

csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with exact figures.")


def _one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise click.UsageError("choose --json or --csv, not both")


@click.command()
@click.option(
    "--by",
    type=click.Choice(USAGE_BY, case_sensitive=False),
    default="user",
    show_default=True,
    help="What a row is.",
)
@from_option
@to_option
@partition_option
@db_option
@json_option
@csv_option
def usage(
    by: str,
    start: str | None,
    end: str | None,
    partition: str | None,
    db: str,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show who used how much, clipped exactly to a period.

    Real use includes allocations that were preempted; placeholders are shown apart. JSON and CSV
    are in base units (millicores, bytes) times seconds.

    A group is the one that the limits charge, or else the first of the application's groups.
    """
    from hoofprint.accounting.render.usage import print_usage_csv, print_usage_table
    from hoofprint.accounting.usage import usage_answer
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.query.render import note_ending, note_provenance, warn_of_other_partitions
    from hoofprint.query.scope import find_scope

    _one_format(as_json, as_csv)
    with open_store(db) as store:
        scope = find_scope(store, start, end, partition)
        with progress("Adding up", scope.horizon) as reached:
            measured = usage_answer(scope._replace(progress=reached), by)
    if as_json:
        print_json(measured)
    elif as_csv:
        print_usage_csv(measured)
        note_ending(scope.period.ending, scope.period.end, err=True)
        note_provenance(measured.provenance, err=True)
    else:
        print_usage_table(measured)
    if partition is None:
        warn_of_other_partitions(scope)


@click.command()
@click.option("--app", help="Only applications of this name.")
@click.option("--user", help="Only this user's.")
@click.option("--group", help="Only this group's.")
@click.option("--queue", help="Only those in this queue or below it.")
@click.option(
    "--outcome",
    "outcomes",
    type=click.Choice(OUTCOMES, case_sensitive=False),
    metavar="OUTCOME",
    multiple=True,
    help=f"Only these; may be repeated: {', '.join(OUTCOMES)}.",
)
@click.option(
    "--sort",
    "order",
    type=click.Choice(ORDERS, case_sensitive=False),
    help="Oldest or longest first.  [default: submitted; JSON and CSV stream as applications end]",
)
@click.option("--limit", type=click.IntRange(1, 10**12), metavar="N", help="Only the first N.")
@from_option
@to_option
@partition_option
@db_option
@json_option
@csv_option
def jobs(
    app: str | None,
    user: str | None,
    group: str | None,
    queue: str | None,
    outcomes: tuple[str, ...],
    order: str | None,
    limit: int | None,
    start: str | None,
    end: str | None,
    partition: str | None,
    db: str,
    as_json: bool,
    as_csv: bool,
) -> None:
    """List applications with their wait, run time and outcome.

    With a period, it lists those that were alive in it, as they stood at its end.
    """
    from hoofprint.accounting.jobs import JobFilter, allocated_types, job_answers
    from hoofprint.accounting.render.jobs import print_jobs_csv, print_jobs_table
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.query.render import note_ending, note_provenance, warn_of_other_partitions
    from hoofprint.query.scope import find_scope

    _one_format(as_json, as_csv)
    wanted = JobFilter(app, user, group, queue, outcomes)
    with open_store(db) as store:
        scope = find_scope(store, start, end, partition)
        if order or not (as_json or as_csv):
            with progress("Reading", scope.period.upto) as reached:
                watched = scope._replace(progress=reached)
                found = job_answers(watched, wanted, order or "submitted", limit)
        else:
            found = job_answers(scope, wanted, limit=limit)
        if as_json:
            for job in found:
                print_json(job)
        elif as_csv:
            print_jobs_csv(found, allocated_types(scope))
            note_ending(scope.period.ending, scope.period.end, err=True)
            note_provenance(scope.provenance(), err=True)
        else:
            print_jobs_table(list(found), scope.provenance())
    if partition is None:
        warn_of_other_partitions(scope)


@click.command()
@click.option("--month", metavar="YYYY-MM", help="A calendar month, in the zone of --tz.")
@from_option
@to_option
@click.option(
    "--per",
    type=click.Choice(SPLITS, case_sensitive=False),
    help="What time a line covers.  [default: period with --from or --to, else month]",
)
@click.option(
    "--by",
    metavar="LIST",
    multiple=True,
    default=["queue,user"],
    show_default=True,
    help="Who pays: any of queue, user, group, app and tag:KEY, with commas.",
)
@click.option(
    "--depth",
    type=click.IntRange(0, 1000),
    metavar="N",
    help="Add queues up N levels below the root: with 1, root.ml.vision is root.ml.",
)
@click.option(
    "--rates",
    "rates_file",
    type=click.File("rb"),
    metavar="FILE",
    help="Prices by the hour: {currency: EUR, rates: {vcore: 0.04, memory: 0.005}}.",
)
@partition_option
@db_option
@json_option
@csv_option
def bill(
    month: str | None,
    start: str | None,
    end: str | None,
    per: str | None,
    by: tuple[str, ...],
    depth: int | None,
    rates_file: BinaryIO | None,
    partition: str | None,
    db: str,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Show who owes what, for a month or any period.

    It charges the real use that `usage` shows, in core-hours, GiB-hours or unit-hours. Each
    line's cost is rounded once, and the total is the sum of the lines.
    """
    from hoofprint.accounting.questions import billed_period, find_bill
    from hoofprint.accounting.rates import read_rates
    from hoofprint.accounting.render.bill import print_bill_csv, print_bill_table
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.query.render import warn_of_other_partitions
    from hoofprint.query.scope import find_scope

    _one_format(as_json, as_csv)
    start, end, split = billed_period(month, start, end, per)
    rates = read_rates(rates_file) if rates_file else None
    with open_store(db) as store:
        scope = find_scope(store, start, end, partition)
        with progress("Adding up", scope.period.upto) as reached:
            owed = find_bill(scope._replace(progress=reached), by, rates, split, depth)
    (print_json if as_json else print_bill_csv if as_csv else print_bill_table)(owed)
    if partition is None:
        warn_of_other_partitions(scope)


COMMANDS = [usage, jobs, bill]
