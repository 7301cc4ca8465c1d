"""The demo's story, and what to try on its log."""

import shlex
from typing import Any

import click

from hoofprint.output.text import count, plain
from hoofprint.simulator.demo import DAY, SCENES, SETTING

_SUGGESTIONS = (
    (f"state --at {DAY}T09:35", "the cluster as it was then"),
    ("explain reports-3", "why is it waiting?"),
    ("explain train-3", "who preempted it, and by what right?"),
    ("story train", "the life of the gang"),
    ("log --user dara", "the events themselves"),
    (f"diff {DAY}T10:00 {DAY}T10:20", "what changed in between"),
    ("usage --by user", "who used how much"),
    ("audit --redecide", "check the chain, the books and every decision"),
    ("debug", "step forwards and backwards"),
    ("report", "all of it on one HTML page"),
)


def demo_document(events: int, db: str | None) -> dict[str, Any]:
    """`db` is None where the suggested commands will find the log by themselves."""
    option = "" if db is None else f" --db {shlex.quote(db)}"
    return {
        "events": events,
        "story": [
            {"at": f"{DAY}T{scene.time}:00Z", "text": scene.caption}
            for scene in SCENES
            if scene.caption
        ],
        "try": [{"command": f"hoofprint {args}{option}", "why": why} for args, why in _SUGGESTIONS],
    }


def print_demo(events: int, location: str, db: str | None) -> None:
    click.echo(f"Wrote {count(events, 'event')} to {plain(location)}.\n")
    click.secho(f"{DAY} (UTC): {SETTING}", bold=True)
    for scene in SCENES:
        if scene.caption:
            click.echo(f"  {scene.time}  {scene.caption}")
    click.secho("\nTry next", bold=True)
    suggestions = demo_document(events, db)["try"]
    width = max(len(suggestion["command"]) for suggestion in suggestions)
    for suggestion in suggestions:
        click.echo(plain(f"  {suggestion['command']:{width}}  # {suggestion['why']}"))
