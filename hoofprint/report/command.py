"""`hoofprint report`."""

from pathlib import Path

import click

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
@db_option
@json_option
def report(
    output: Path, start: str | None, end: str | None, partition: str | None, db: str, as_json: bool
) -> None:
    """Audit the log, and write one HTML page about it.

    It shows each queue's usage against its guarantee and maximum, waits, top users, preemptions
    and configuration changes. If the audit fails, the page says so and the exit code is 1.
    """
    from hoofprint.audit.render import audit_document, audit_lines
    from hoofprint.eventstore import open_store
    from hoofprint.output.progress import progress
    from hoofprint.output.text import plain
    from hoofprint.query.render import warn_of_other_partitions
    from hoofprint.report.gathering import gather_report
    from hoofprint.report.render.file import report_file
    from hoofprint.report.render.page import render_report

    with open_store(db) as store, report_file(output, db) as draft:
        gathered = gather_report(store, start, end, partition, progress)
        draft.write(render_report(gathered))
    if as_json:
        print_json({"file": str(output), "audit": audit_document(gathered.audit)})
    else:
        *claims, verdict = audit_lines(gathered.audit)
        lines = [verdict] if gathered.audit.passed else [*claims, verdict]
        click.echo("\n".join([*lines, plain(f"Wrote {output}.")]))
    if partition is None:
        warn_of_other_partitions(gathered.scope)
    if not gathered.audit.passed:
        raise SystemExit(PROBLEM_FOUND)


COMMANDS = [report]
