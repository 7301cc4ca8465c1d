"""Histories that did not happen: the demo, a trace, another configuration."""

import click
from click.core import ParameterSource

from hoofprint.commandline.common import db_option, json_option, print_json


@click.command()
@db_option
@json_option
def demo(db: str, as_json: bool) -> None:
    """Write a small log that tells a story, and say what to try on it."""
    from hoofprint.simulator.demo import demo_commands
    from hoofprint.simulator.fresh import fresh_engine
    from hoofprint.views.demo import demo_document, print_demo

    with fresh_engine(db) as engine:
        events = engine.apply(demo_commands()).upto
    location = engine.store.location
    named = click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE
    if as_json:
        print_json(demo_document(events, location if named else None))
    else:
        print_demo(events, location, location if named else None)


COMMANDS = [demo]
