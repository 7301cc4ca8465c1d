"""Small traces and configurations, and what a simulation makes of them."""

import random

from hoofprint.domain.time import SECOND
from hoofprint.eventstore import open_store
from tests.running import documents

SHARED = """
partitions:
  - name: default
    placementrules: [{name: user, create: true}]
    queues:
      - name: root
        submitacl: "*"
        queues:
          - {name: ana, resources: {guaranteed: {vcore: 8}}}
          - {name: bo, resources: {guaranteed: {vcore: 4}}}
"""


def swf(*jobs, processors=8):
    """Each job is (submit, run time, processors, user). They are numbered from 1."""
    rows = [
        f"{n} {submit} -1 {run} {cores} -1 -1 -1 -1 -1 1 {user} 7 -1 2 -1 -1 -1"
        for n, (submit, run, cores, user) in enumerate(jobs, start=1)
    ]
    return "\n".join([f"; MaxProcs: {processors}", *rows, ""])


def csv(*rows, header="name,user,submit_s,runtime,cpus"):
    return "\n".join([header, *rows, ""])


def nodes(*cores):
    return csv(*(f"n{n},{size}" for n, size in enumerate(cores, start=1)), header="name,cpu")


def busy_trace(seed, jobs=60):
    """Overloads 16 cores. Round times make many things happen at one instant."""
    dice = random.Random(seed)
    rows = [
        f"j{n},{dice.choice(['ana', 'bo', 'cy', 'di'])},{30 * dice.randrange(200)},"
        f"{30 * dice.choice([1, 2, 10, 40, 200])},{dice.choice([1, 1, 2, 3, 4, 6, 9, 16])}"
        for n in range(jobs)
    ]
    return csv(*rows)


class Lab:
    def __init__(self, folder):
        self.folder, self.db = folder, folder / "log.db"

    def file(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def arguments(self, trace, *options, config=None, nodes=None):
        files = {"--config": config, "--nodes": nodes}
        named = [
            part
            for option, text in files.items()
            if text is not None
            for part in (option, self.file(option[2:], text))
        ]
        return ["simulate", self.file("trace", trace), *options, *named, "--db", self.db]

    def simulate(self, trace, *options, **files):
        (summary,) = documents(*self.arguments(trace, *options, **files))
        return summary

    def whatif(self, config, *options):
        other = self.file("other.yaml", config)
        (comparison,) = documents("whatif", "--config", other, *options, "--db", self.db)
        return comparison

    def events(self, *types):
        with open_store(self.db) as store:
            return list(store.events(types=types or None))

    def times(self, *types):
        """(second, key) of each real ask's event of these types."""
        return [(e.at // SECOND, e.key) for e in self.events(*types) if not e.placeholder]

    def usage(self):
        (usage,) = documents("usage", "--by", "user", "--db", self.db)
        return {user: row["vcore"] / 1000 for user, row in usage["rows"].items()}
