"""Runs the command line in process, through `cli.main` and its error handling."""

import gc
import json
import sys
from unittest.mock import patch

from click.testing import CliRunner

from hoofprint import cli


class _Program:
    """What `CliRunner` needs of a command."""

    name = "hoofprint"

    def main(self, args, prog_name):
        thresholds = gc.get_threshold()
        try:
            with patch.object(sys, "argv", [prog_name, *args]):
                cli.main()
        finally:
            gc.set_threshold(*thresholds)


def run(*args, input=None, env=None):
    """A result with `exit_code`, `stdout` and `stderr`. A crash is raised, with its traceback."""
    env = {"HOOFPRINT_DB": None, **(env or {})}
    arguments = [str(argument) for argument in args]
    return CliRunner().invoke(_Program(), arguments, input, env, catch_exceptions=False)


def output(*args, **options):
    """The standard output of a run that must succeed."""
    result = run(*args, **options)
    assert result.exit_code == 0, result.output
    return result.stdout


def documents(*args, **options):
    """Each line that a successful run with `--json` prints."""
    return [json.loads(line) for line in output(*args, "--json", **options).split("\n") if line]


def apply(db, *commands):
    """Apply commands, given as mappings. They may be rejected, but not malformed."""
    result = run("apply", "-", "--db", db, input="\n".join(map(json.dumps, commands)))
    assert result.exit_code in (0, 3), result.output
    return result
