"""Stops each command that writes at a random moment, and checks what it leaves."""

import json
import random
import shutil
import signal
import subprocess
import sys
import time

from benchmarks.measuring import write_commands
from benchmarks.workloads import gangs
from hoofprint.audit.auditing import audit
from hoofprint.engine.replay import state_at
from hoofprint.eventstore import open_store
from tests.checkout import ROOT
from tests.running import output

JOBS = ("apply", "simulate", "rebuild", "import", "migrate")
TICK = {"op": "tick", "at": 0, "id": "first"}

# It loads first, so that the random moments fall in the work and not in Python's start.
PROGRAM = """
import signal
import hoofprint.engine.engine
from hoofprint import cli
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
print(flush=True)
cli.main()
"""


class Trials:
    def __init__(self, folder, scale):
        self._folder, self._log = folder, folder / "log.db"
        commands = ({**command, "id": f"c{n}"} for n, command in enumerate(gangs(scale)))
        self._arguments = {
            "apply": ["apply", write_commands(folder / "commands.jsonl", commands)],
            "simulate": ["simulate", write_trace(folder / "jobs.csv", int(5000 * scale))],
            "rebuild": ["rebuild"],
            "import": ["import", folder / "export.jsonl"],
            "migrate": ["apply", write_commands(folder / "tick.jsonl", [TICK])],
        }
        self._seconds, self._whole = {}, {}
        for job in JOBS:
            with self._start(job) as process:
                started = time.perf_counter()
                assert process.wait() == 0, process.stderr.read()
                self._seconds[job] = time.perf_counter() - started
            self._whole[job] = shutil.copy(self._log, folder / f"{job}.db")
            if job == "apply":
                output("export", folder / "export.jsonl", "--db", self._log)

    def stop(self, job, seed, how=signal.SIGKILL):
        """Returns whether the signal came before the command had ended."""
        with self._start(job) as process:
            time.sleep(random.Random(seed).uniform(0, self._seconds[job]))
            process.send_signal(how)
            complaint = process.communicate()[1]
        assert complaint.strip() in ("", "Interrupted."), complaint
        if job != "migrate" and self._log.exists():
            self._check(job)
        if job != "simulate":  # which never adds to a log
            output(*self._arguments[job], "--db", self._log)
            with open_store(self._whole[job]) as whole:
                assert self._check(job) == whole.head()
        return process.returncode != 0

    def _start(self, job):
        for leftover in self._folder.glob("log.db*"):
            leftover.unlink()
        if job == "rebuild":
            shutil.copy(self._whole["apply"], self._log)
        elif job == "migrate":  # an empty database, which is migrated in place
            self._log.touch()
        command = [sys.executable, "-c", PROGRAM, *self._arguments[job], "--db", self._log]
        process = subprocess.Popen(
            command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        )
        process.stdout.readline()
        return process

    def _check(self, job):
        """The log audits clean, and is the start of the uninterrupted one."""
        with open_store(self._log) as store, open_store(self._whole[job]) as whole:
            head = store.head()
            assert audit(store).passed
            if head.seq:
                assert json.loads(store.row(head.seq).payload)["last"]
                assert head.hash == whole.row(head.seq).hash
                assert state_at(store, head.seq) == state_at(whole, head.seq)
        return head


def write_trace(path, jobs):
    rng = random.Random(1)
    rows = (
        f"j{n},u{n % 9},{n * 20},{rng.randint(1, 300)},{rng.randint(1, 8)}" for n in range(jobs)
    )
    path.write_text("\n".join(["job,user,submit,runtime,cores", *rows]))
    return path
