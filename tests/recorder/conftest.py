from datetime import datetime

import pytest

from hoofprint.domain.events import AskAdded
from hoofprint.eventstore import open_store
from tests.running import documents, output

HEADER = "JobID|User|State|Submit|Eligible|Start|End|ElapsedRaw|NCPUS|NodeList"
ORIGIN = 1_772_323_200  # 2026-03-01


class Log:
    """A log, and sacct exports for it. Times are seconds after ORIGIN."""

    def __init__(self, folder, name="log"):
        self.db, self.file = folder / f"{name}.db", folder / f"{name}.txt"

    def write(self, *rows):
        self.file.write_text("\n".join([HEADER, *rows]) + "\n")
        return self.file

    def record(self, *rows, until=None, options=()):
        limit = () if until is None else ("--until", ORIGIN + until)
        return self.ask("record", self.write(*rows), *limit, *options)[0]

    def ask(self, *arguments):
        return documents(*arguments, "--db", self.db)

    def jobs(self):
        """(name, submitted, started, ended, seconds run), oldest first."""
        return sorted(
            (job["app"], *(_since(job[k]) for k in ("submitted", "started", "ended")), job["run_s"])
            for job in self.ask("jobs")
        )

    def core_seconds(self):
        rows = self.ask("usage", "--by", "user")[0]["rows"]
        return {user: used["vcore"] / 1000 for user, used in rows.items()}

    def events(self, kind):
        with open_store(str(self.db)) as store:
            return [event for event in store.events() if type(event) is kind]

    def results(self):
        return {job["app"]: job["result"] for job in self.ask("jobs")}

    def details(self):
        return {e.key: e.details for e in self.events(AskAdded)}

    def audit(self):
        output("audit", "--redecide", "--db", self.db)


def _since(text):
    return text and datetime.fromisoformat(text).timestamp() - ORIGIN


def _row(name, state, submit, start=None, end=None, *, ran=None, cpus=2, nodes="n1", eligible=0):
    times = (submit, None if eligible is None else submit + eligible, start, end)
    ran = (end - start if None not in (start, end) else 0) if ran is None else ran
    cells = ["Unknown" if at is None else ORIGIN + at for at in times]
    nodes = "None assigned" if start is None else nodes
    return "|".join(map(str, [name, "ana", state, *cells, ran, cpus, nodes]))


@pytest.fixture
def row():
    return _row


@pytest.fixture
def log(tmp_path):
    return Log(tmp_path)


@pytest.fixture
def other_log(tmp_path):
    return Log(tmp_path, "other")
