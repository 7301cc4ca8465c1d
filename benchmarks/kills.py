"""Kills `apply`, `simulate`, `rebuild`, `import` and a migration at random moments.

    python -m benchmarks.kills [--kills 200] [--signal SIGKILL|SIGINT]

After each kill the log must open, audit clean and end a batch. Running the command again must give
the same hash as a run that was never stopped.
"""

import argparse
import itertools
import signal
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.faults.killing import JOBS, Trials

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--signal", choices=("SIGKILL", "SIGINT"), default="SIGKILL")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        trials, hits, seeds = Trials(Path(folder), scale=0.2), Counter(), itertools.count()
        for job in JOBS:
            while hits[job] < args.kills // len(JOBS):
                seed = next(seeds)
                try:
                    hits[job] += trials.stop(job, seed, signal.Signals[args.signal])
                except AssertionError as failure:
                    failure.add_note(f"{job}, seed {seed}")
                    raise
    print(f"{hits.total()} times {args.signal}, and no harm:", dict(hits))
