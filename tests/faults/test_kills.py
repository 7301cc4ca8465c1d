"""A short run of `benchmarks/kills.py`."""

import signal

import pytest

from tests.faults.killing import JOBS, Trials


@pytest.mark.slow
def test_a_stopped_command_leaves_whole_batches_and_can_be_run_again(tmp_path):
    trials = Trials(tmp_path, scale=0.1)
    for seed, how in enumerate((signal.SIGKILL, signal.SIGINT), start=3):
        hits = [trials.stop(job, seed, how) for job in JOBS]
        assert any(hits), how
