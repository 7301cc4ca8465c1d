"""What an account of one partition leaves out."""

import click

from hoofprint.output.text import plain
from hoofprint.query.scope import Scope


def warn_of_other_partitions(scope: Scope) -> None:
    if scope.others:
        others = ", ".join(scope.others)
        note = f"Note: this is partition {scope.partition}; --partition shows {others}."
        click.echo(plain(note), err=True)
