"""What every reader produces."""

from collections.abc import Iterator
from datetime import UTC, tzinfo
from enum import StrEnum
from typing import Literal, NamedTuple

from msgspec import Struct, field

from hoofprint.domain.lifecycle import JobResult
from hoofprint.domain.resources import Resources
from hoofprint.domain.time import DAY

MEMORY = "memory"
GPU_MILLI = "gpu-milli"
UNKNOWN_USER = "unknown"
STILL_HELD = 365 * DAY  # stands for a hold whose end is not known yet


class Job(Struct, frozen=True, kw_only=True, array_like=True):
    """Times are microseconds and resources are base units. Run time and amounts are above zero."""

    name: str
    submit: int
    held: int = 0  # after `submit`, by a hold, a dependency or a begin time
    recorded_start: int  # equals `arrival` where the trace does not say
    run_time: int
    resources: Resources
    user: str
    group: str | None = None
    queue: str | None = None
    priority: int = 0
    node_selector: dict[str, list[str]] | None = None
    may_span_nodes: bool = True
    time_limit: int | None = None  # the run time asked for; a job may have outrun it

    @property
    def arrival(self) -> int:
        """When it became eligible to run."""
        return self.submit + self.held


Phase = Literal["waiting", "running", "ended"]


class Run(Struct, frozen=True, array_like=True):
    """What happened to a job. Its run time may be 0.

    For a job that never started, `job.recorded_start` is when it was last seen waiting.
    """

    job: Job
    result: JobResult | None = None
    phase: Phase = "ended"  # when the trace was exported
    started: bool = True
    wait_is_known: bool = True
    suspended: int = 0
    account: str | None = None
    cluster: str | None = None
    node_list: str | None = None  # as Slurm writes it, such as `n[1-4]`
    nodes_wanted: int = 1  # by a job that never started

    @property
    def last_seen(self) -> int:
        """Its end, if it has ended."""
        return self.job.recorded_start + self.job.run_time + self.suspended


class ReadOptions(NamedTuple):
    history: bool = False  # give a `Run` for each job, even if it never ran, in place of a `Job`
    zone: tzinfo = UTC  # of dates that name none


class PartialRun(Struct, frozen=True):
    """One stretch of a preempted job. Only the first has a submit time; in the others it is -1."""

    job: Job
    result: JobResult | None = None  # of the whole job, in its last stretch


class NodeSpec(Struct, frozen=True):
    name: str
    resources: Resources
    attributes: dict[str, str]


class Skip(StrEnum):
    """Why a well-formed row is not run."""

    STEP = "job step"
    REPEATED = "repeated row"
    PARTIAL_RUN = "partial run"
    NEVER_STARTED = "never started"
    NO_RUN_TIME = "no run time"
    ENDS_BEFORE_START = "ends before it starts"
    NO_RESOURCES = "no resources"
    NO_SUBMIT_TIME = "no submit time"
    CUT_ARRAY = "array range cut short"


Parsed = Job | Run | PartialRun | Skip


class Reading(Struct):
    """A trace as its reader sees it: what each line holds, in the file's order."""

    format: str
    rows: Iterator[tuple[int, Parsed]]
    stated_machine: Resources | None = None
    ignored_columns: tuple[str, ...] = ()
    has_job_ids: bool = False  # then a row with the id and times of another is the same run
    names_nodes: bool = False
    warnings: dict[str, None] = field(default_factory=dict)  # an ordered set, filled by `rows`
