"""What `apply` prints."""

import click

from hoofprint.engine.applying import Applied
from hoofprint.output.text import count, plain

_SHOWN = 20


def conflict_text(seq: int) -> str:
    return f"its id belongs to another command (event {seq}), so it was not applied"


def warn_of_conflicts(applied: Applied, file: str) -> None:
    _warn(
        [
            f"{file}:{conflict.line}: warning: conflict: {conflict_text(conflict.seq)}"
            for conflict in applied.conflicts
        ]
    )


def print_applied(applied: Applied, file: str) -> None:
    _warn([f"{file}:{each.line}: rejected: {each.reason}" for each in applied.rejected])
    click.echo(
        f"{count(applied.commands, 'command')}: {len(applied.rejected):,} rejected, "
        f"{applied.repeated:,} in the log already. Appended {count(applied.events, 'event')}; "
        f"the log ends at {applied.seq:,}."
    )


def _warn(lines: list[str]) -> None:
    for line in lines[:_SHOWN]:
        click.echo(plain(line, keep_lines=True), err=True)
    if len(lines) > _SHOWN:
        click.echo("... see them all with --json", err=True)
