"""The `hoofprint` command. Each subcommand imports what it needs only when it runs."""

import gc
import io
import os
import signal
import sys
from typing import Any

import click
from click.core import ParameterSource

from hoofprint.accounting import command as accounting
from hoofprint.archive import command as archive
from hoofprint.audit import command as audit
from hoofprint.configuration import command as configuration
from hoofprint.debugger import command as debugger
from hoofprint.domain.errors import HoofprintError
from hoofprint.engine import command as engine
from hoofprint.explain import command as explain
from hoofprint.output.interrupts import reliable_interrupts
from hoofprint.output.options import BAD_INPUT, check_arguments, server_option, tz_option
from hoofprint.output.text import plain
from hoofprint.proofs import command as proofs
from hoofprint.recorder import command as recorder
from hoofprint.report import command as report
from hoofprint.server import command as server
from hoofprint.simulator import command as simulator
from hoofprint.timetravel import command as timetravel
from hoofprint.whatif import command as whatif

_FEATURES = (
    engine,
    configuration,
    simulator,
    whatif,
    server,
    timetravel,
    explain,
    debugger,
    accounting,
    report,
    audit,
    archive,
    recorder,
    proofs,
)

SECTIONS = {
    "Get a history": ("demo", "record", "simulate"),
    "Run a scheduler": ("serve", "apply", "config"),
    "See what happened": ("state", "log", "story", "diff", "when", "view", "debug"),
    "Ask why, and what if": ("explain", "whatif"),
    "Account for use": ("usage", "jobs", "bill", "report"),
    "Check and prove": ("audit", "checkpoint", "keygen", "prove", "verify"),
    "Look after the log": ("backup", "export", "import", "archive", "rebuild"),
}
"""The commands in `--help`, by what they are for."""


FROM_A_SERVER = (
    *("apply", "set", "show", "history"),
    *("state", "log", "story", "diff", "when", "debug", "explain", "whatif"),
    *("usage", "jobs", "bill", "report", "audit", "checkpoint", "prove", "export"),
)
"""The commands, and those of `config`, that take `--server`."""

_AUDITING = ("audit", "report")
_AUDITED_FROM_AFAR = (
    "Note: the events, hashes and snapshots that the server sends are checked here. Its database's "
    "own indexes cannot be seen from here, so for those the server is taken at its word."
)


def _with_shared_options(command: click.Command) -> click.Command:
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            _with_shared_options(subcommand)
        return command
    if command.name in FROM_A_SERVER:
        _add_server(command)
    if not any("--tz" in param.opts for param in command.params):
        tz_option()(command)
    return command


def _add_server(command: click.Command) -> None:
    """The command gets the URL as its `db`, which `open_store` opens like any other log."""
    run = command.callback
    assert run

    def with_server(server: str | None, db: str, **arguments: Any) -> None:
        from hoofprint.eventstore.location import is_remote

        if server is not None:
            source = click.get_current_context().get_parameter_source("db")
            if source is ParameterSource.COMMANDLINE:
                raise click.UsageError("choose --server or --db, not both")
            if not server.strip().lower().startswith(("http://", "https://")):
                raise click.UsageError("--server takes a URL such as https://HOST:9080")
            db = server
        if command.name in _AUDITING and is_remote(db):
            click.echo(_AUDITED_FROM_AFAR, err=True)
        run(db=db, **arguments)

    command.callback = with_server
    server_option(command)


class _Program(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for title, names in SECTIONS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(formatter.width - width - 6))
                for name in names
                if (command := self.commands.get(name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            check_arguments(command, ctx, rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> Any:
        """A reader that leaves, as `head` does, ends it quietly. Click's exit code would be 1."""
        try:
            try:
                with reliable_interrupts():
                    return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(128 + signal.SIGPIPE)


@click.group(
    cls=_Program,
    commands=[_with_shared_options(each) for feature in _FEATURES for each in feature.COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="hoofprint")
def hoofprint() -> None:
    """A cluster scheduler that decides as Apache YuniKorn does, and never forgets.

    New here? Run `hoofprint demo`.
    """


def main() -> None:
    # States are large and hold no cycles: at the default, collecting takes a third of the time.
    gc.set_threshold(1_000_000, 20, 100)
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would search every package for them
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # names may not fit the locale
    try:
        sys.exit(hoofprint.main(prog_name="hoofprint", standalone_mode=False))
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.exit(128 + signal.SIGINT)
    except (HoofprintError, OSError) as error:
        click.echo(f"Error: {plain(str(error), keep_lines=True)}", err=True)
        sys.exit(BAD_INPUT)
    finally:
        gc.freeze()  # spares the collections that Python makes on its way out
