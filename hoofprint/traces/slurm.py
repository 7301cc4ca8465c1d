"""Job ids, durations and lists of resources, as Slurm spells them."""

import math
import re
from functools import lru_cache

from hoofprint.domain.errors import InputError
from hoofprint.domain.quantities import MILLI, VCORE
from hoofprint.domain.resources import Resources, canonical
from hoofprint.domain.time import SECOND
from hoofprint.traces import cells
from hoofprint.traces.model import MEMORY

JOB_ID = re.compile(r"[0-9]+([_+]([0-9]+|\[.*))?(\..+)?")
STEP = re.compile(r"([0-9]+(?:[_+][0-9]+)?)\.(.+)")
STEP_NAMES = {"batch", "extern", "interactive"}
COMPONENT = re.compile(r"[0-9]+\+[0-9]+")  # of a heterogeneous job

_SCALES: dict[str, int] = {suffix: 1024**power for power, suffix in enumerate("KMGTP", start=1)}
_GRES = re.compile(
    r"(?P<per>per_[a-z]+:)?(?:gres[:/])?(?P<kind>[\w.-]+)(?::[\w.-]+)*?"
    r"(?:[:=](?P<count>[0-9]+[kmgtp]?))?"
)
_GPU_PLUGIN = "7696487"  # some versions print this id in place of `gpu`


def job_id(text: str) -> str:
    if not JOB_ID.fullmatch(text):
        raise InputError(f"{text!r:.60} is not a job id such as 12, 12_3 or 12.batch")
    return text


def elapsed(text: str) -> int | None:
    if text.upper() == "INVALID":  # what sacct prints where a clock went backwards
        return None
    if re.fullmatch(r"\d\d:\d\d(\.\d+)?", text):
        return cells.duration(f"00:{text}")
    if cells.is_number(text):
        return cells.count(text) * SECOND
    return cells.duration(text)


def scaled(text: str, unit: int = 1) -> int:
    """Slurm's K, M, G, T and P are powers of 1024, for counts as for memory."""
    if scale := _SCALES.get(text[-1:].upper()):
        if (value := cells.number(text[:-1])) < 0:
            raise InputError(f"{text!r:.60} is negative")
        return math.ceil(value * scale)
    return cells.count(text) * unit


@lru_cache(maxsize=64)
def tres(text: str) -> Resources:
    """Reads `cpu=4,mem=16G,gres/gpu=2`."""
    given = cells.pairs(text.lower())
    resources: Resources = {}
    for kind, amount in given.items():
        if kind == "cpu":
            resources[VCORE] = scaled(amount) * MILLI
        elif kind == "mem":
            resources[MEMORY] = scaled(amount, unit=_SCALES["M"])
        elif kind.startswith("gres/") and (name := kind.removeprefix("gres/").partition(":")[0]):
            # `gres/gpu:a100` is a part of `gres/gpu`, where both are listed.
            is_part = ":" in kind and f"gres/{name}" in given
            resources[name] = resources.get(name, 0) + (0 if is_part else scaled(amount))
        elif kind.isdigit():
            raise InputError(f"{text!r:.60} has the database's ids for names; export it with sacct")
    return canonical(resources)


@lru_cache(maxsize=64)
def gres(text: str, nodes: int = 1) -> Resources:
    """Reads `gpu:2,gpu:a100:1(IDX:0)`. Each count is for one of `nodes`, unless it says."""
    resources: Resources = {}
    for entry in filter(None, re.split(r"[,; ]", re.sub(r"\([^()]*\)", "", cells.name(text)))):
        found = _GRES.fullmatch(entry.lower())
        if not found or found["per"] not in (None, "per_node:", "per_job:"):
            raise InputError(f"{entry!r:.60} is not a generic resource such as gpu:2 or gpu:a100:2")
        kind = "gpu" if found["kind"] == _GPU_PLUGIN else found["kind"]
        if kind.isdigit():
            raise InputError(f"{entry!r:.60} names no resource; write it like gpu:2")
        if kind not in ("none", "null"):
            times = 1 if found["per"] == "per_job:" else nodes
            resources[kind] = resources.get(kind, 0) + scaled(found["count"] or "1") * times
    return canonical(resources)
