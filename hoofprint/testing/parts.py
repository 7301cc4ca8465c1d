"""The single commands, names and sizes that the generators use."""

import json
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from hoofprint.domain.quantities import VCORE, format_amount
from hoofprint.domain.resources import Resources
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.testing.choices import Choices, rarely
from hoofprint.testing.population import Population

Command = dict[str, Any]

ZONES = ("east", "west")
REASONS = rarely("TIMEOUT", "PREEMPTED_BY_SCHEDULER", "PLACEHOLDER_REPLACED")


class Parts:
    """Names are the lowest that are free, so they are reused as soon as they can be."""

    def __init__(self, choices: Choices, population: Population, cluster: Cluster) -> None:
        self._choices, self._population, self._cluster = choices, population, cluster
        self._apps = sorted(name for name, app in cluster.apps.items() if app.live)
        self._asks = sorted(cluster.asks.values(), key=lambda ask: ask.seq)
        self._nodes = sorted(cluster.nodes)
        self._taken = {*self._apps, *self._nodes, *cluster.asks, *cluster.partition.foreign}

    def _app(self) -> Command:
        choices, population = self._choices, self._population
        queues = sorted(self._cluster.queues.items())
        leaves = [path for path, queue in queues if queue.settings.leaf]
        unborn = [f"{path}.new" for path, queue in queues if not queue.settings.leaf]
        app: Command = {
            "op": "add_app",
            "app": self._fresh("app"),
            "user": choices.pick(population.users),
        }
        groups = [None, *([group] for group in population.groups), list(population.groups)]
        app |= choices.some(queue=(*leaves * 3, *unborn, None), groups=groups)
        tags = self._tags() if app.get("queue") not in leaves or choices.one_in(3) else {}
        return app | {"tags": tags} if tags else app

    def _tags(self) -> dict[str, object]:
        def quota(units: int) -> str:
            return json.dumps(
                {"resources": {VCORE: {"value": units * self._population.unit[VCORE]}}}
            )

        tags = {
            **dict.fromkeys(self._population.tags, (None, "new", "other")),
            "namespace.resourcequota": rarely(quota(2), quota(6)),
            "namespace.resourceguaranteed": rarely(quota(2), quota(4), odds=3),
            "namespace.resourcemaxapps": rarely("1", "2", odds=6),
            "application.create.force": rarely("true", odds=6),
        }
        return self._choices.some(**tags)

    def _alike(self, app: str, number: int) -> list[Command]:
        size = self._size()
        traits = self._choices.some(
            priority=rarely(1, 5, -1, odds=3),
            node_selector=rarely(*({"zone": zone} for zone in ZONES), odds=7),
        )
        if quirk := self._choices.pick(_QUIRKS):
            traits |= quirk
        return [self._ask(app, size, **traits) for _ in range(number)]

    def _ask(self, app: str, size: Resources, **traits: object) -> Command:
        key = self._fresh("k")
        return {"op": "ask", "app": app, "key": key, "resources": spelled(size), **traits}

    def _about_an_ask(self, generate: Callable[[Ask], list[Command]]) -> list[Command]:
        return generate(self._choices.pick(self._asks)) if self._asks else []

    def _resized(self, ask: Ask) -> Command:
        return {"op": "ask", "app": ask.app, "key": ask.key, "resources": spelled(self._size())}

    def _released(self, ask: Ask) -> Command:
        self._taken.discard(ask.key)
        return {
            "op": "release",
            "app": ask.app,
            "key": ask.key,
            **self._choices.some(reason=REASONS),
        }

    def _ended(self, app: str) -> Command:
        self._taken.difference_update(self._cluster.apps[app].asks)
        if not self._choices.one_in(2):
            return {"op": "release", "app": app}
        self._taken.discard(app)
        return {"op": "remove_app", "app": app}

    def _changed(self, node: str) -> Command:
        change = self._choices.pick(("resize", "cordon", "remove"))
        if change == "resize":
            return {"op": "update_node", "node": node, "resources": self._capacity()}
        if change == "cordon":
            return {"op": "update_node", "node": node, "schedulable": False}
        return self._removed(node)

    def _removed(self, node: str) -> Command:
        self._taken.discard(node)
        return {"op": "remove_node", "node": node}

    def _node(self) -> str:
        return self._choices.pick(self._nodes or ["n0"])

    def _size(self) -> Resources:
        """Cores, and each further type less often than the one before."""
        (first, unit), *others = self._population.unit.items()
        size = {first: unit * self._choices.pick((1, 2, 1, 2, 3, 4))}
        for odds, (kind, unit) in zip(count(2, 6), others):
            if times := self._choices.pick(rarely(1, 2, odds=min(odds, 8))):
                size[kind] = unit * times
        return size

    def _least(self) -> Resources:
        return {VCORE: self._population.unit[VCORE]}

    def _capacity(self) -> dict[str, str]:
        units = self._population.unit.items()
        return spelled({kind: unit * self._choices.pick((4, 4, 6, 3, 8)) for kind, unit in units})

    def _fresh(self, prefix: str) -> str:
        name = _first_free((f"{prefix}{number}" for number in count()), self._taken)
        self._taken.add(name)
        return name


_QUIRKS: tuple[Command | None, ...] = rarely(
    {"originator": True},
    {"allow_preempt_self": False},
    {"allow_preempt_other": False},
    {"task_group": "g"},
    {"task_group": "g", "placeholder": True},
)


def _first_free(names: Iterable[str], taken: set[str]) -> str:
    return next(name for name in names if name not in taken)


def spelled(resources: Resources) -> dict[str, str]:
    return {kind: format_amount(kind, amount) for kind, amount in resources.items()}
