"""What an answer leaves out: other partitions, and the time after its end."""

import click

from hoofprint.output.text import plain
from hoofprint.query.moments import Ending, ending_sentence
from hoofprint.query.scope import Scope


def note_ending(ending: Ending, at: int, *, err: bool = False) -> None:
    if sentence := ending_sentence(ending, at):
        click.echo(sentence, err=err)


def warn_of_other_partitions(scope: Scope) -> None:
    if scope.others:
        others = ", ".join(scope.others)
        note = f"Note: this is partition {scope.partition}; --partition shows {others}."
        click.echo(plain(note), err=True)
