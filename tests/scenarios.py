"""Runs the scenario files in process, and compares states as they describe them."""

from pathlib import Path

import yaml

from hoofprint.domain.commands import parse_command
from hoofprint.domain.lifecycle import ENDED

FOLDER = Path(__file__).parent / "scenario_files"
FILES = sorted(FOLDER.rglob("*.yaml"))


def name_of(path):
    return f"{path.parent.name}/{path.stem}"


def load(path):
    scenario = yaml.load(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return [parse_command(command) for command in scenario["commands"]], scenario["expect"]


def expectations(checkpoints):
    """Each checkpoint in full: a section stands until a later one restates it."""
    standing = {}
    for point in checkpoints:
        standing |= point
        skipped = {"at", "unchecked", *point.get("unchecked", ())}
        yield point["at"], {k: v for k, v in standing.items() if k not in skipped}


def observe(cluster, expected_apps):
    asks = cluster.asks.values()
    return {
        "allocated": {a.key: a.node for a in asks if a.state == "allocated"},
        "replacing": {a.key: a.node for a in asks if a.state == "replacing"},
        "pending": sorted(a.key for a in asks if a.state == "pending"),
        "reserved": {a.key: a.reservation.node for a in asks if a.reservation},
        "releasing": {a.key: a.releasing for a in asks if a.releasing},
        "applications": {
            name: app.state if app.state in ENDED else f"{app.state} in {app.queue}"
            for name, app in cluster.apps.items()
            if app.live or name in expected_apps
        },
        "queue_states": {path: queue.state for path, queue in cluster.queues.items()},
        "queues": _filled(cluster.queues, "allocated", "pending", "preempting"),
        "nodes": _filled(cluster.nodes, "allocated", "occupied", "available"),
        "users": _trackers(cluster.trackers.users),
        "groups": _trackers(cluster.trackers.groups),
    }


def _filled(records, *fields):
    def plain(value):
        return value if isinstance(value, dict) else sorted(value)

    kept = {
        name: {field: plain(getattr(record, field)) for field in fields if getattr(record, field)}
        for name, record in records.items()
    }
    return {name: record for name, record in kept.items() if record}


def _trackers(owners):
    kept = {name: _filled(levels, "usage", "applications") for name, levels in owners.items()}
    return {name: levels for name, levels in kept.items() if levels}
