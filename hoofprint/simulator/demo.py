"""A morning on a small cluster, as commands. The scheduler makes every decision in it."""

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from hoofprint.domain.commands import Command, parse_command
from hoofprint.domain.time import parse_instant, to_datetime
from hoofprint.eventstore import EventStore
from hoofprint.simulator.answers import Caption, Demo, Suggestion
from hoofprint.simulator.fresh import fresh_engine

DAY = "2026-03-02"
SETTING = "three nodes of 16 cores, shared by the teams analytics, ml and web"

_RESOURCE_MANAGER = "kubernetes"
_CONFIG = """\
partitions:
  - name: default
    queues:
      - name: root
        queues:
          - name: analytics
            submitacl: " analytics"
            resources:
              guaranteed: {vcore: 16}
            limits:
              - limit: bo is new here
                users: [bo]
                maxresources: {vcore: 8}
          - name: ml
            submitacl: " ml"
            resources:
              guaranteed: {vcore: 16}
              max: {vcore: 40}
          - name: web
            submitacl: " web"
"""
_WEB_GUARANTEE = """\
            resources:
              guaranteed: {vcore: 8}
"""
_TEAMS = {"ana": "analytics", "bo": "analytics", "chen": "ml", "dara": "web"}
_SUGGESTIONS = (
    (f"state --at {DAY}T09:35", "the cluster as it was then"),
    ("explain reports-3", "why is it waiting?"),
    ("explain train-3", "who preempted it, and by what right?"),
    ("story train", "the life of the gang"),
    ("log --user dara", "the events themselves"),
    (f"diff {DAY}T10:00 {DAY}T10:20", "what changed in between"),
    ("usage --by user", "who used how much"),
    ("audit --redecide", "check the chain, the books and every decision"),
    ("debug", "step forwards and backwards"),
    ("report", "all of it on one HTML page"),
)

_Fields = dict[str, Any]


class Scene(NamedTuple):
    time: str
    commands: list[_Fields]
    caption: str = ""


def _size(cores: int) -> _Fields:
    return {"vcore": cores, "memory": f"{cores * 4}Gi"}


def _app(app: str, user: str, **more: Any) -> _Fields:
    team = _TEAMS[user]
    about = {"app": app, "user": user, "groups": [team], "queue": f"root.{team}"}
    return {"op": "add_app", **about, **more}


def _ask(app: str, key: str, cores: int, **more: Any) -> _Fields:
    return {"op": "ask", "app": app, "key": key, "resources": _size(cores), **more}


def _job(app: str, user: str, tasks: int, cores: int) -> list[_Fields]:
    return [_app(app, user), *(_ask(app, f"{app}-{n}", cores) for n in range(1, tasks + 1))]


def _workers(prefix: str, **more: Any) -> list[_Fields]:
    return [_ask("train", f"{prefix}-{n}", 8, task_group="workers", **more) for n in (1, 2, 3)]


def _finish(app: str) -> _Fields:
    return {"op": "release", "app": app}


SCENES = (
    Scene("09:00", [{"op": "configure", "config": _CONFIG, "actor": "olga"}]),
    Scene(
        "09:01",
        [{"op": "add_node", "node": f"node-{n}", "resources": _size(16)} for n in (1, 2, 3)],
    ),
    Scene(
        "09:05",
        [*_job("etl", "ana", tasks=8, cores=4), *_job("tune", "chen", tasks=8, cores=4)],
        "ana's etl and chen's tune want 32 cores each. Sharing fairly, each gets 24.",
    ),
    Scene("09:20", [_finish("etl")]),
    Scene(
        "09:22",
        _job("reports", "bo", tasks=3, cores=4),
        "bo's reports wants 12 cores, but bo is limited to 8. reports-3 waits.",
    ),
    Scene(
        "09:30",
        [_app("backfill", "ana"), _ask("backfill", "backfill-1", 8, allow_preempt_other=False)],
        "8 cores are free, but not on one node, so ana's backfill-1 reserves a node.",
    ),
    Scene("09:40", [_finish("tune")]),
    Scene(
        "09:45",
        [
            _app("train", "chen", gang={"resources": _size(24), "style": "Hard"}),
            *_workers("train-placeholder", placeholder=True),
        ],
        "chen's gang train gathers three placeholders, then swaps its workers in.",
    ),
    Scene("09:45:20", _workers("train")),
    Scene("09:45:25", [{"op": "confirm"}]),
    Scene("09:55", _job("cleanup", "ana", tasks=2, cores=4)),
    Scene(
        "10:10",
        [{"op": "configure", "config": _CONFIG + _WEB_GUARANTEE, "actor": "sam"}],
        "sam changes olga's configuration: web is now guaranteed 8 cores.",
    ),
    Scene(
        "10:15",
        _job("checkout", "dara", tasks=1, cores=8),
        "The cluster is full, so dara's checkout-1 preempts train-3 to get them.",
    ),
    Scene("10:16", [{"op": "confirm"}]),
    Scene("10:17", [_ask("train", "train-4", 8, task_group="workers")]),
    Scene(
        "10:25",
        [{"op": "update_node", "node": "node-4", "schedulable": False, "actor": "sam"}],
        "sam tries to cordon node-4, which does not exist. The rejection is logged too.",
    ),
    Scene("10:40", [{"op": "release", "app": "cleanup", "key": "cleanup-1"}]),
    Scene(
        "11:00", [{"op": "tick"}], "reports-3 and train-4 are still waiting, for different reasons."
    ),
)


def write_demo(store: EventStore, *, name_log: bool = True) -> Demo:
    """`name_log` adds `--db` to the suggested commands."""
    events = fresh_engine(store).apply(demo_commands()).upto
    option = f" --db {shlex.quote(store.location)}" if name_log else ""
    return Demo(
        events,
        [
            Caption(to_datetime(parse_instant(f"{DAY}T{scene.time}Z")), scene.caption)
            for scene in SCENES
            if scene.caption
        ],
        [Suggestion(f"hoofprint {arguments}{option}", why) for arguments, why in _SUGGESTIONS],
    )


def demo_commands() -> Iterator[Command]:
    for scene in SCENES:
        envelope = {"at": f"{DAY}T{scene.time}Z", "actor": _RESOURCE_MANAGER}
        for fields in scene.commands:
            yield parse_command(envelope | fields)
