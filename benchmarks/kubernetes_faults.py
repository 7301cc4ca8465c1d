"""Schedules waves of pods, gangs and preemptors while the scheduler and the API server are killed.

    python -m benchmarks.kubernetes_faults [--kills 50] [--restarts 5] [--seed 0]

It fails unless every pod is bound once, and where the log says; no node is ever overfull; no pod
is deleted without a logged cause; no placeholder is left; and the log passes `audit --redecide`.
"""

import argparse
import tempfile

from tests.kubernetes.chart import install
from tests.kubernetes.control_plane import ControlPlane
from tests.kubernetes.scheduling.cluster import Cluster
from tests.kubernetes.scheduling.trial import Trial


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--restarts", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    size = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ControlPlane(folder) as plane,
        Cluster(plane) as cluster,
    ):
        account = install(plane, "mode=schedule", "configNamespace=default")
        trial = Trial(cluster, f"{folder}/log.db", account, size.seed)
        figures = trial.run(size.kills, size.restarts)
    print(f"{size.kills} kills and {size.restarts} restarts of the API server: all checks hold")
    print(", ".join(f"{count:,} {what}" for what, count in figures.items()))


if __name__ == "__main__":
    main()
