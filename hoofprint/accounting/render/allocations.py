"""What `export --table allocations` says."""

import click

from hoofprint.accounting.answers import AllocationsExported
from hoofprint.domain.time import from_datetime
from hoofprint.output.text import count, plain
from hoofprint.query.render import note_ending, note_provenance


def print_exported(done: AllocationsExported) -> None:
    piped = done.file == "-"
    if not piped:
        click.echo(plain(f"Exported {count(done.rows, 'row')} to {done.file}."))
    note_ending(done.ending, from_datetime(done.counted_to), err=piped)
    note_provenance(done.provenance, err=piped)
