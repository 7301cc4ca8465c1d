"""What every reader produces."""

from collections.abc import Iterator
from enum import StrEnum

from msgspec import Struct

from hoofprint.domain.resources import Resources

MEMORY = "memory"
GPU_MILLI = "gpu-milli"
UNKNOWN_USER = "unknown"


class Job(Struct, frozen=True, kw_only=True, array_like=True):
    """Times are microseconds and resources are base units, all above zero."""

    name: str
    submit: int
    recorded_start: int  # equals `submit` where the trace does not say
    run_time: int
    resources: Resources
    user: str
    group: str | None = None
    queue: str | None = None
    priority: int = 0
    node_selector: dict[str, list[str]] | None = None
    may_span_nodes: bool = True


class NodeSpec(Struct, frozen=True):
    name: str
    resources: Resources
    attributes: dict[str, str]


class Skip(StrEnum):
    """Why a well-formed row is not run."""

    STEP = "job step"
    NEVER_STARTED = "never started"
    NO_RUN_TIME = "no run time"
    NO_RESOURCES = "no resources"
    NO_SUBMIT_TIME = "no submit time"


class Reading(Struct):
    """A trace as its reader sees it: what each line holds, in the file's order."""

    format: str
    rows: Iterator[tuple[int, Job | Skip]]
    stated_machine: Resources | None = None
    ignored_columns: tuple[str, ...] = ()
