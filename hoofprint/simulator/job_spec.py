"""What a simulated job needs. It is stored in a tag, so the log holds the whole demand."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from hoofprint.domain.errors import InputError
from hoofprint.domain.events import AppSubmitted
from hoofprint.domain.time import HOUR
from hoofprint.simulator.manager import ACTOR, DEFAULT_GRACE

TAG = "hoofprint/job"
FIRST_TIMEOUT = HOUR

_Positive = Annotated[int, Meta(gt=0)]


class JobSpec(Struct, frozen=True, omit_defaults=True):
    """Stored in logs: a field can be added, with a default, but never changed."""

    run_time: _Positive
    resources: Annotated[dict[str, _Positive], Meta(min_length=1)]
    priority: int = 0
    node_selector: dict[str, list[str]] | None = None
    may_span_nodes: bool = True
    grace: Annotated[int, Meta(ge=0)] = DEFAULT_GRACE
    time_limit: _Positive | None = None
    # The rest is for a gang that is submitted again.
    restarts: int = 0
    waiting_since: int | None = None  # its first submission, if it has never started
    timeout: _Positive = FIRST_TIMEOUT
    failed_alone: bool = False  # last time, with nothing else running
    rest: Annotated[int, Meta(ge=0)] = 0  # a backoff before it gathers, after a preemption


_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(JobSpec).decode


def as_tag(spec: JobSpec) -> str:
    return _encode(spec).decode()


def job_spec_of(record: AppSubmitted) -> JobSpec | None:
    """None unless the simulator submitted it."""
    if record.actor != ACTOR:
        return None
    try:
        return _decode(record.tags.get(TAG, ""))
    except msgspec.DecodeError as error:
        raise InputError(f"event {record.seq} has no readable tag {TAG}: {error}") from None
