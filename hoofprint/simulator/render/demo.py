"""The demo's story, and what to try on its log."""

import click

from hoofprint.output.text import count, plain
from hoofprint.simulator.answers import Demo
from hoofprint.simulator.demo import DAY, SETTING


def print_demo(demo: Demo, location: str) -> None:
    click.echo(f"Wrote {count(demo.events, 'event')} to {plain(location)}.\n")
    click.secho(f"{DAY} (UTC): {SETTING}", bold=True)
    for caption in demo.story:
        click.echo(f"  {caption.at:%H:%M}  {caption.text}")
    click.secho("\nTry next", bold=True)
    width = max(len(suggestion.command) for suggestion in demo.suggestions)
    for suggestion in demo.suggestions:
        click.echo(plain(f"  {suggestion.command:{width}}  # {suggestion.why}"))
    # Not among the suggestions, since it runs until it is stopped.
    _, flag, path = demo.suggestions[-1].command.partition(" --db ")
    click.secho("\nOr see it all in a browser", bold=True)
    click.echo(plain(f"  hoofprint view{flag}{path}"))
