"""When a job began to wait, began to run, and ended."""

from typing import NamedTuple

from hoofprint.traces.model import Phase, Run


class Change(NamedTuple):
    at: int
    phase: Phase


def changes_of(run: Run, pause: int | None = None) -> list[Change]:
    """In order. No trace says when a job was suspended, so that comes after its run time.

    `pause` is when the run time is used up, if the log has had the job suspended before.
    """
    job = run.job
    changes = [Change(job.submit, "waiting")]
    if run.started:
        changes.append(Change(job.recorded_start, "running"))
        if run.suspended or run.phase == "waiting":
            at = job.recorded_start + job.run_time if pause is None else min(pause, run.last_seen)
            changes.append(Change(at, "waiting"))
    if run.phase != changes[-1].phase:
        changes.append(Change(run.last_seen, run.phase))
    if run.started and job.recorded_start == job.submit:
        del changes[0]  # an event fewer
    return changes
