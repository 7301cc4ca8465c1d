"""The options and exit codes that commands share."""

import os
import pwd
import re
from collections import Counter
from functools import partial

import click

from hoofprint.output.documents import to_json
from hoofprint.output.zones import in_zone

PROBLEM_FOUND, BAD_INPUT, SOME_REJECTED = 1, 2, 3

MOMENT = (
    "an event's number, an ISO time (in the zone of --tz unless it says; a bare date is its "
    "midnight), or a span before the last event: -2h"
)
_YEAR = re.compile(r"19[7-9][0-9]|20[0-9][0-9]")

db_option = click.option(
    "--db",
    metavar="PATH_OR_URL",
    envvar="HOOFPRINT_DB",
    default="hoofprint.db",
    help="The log: a SQLite file or postgresql:// URL.  [default: $HOOFPRINT_DB, or hoofprint.db]",
)
server_option = click.option(
    "--server",
    metavar="URL",
    help="Ask a running `hoofprint serve`, in place of --db. Its token is $HOOFPRINT_TOKEN.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
all_option = click.option("--all", "everything", is_flag=True, help="Do not cut long output short.")
partition_option = click.option("--partition", help="Which one, where the log has several.")
at_option = click.option("--at", metavar="WHEN", help=f"Look at this moment: {MOMENT}.")
from_option = click.option("--from", "start", metavar="WHEN", help=f"Start here: {MOMENT}.")
to_option = click.option(
    "--to",
    "end",
    metavar="WHEN",
    help="End here, inclusive. A bare date is its midnight, so that day itself is left out.",
)


def _enter_zone(ctx: click.Context, _: click.Parameter, name: str | None) -> None:
    if not ctx.resilient_parsing:
        # The root is closed even if a later option of this command is refused.
        ctx.find_root().with_resource(in_zone(name))


tz_option = partial(
    click.option,
    "--tz",
    metavar="ZONE",
    envvar="HOOFPRINT_TZ",
    expose_value=False,
    is_eager=True,
    callback=_enter_zone,
    help="The zone of the times in options and in text, such as Europe/Berlin. JSON stays in UTC."
    "  [default: $HOOFPRINT_TZ, or UTC]",
)
"""Every command gets it unasked. One that has more to say of it takes `@tz_option(help=...)`."""


def print_json(document: object) -> None:
    click.echo(to_json(document))


def account() -> str:
    """The account of this process. USER and LOGNAME are not asked: anyone can set them."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # a container's user may have no name
        return f"uid {os.getuid()}"


def check_arguments(command: click.Command, ctx: click.Context, args: list[str]) -> None:
    """Catch what click would misread in silence: a repeated option, and a year for a moment."""
    lenient = click.Context(command, ctx, command.name, resilient_parsing=True)
    values, rest, given = command.make_parser(lenient).parse_args(list(args))
    for param, times in Counter(given).items():
        if times > 1 and isinstance(param, click.Option) and not _may_repeat(param):
            message = f"{param.opts[-1]} takes one value, but was given {times} times"
            raise click.UsageError(message, lenient)
        value = values.get(param.name or "")
        if param.metavar in ("WHEN", "FROM", "[TO]"):
            for year in filter(_YEAR.fullmatch, value if isinstance(value, list) else [str(value)]):
                note = f"is read as an event's number. For the year, write {year}-01-01."
                click.echo(f"Note: {year} {note}", err=True)
    if isinstance(command, click.Group) and rest and rest[0] in command.commands:
        check_arguments(command.commands[rest[0]], lenient, rest[1:])


def _may_repeat(option: click.Option) -> bool:
    return option.multiple or option.is_flag or option.count
