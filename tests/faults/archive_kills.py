"""Kills `hoofprint archive` at random moments of its work, and checks that nothing is lost."""

import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from random import Random

from hoofprint.eventstore import open_store
from tests.checkout import ROOT


@contextmanager
def _archiving(log, work, before):
    """Starts on a fresh copy, and waits until the first file is begun."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    shutil.copy(log, work / "log.db")
    options = ["--db", work / "log.db", "--before", str(before), "--into", work / "files"]
    command = [sys.executable, "-m", "cli", "archive", *options]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (work / "files").exists():
            time.sleep(0.002)
        yield process


def kill_archive(log, work, before, kills, seed=0):
    """`log` is a closed SQLite file. Gives the archive's end after each kill."""
    from hoofprint.archive.archiving import archive_log

    with open_store(log) as store:
        rows = list(store.rows())
    ids = {row.command_id: row.seq for row in rows if row.command_id is not None}
    with _archiving(log, work, before) as process:
        started = time.monotonic()
        assert process.wait() == 0
        duration = time.monotonic() - started
    with open_store(work / "log.db") as store:
        end = store.archived_upto()
    assert end

    random, ends = Random(seed), []
    while len(ends) < kills:
        with _archiving(log, work, before) as process:
            time.sleep(random.uniform(0, duration))
            process.kill()
        if process.returncode >= 0:  # it had finished
            assert process.returncode == 0
            duration *= 0.9
            continue
        with open_store(work / "log.db", write=True) as store:
            ends.append(store.archived_upto())
            assert list(store.rows()) == rows
            assert store.find_commands(ids) == ids
            assert archive_log(store, str(before), work / "files").seq == end
            assert list(store.rows()) == rows
            assert store.storage_fault() is None
    return ends
