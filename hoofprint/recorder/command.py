"""`hoofprint record`. See docs/recording.md."""

from typing import TextIO

import click

from hoofprint.configuration.command import CONFIG_FILE, CONFIG_HELP, valid_config
from hoofprint.output.options import SOME_REJECTED, db_option, json_option, print_json, tz_option


@click.command()
@click.argument("file")
@click.option(
    "--until",
    metavar="TIME",
    help="Stop at this date or time, and leave open what then runs or waits.",
)
@tz_option(
    help="The zone of local times in FILE and --until, such as Europe/Berlin."
    "  [default: $HOOFPRINT_TZ, or UTC]"
)
@click.option(
    "--config",
    type=CONFIG_FILE,
    metavar="FILE",
    help=f"{CONFIG_HELP}  [default: the log's, or a queue per user]",
)
@click.option("--nodes", metavar="FILE", help="A CSV of nodes, for their capacities.")
@click.option(
    "--allow-time-jump",
    is_flag=True,
    help="Accept a time over a year past both the log and the clock.",
)
@db_option
@json_option
def record(
    file: str,
    until: str | None,
    config: TextIO | None,
    nodes: str | None,
    allow_time_jump: bool,
    db: str,
    as_json: bool,
) -> None:
    """Record what another scheduler really did, from a file.

    FILE is a Slurm sacct export, a trace in the Standard Workload Format, an openb pod list, a CSV
    of jobs, or a dump from kubectl get -o json. It may be gzipped. A later file continues the log.
    """
    from hoofprint.output.progress import progress
    from hoofprint.output.zones import current_zone
    from hoofprint.recorder.record import read_until, record_file
    from hoofprint.recorder.render import print_recorded, print_warnings

    recorded = record_file(
        file,
        db,
        until=None if until is None else read_until(until, current_zone()),
        zone=current_zone(),
        config=valid_config(config) if config else None,
        nodes=nodes,
        allow_time_jump=allow_time_jump,
        progress=progress,
    )
    print_warnings(recorded)
    if as_json:
        print_json(recorded)
    else:
        print_recorded(recorded)
    if recorded.rejected:
        raise SystemExit(SOME_REJECTED)


COMMANDS = [record]
