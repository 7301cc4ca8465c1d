"""The state machine on random configurations. HOOFPRINT_HISTORIES sets the length of the run."""

import os

import pytest

from hoofprint.testing import ClusterMachine

pytestmark = pytest.mark.slow

HISTORIES = int(os.environ.get("HOOFPRINT_HISTORIES", 60))
PARTS = 4


@pytest.mark.parametrize("seed", range(PARTS))
def test_hoofprint_keeps_its_promises(seed, tmp_path):
    ClusterMachine.run(
        histories=HISTORIES // PARTS, steps=50, seed=seed, save_to=tmp_path / "failure.jsonl"
    )
