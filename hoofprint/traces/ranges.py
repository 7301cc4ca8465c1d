"""Slurm's lists of nodes, such as `n[01-04],gpu7`, and of array tasks, such as `12_[1-99%4]`."""

import math
import re
from functools import lru_cache

from hoofprint.domain.errors import InputError
from hoofprint.traces.cells import MAX_NAME
from hoofprint.traces.nodes import MAX_NODES

_RANGE = r"[0-9]{1,9}(?:-[0-9]{1,9})?"
_HOST = re.compile(rf"(?:[\w.-]|\[{_RANGE}(?:,{_RANGE})*\])+", re.ASCII)
_BRACKETS = re.compile(r"\[(.*?)\]")
_ARRAY = re.compile(rf"([0-9]+)_\[({_RANGE}(?::[1-9][0-9]{{0,8}})?(?:,{_RANGE})*)(?:%[0-9]+)?\]")


@lru_cache(maxsize=1024)
def node_names(node_list: str) -> tuple[str, ...]:
    """The text is checked first: ClusterShell reads `@`, `*` and `!` as groups and operators."""
    from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetParseError

    hosts = _HOST.findall(node_list)
    unreadable = InputError(f"{node_list!r:.60} is not a list of nodes such as n[01-04],gpu7")
    if not hosts or _HOST.sub("", node_list).strip(", "):
        raise unreadable
    sizes = (math.prod(sum(map(len, _ranges(r))) for r in _BRACKETS.findall(h)) for h in hosts)
    if sum(sizes) > MAX_NODES:
        raise InputError(f"{node_list!r:.60} has more than the limit of {MAX_NODES:,} nodes")
    try:
        names = tuple(NodeSet(",".join(hosts), resolver=RESOLVER_NOGROUP))
    except NodeSetParseError:
        raise unreadable from None
    if max(map(len, names)) > MAX_NAME:
        raise unreadable
    return names


def array_tasks(job_id: str) -> tuple[str, list[range]] | None:
    """The array's id and task numbers, if this id stands for several tasks and is whole."""
    found = _ARRAY.fullmatch(job_id)
    return (found[1], _ranges(found[2])) if found else None


def _ranges(text: str) -> list[range]:
    ranges = []
    for part in text.split(","):
        span, _, step = part.partition(":")
        first, _, last = span.partition("-")
        ranges.append(range(int(first), int(last or first) + 1, int(step or 1)))
    return ranges
