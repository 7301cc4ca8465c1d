"""`hoofprint report`."""

from pathlib import Path
from typing import BinaryIO

import click

from hoofprint.audit.command import checkpoint_option, key_option
from hoofprint.output.options import (
    PROBLEM_FOUND,
    db_option,
    from_option,
    json_option,
    partition_option,
    print_json,
    to_option,
)


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    default="report.html",
    show_default=True,
    help="The file to write. An earlier report is replaced.",
)
@from_option
@to_option
@partition_option
@checkpoint_option
@key_option
@db_option
@json_option
def report(
    output: Path,
    start: str | None,
    end: str | None,
    partition: str | None,
    files: tuple[BinaryIO, ...],
    keys: tuple[str, ...],
    db: str,
    as_json: bool,
) -> None:
    """Audit the log, and write one HTML page about it.

    It shows each queue's usage against its guarantee and maximum, waits, top users, preemptions
    and configuration changes. If the audit fails, the page says so and the exit code is 1.
    """
    from hoofprint.audit.checkpoints import gather_checkpoints
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.query.render import warn_of_other_partitions
    from hoofprint.report.gathering import NoFigures, ReportWritten, gather_report
    from hoofprint.report.render.file import report_file
    from hoofprint.report.render.outcome import print_written
    from hoofprint.report.render.page import render_report

    checkpoints = gather_checkpoints(files, keys)
    with open_store(db) as store, report_file(output, db) as draft:
        gathered = gather_report(store, start, end, partition, progress, checkpoints)
        draft.write(render_report(gathered))
    reason = gathered.reason if isinstance(gathered, NoFigures) else None
    written = ReportWritten(str(output), gathered.audit, reason, gathered.provenance)
    if as_json:
        print_json(written)
    else:
        print_written(written)
    if partition is None and not isinstance(gathered, NoFigures):
        warn_of_other_partitions(gathered.scope)
    if not gathered.audit.passed:
        raise SystemExit(PROBLEM_FOUND)


COMMANDS = [report]
