"""Ctrl-C at the places where it would be dropped, logged, or wrapped in another error."""

import subprocess
import sys

import pytest

from tests.checkout import ROOT

PROGRAM = """
import time, sqlalchemy
from hoofprint import cli

class Unlucky:
    def {method}(*_):
        raise {error}

@cli.hoofprint.command()
def work():
    {statement}
    time.sleep({seconds})

cli.main()
"""


def run(**parts):
    command = [sys.executable, "-c", PROGRAM.format(**parts), "work"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("method", "statement"),
    [
        ("__del__", "Unlucky()"),
        ("__set_name__", "class Model: field = Unlucky()"),
        ("close", "sqlalchemy.NullPool(Unlucky, reset_on_return=None).connect().close()"),
    ],
)
def test_ctrl_c_ends_the_command_without_a_traceback(method, statement):
    done = run(method=method, statement=statement, error="KeyboardInterrupt", seconds=30)
    assert (done.returncode, done.stderr.strip()) == (130, "Interrupted.")


def test_another_error_in_a_finalizer_is_still_shown():
    done = run(method="__del__", statement="Unlucky()", error="ValueError('a bug')", seconds=0)
    assert done.returncode == 0
    assert "ValueError: a bug" in done.stderr
