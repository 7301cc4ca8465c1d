"""Checking, setting and looking back at the configuration."""

from typing import TYPE_CHECKING, TextIO

import click

from hoofprint.output.options import (
    PROBLEM_FOUND,
    SOME_REJECTED,
    account,
    all_option,
    at_option,
    db_option,
    from_option,
    json_option,
    print_json,
    to_option,
)

if TYPE_CHECKING:
    from hoofprint.domain.config import LoadedConfig

# A byte that is not UTF-8 is reported by the YAML reader, with its line.
CONFIG_FILE = click.File(encoding="utf-8-sig", errors="surrogateescape")
CONFIG_HELP = "A queues.yaml, or a ConfigMap or Helm values that hold one."

file_argument = click.argument("file", type=CONFIG_FILE)


def valid_config(file: TextIO) -> "LoadedConfig":
    from hoofprint.configuration.checking import check_config
    from hoofprint.configuration.render.check import print_findings
    from hoofprint.domain.errors import InputError
    from hoofprint.files.config_file import read_config_file

    checked = read_config_file(file)
    print_findings(check_config(checked), err=True)
    if checked.loaded is None:
        raise InputError(f"{checked.name} is not a valid configuration")
    return checked.loaded


@click.group()
def config() -> None:
    """Check, set and look back at queues.yaml.

    A FILE is a queues.yaml, or a ConfigMap or Helm values that hold one; - is standard input.
    """


@config.command()
@file_argument
@db_option
@json_option
def check(file: TextIO, db: str, as_json: bool) -> None:
    """List every problem in a file, and exit with 1 if it has any.

    It does not touch the log.
    """
    from hoofprint.configuration.checking import check_config
    from hoofprint.configuration.render.check import print_check
    from hoofprint.files.config_file import read_config_file

    checked = check_config(read_config_file(file))
    if as_json:
        print_json(checked)
    else:
        print_check(checked)
    if checked.problems:
        raise SystemExit(PROBLEM_FOUND)


@config.command("set")
@file_argument
@click.option("--reason", metavar="TEXT", help="Why it changes. `config history` shows it.")
@db_option
@json_option
def set_(file: TextIO, reason: str | None, db: str, as_json: bool) -> None:
    """Replace the configuration.

    A file that is rejected changes nothing, but the attempt is logged. Then it exits with 3.
    """
    from hoofprint.configuration.checking import check_config, set_answer, set_command
    from hoofprint.configuration.render.check import print_findings
    from hoofprint.configuration.render.revisions import print_outcome
    from hoofprint.configuration.revisions import revisions
    from hoofprint.engine.engine import Engine
    from hoofprint.eventstore import open_store
    from hoofprint.eventstore.location import is_remote
    from hoofprint.files.config_file import read_config_file

    read = read_config_file(file)
    command, checked = set_command(read, reason), check_config(read)
    if not as_json:
        print_findings(checked, err=True)
    with open_store(db, write=not is_remote(db)) as store:
        if is_remote(db):
            from hoofprint.engine.sending import send_command

            outcome = send_command(store, command, account())
        else:
            (outcome,) = Engine(store, account()).apply([command]).outcomes
        (revision,) = revisions(store, outcome.seq - 1, outcome.seq)
    done = set_answer(checked, revision.answer())
    if as_json:
        print_json(done)
    else:
        print_outcome(done)
    if not outcome.accepted:
        raise SystemExit(SOME_REJECTED)


@config.command()
@at_option
@db_option
@json_option
def show(at: str | None, db: str, as_json: bool) -> None:
    """Print the queues.yaml in force, now or at a past moment."""
    from hoofprint.configuration.render.revisions import print_configuration
    from hoofprint.configuration.revisions import find_configuration
    from hoofprint.eventstore import open_store

    with open_store(db) as store:
        configured = find_configuration(store, at)
    if as_json:
        print_json(configured)
    else:
        print_configuration(configured)


@config.command()
@from_option
@to_option
@all_option
@db_option
@json_option
def history(start: str | None, end: str | None, everything: bool, db: str, as_json: bool) -> None:
    """Show who changed what, and when.

    The attempts that were rejected are listed too.
    """
    from hoofprint.configuration.render.revisions import print_history
    from hoofprint.configuration.revisions import find_history
    from hoofprint.eventstore import open_store

    with open_store(db) as store:
        found = find_history(store, start, end)
        if as_json:
            for revision in found:
                print_json(revision)
        else:
            print_history(found, everything=everything)


COMMANDS = [config]
