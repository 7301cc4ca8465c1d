"""The options and exit codes that commands share."""

import getpass
import os

import click

from hoofprint.output.documents import to_json

PROBLEM_FOUND, BAD_INPUT, SOME_REJECTED = 1, 2, 3

MOMENT = "an event's number, an ISO time (UTC unless it says), or a span before the last event: -2h"

db_option = click.option(
    "--db",
    metavar="PATH_OR_URL",
    envvar="HOOFPRINT_DB",
    default="hoofprint.db",
    help="The log: a SQLite file or postgresql:// URL.  [default: $HOOFPRINT_DB, or hoofprint.db]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
all_option = click.option("--all", "everything", is_flag=True, help="Do not cut long output short.")
partition_option = click.option("--partition", help="Which one, where the log has several.")
at_option = click.option("--at", metavar="WHEN", help=f"Look at this moment: {MOMENT}.")
from_option = click.option("--from", "start", metavar="WHEN", help=f"Start here: {MOMENT}.")
to_option = click.option("--to", "end", metavar="WHEN", help="End here, inclusive.")


def print_json(document: object) -> None:
    click.echo(to_json(document))


def account() -> str:
    """Who runs the command line."""
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return f"uid {os.getuid()}"
