"""What `hoofprint report` prints."""

import click

from hoofprint.audit.render import audit_lines
from hoofprint.output.text import plain
from hoofprint.query.render import note_provenance
from hoofprint.report.gathering import ReportWritten


def print_written(written: ReportWritten) -> None:
    *claims, verdict = audit_lines(written.audit)
    click.echo("\n".join([verdict] if written.audit.passed else [*claims, verdict]))
    if written.not_reported:
        click.echo(plain(f"This period cannot be reported: {written.not_reported}."))
    if written.provenance:
        note_provenance(written.provenance)
    click.echo(plain(f"Wrote {written.file}."))
