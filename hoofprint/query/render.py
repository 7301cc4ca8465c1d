"""What an answer rests on, and what it leaves out: other partitions, and later time."""

import click

from hoofprint.output.text import plain
from hoofprint.query.moments import Ending, ending_sentence
from hoofprint.query.provenance import Provenance
from hoofprint.query.scope import Scope

NO_TIME = "The log covers no time in this period, so nothing is known of its use."


def note_ending(ending: Ending, at: int, *, err: bool = False) -> None:
    if sentence := ending_sentence(ending, at):
        click.echo(sentence, err=err)


def note_provenance(provenance: Provenance, *, err: bool = False) -> None:
    for caveat in provenance.caveats():
        click.echo(plain(caveat), err=err)


def warn_of_other_partitions(scope: Scope) -> None:
    if scope.others:
        others = ", ".join(scope.others)
        note = f"Note: this is partition {scope.partition}; --partition shows {others}."
        click.echo(plain(note), err=True)
