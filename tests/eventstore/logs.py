"""Small logs, plain SQL on them, and other processes that use them."""

import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, contextmanager

from hoofprint.domain.events import NodeRemovalRequested, Ticked
from tests.checkout import ROOT

PREAMBLE = """
import os, signal, sys
from hoofprint.eventstore import *
from tests.eventstore.logs import *
location = sys.argv[1]
"""


def ticks(first, count, **fields):
    """One batch. Event `n` happens at `10 * n`."""
    end = first + count
    return [
        Ticked(**{"seq": seq, "at": 10 * seq, "actor": "ana", "last": seq == end - 1, **fields})
        for seq in range(first, end)
    ]


def removal(seq, node):
    return NodeRemovalRequested(
        seq=seq, at=10 * seq, actor="ana", partition="default", node=node, last=True
    )


def grow(store, count, **fields):
    head = store.head()
    return store.append(ticks(head.seq + 1, count, **fields), head)


def seqs(items):
    return [item.seq for item in items]


def is_postgres(location):
    return str(location).startswith("postgresql://")


def connect(location):
    if is_postgres(location):
        import psycopg

        return closing(psycopg.connect(location, autocommit=True))
    return closing(sqlite3.connect(location, isolation_level=None))


def sql(location, *statements):
    """Run statements as an outsider would; give the last one's rows."""
    with connect(location) as connection:
        for statement in statements:
            cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def tamper(location, *statements):
    """Replace `events` by a copy without triggers or constraints, and run statements on it."""
    sql(
        location,
        "CREATE TABLE loose AS SELECT * FROM events",
        "DROP TABLE events",
        "ALTER TABLE loose RENAME TO events",
        *statements,
    )


def python(code, location):
    return [sys.executable, "-c", PREAMBLE + textwrap.dedent(code), str(location)]


@contextmanager
def running(code, location):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen(python(code, location), cwd=ROOT, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
