"""The titles that a table of jobs may give each fact, as keys, best first."""

from typing import NamedTuple

from hoofprint.domain.time import MINUTE, SECOND
from hoofprint.traces import cells
from hoofprint.traces.table import Column, Table


def _timed(stems: str) -> dict[str, int]:
    """Each key that such a column may have, with the unit of its bare numbers."""
    units = {"": SECOND, "utc": SECOND, **cells.TIME_UNITS}
    return {
        form.format(stem) + unit: size
        for stem in stems.split()
        for form in ("{}", "{}time", "{}at", "{}date", "{}timestamp", "{}ts", "time{}")
        for unit, size in units.items()
    }


TIMES = {
    "submit": _timed("submit submitted submission arrival created creation queued"),
    "eligible": _timed("eligible"),
    "start": _timed("start started begin starting"),
    "end": _timed("end ended finish finished completion completed stop"),
    "run_time": _timed(
        "runtime duration elapsed elapsedraw executiontime exectime walltimeused usedwalltime"
    ),
    "walltime": _timed("walltime"),
    "time_limit": _timed("timelimit walltimelimit reqwalltime requestedwalltime requestedtime")
    | {"timelimitraw": MINUTE},
}
UNITS = {title: unit for titles in TIMES.values() for title, unit in titles.items()}
JOB_IDS = ("jobid", "jobidraw", "jobnumber", "jobno", "slurmjobid", "slurmid")
TITLES: dict[str, tuple[str, ...]] = {
    **{fact: tuple(titles) for fact, titles in TIMES.items()},
    "name": (*JOB_IDS, "id", "job", "name", "jobname", "app", "pod"),
    "user": ("user", "username", "owner", "userid", "uid"),
    "group": ("group", "groupname", "account", "project", "team"),
    "queue": ("queue", "queuename", "partition"),
    "priority": ("priority", "prio"),
    "selector": ("nodeselector", "selector"),
    "may_span_nodes": ("mayspannodes",),
    "tres": ("alloctres", "allocatedtres", "tres"),
    "requested_tres": ("reqtres", "requestedtres"),
    "gres": ("allocgres", "allocatedgres", "gresalloc"),
    "gres_per_node": ("reqgres", "requestedgres", "gresreq", "gres", "trespernode"),
    "nodes": ("nnodes", "allocnodes", "nodes", "numnodes", "nodecount", "reqnodes"),
}
RESOURCE_LISTS = ("tres", "requested_tres", "gres", "gres_per_node")


class Columns(NamedTuple):
    """Where a table has each fact of `TITLES`."""

    submit: Column
    eligible: Column
    start: Column
    end: Column
    run_time: Column
    walltime: Column
    time_limit: Column
    name: Column
    user: Column
    group: Column
    queue: Column
    priority: Column
    selector: Column
    may_span_nodes: Column
    tres: Column
    requested_tres: Column
    gres: Column
    gres_per_node: Column
    nodes: Column


def find_columns(table: Table) -> Columns:
    return Columns(**{fact: table.column(*titles) for fact, titles in TITLES.items()})


def keys_of(*facts: str) -> set[str]:
    return {title for fact in facts for title in TITLES[fact]}
