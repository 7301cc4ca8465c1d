"""What a resource manager might send next. Most of it makes sense in the state, and some not."""

import json
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from domain.quantities import VCORE, format_amount
from domain.resources import Resources
from hoofprint.testing.cast import Cast
from hoofprint.testing.dice import Dice, rarely
from projections.state import Cluster
from projections.workload import Ask

Command = dict[str, Any]

_ZONES = ("east", "west")
_REASONS = rarely("TIMEOUT", "PREEMPTED_BY_SCHEDULER", "PLACEHOLDER_REPLACED")


class Moves:
    """Each public method gives the commands of one move, or none if there is no occasion.

    Names are the lowest that are free, so they are reused as soon as they can be.
    """

    def __init__(self, dice: Dice, cast: Cast, cluster: Cluster) -> None:
        self._dice, self._cast, self._cluster = dice, cast, cluster
        self._apps = sorted(name for name, app in cluster.apps.items() if app.live)
        self._asks = sorted(cluster.asks.values(), key=lambda ask: ask.seq)
        self._nodes = sorted(cluster.nodes)
        self._taken = {*self._apps, *self._nodes, *cluster.asks, *cluster.partition.foreign}

    def tick(self) -> list[Command]:
        return [{"op": "tick"}]

    def job(self) -> list[Command]:
        app = self._app()
        return [app, *self._alike(app["app"], self._dice.pick((1, 2, 3, 4, 6, 0)))]

    def more_asks(self) -> list[Command]:
        if not self._apps:
            return self.job()
        return self._alike(self._dice.pick(self._apps), self._dice.pick((1, 1, 2, 3)))

    def pinned_ask(self) -> list[Command]:
        commands = self.more_asks()
        node = self._node()
        return [c | {"required_node": node} if c["op"] == "ask" else c for c in commands[:2]]

    def gang(self) -> list[Command]:
        app, size, members = self._app(), self._size(), self._dice.pick((1, 2, 2, 3))
        total = members + self._dice.one_in(3)  # with one more, it never gathers
        app["gang"] = {
            "resources": _spelled({kind: amount * total for kind, amount in size.items()}),
            **self._dice.some(style=(None, "Hard"), timeout=(None, None, 20, 60)),
        }
        placeholders = [
            self._ask(app["app"], size, placeholder=True, task_group=self._dice.pick("ggh"))
            for _ in range(members)
        ]
        return [app, *placeholders]

    def gang_member(self) -> list[Command]:
        """A real ask for a placeholder, which must often move to another node."""
        idle = [ask for ask in self._asks if ask.placeholder and not ask.releasing]
        if not idle:
            return self.gang()
        held = self._dice.pick([ask for ask in idle if ask.node] or idle)
        share = self._dice.pick((2, 1, 1, 2, 1, 3))
        size = {kind: max(1, amount * share // 2) for kind, amount in held.resources.items()}
        ask = self._ask(held.app, size, task_group=held.task_group)
        obstacle = self._dice.pick((None, None, "cordon", "zone", "zone", "pin"))
        if obstacle == "cordon" and held.node:
            return [{"op": "update_node", "node": held.node, "schedulable": False}, ask]
        if obstacle == "zone" and held.node:
            here = self._cluster.nodes[held.node].attributes.get("zone")
            ask["node_selector"] = {"zone": [zone for zone in _ZONES if zone != here]}
        elif obstacle == "pin":
            ask["required_node"] = self._node()
        return [ask]

    def recover(self) -> list[Command]:
        commands = self._dice.pick((self.more_asks, self.resize, self.gang))()
        if commands and commands[-1]["op"] == "ask":
            commands[-1]["node"] = self._node()
        return commands

    def resize(self) -> list[Command]:
        return self._about_an_ask(lambda ask: [self._resized(ask)])

    def release(self) -> list[Command]:
        return self._about_an_ask(lambda ask: [self._released(ask)])

    def confirm(self) -> list[Command]:
        keys = sorted(self._cluster.workload.unconfirmed)
        return [{"op": "confirm", **self._dice.some(key=(None, *keys[:2]))}] if keys else []

    def finish(self) -> list[Command]:
        if not self._apps:
            return []
        return [self._ended(self._dice.pick(self._apps))]

    def interrupt(self) -> list[Command]:
        """Pull something from under an ask that is between two states."""
        swapping = [ask for ask in self._asks if ask.partner]
        unsettled = [ask for ask in self._asks if ask.releasing or ask.reservation]
        if not (asks := self._dice.pick((swapping, swapping, unsettled)) or unsettled):
            return []
        ask = self._dice.pick(asks)
        node = ask.reservation.node if ask.reservation else ask.node
        assert node
        ways: tuple[Callable[[], Command], ...] = (
            lambda: self._released(ask),
            lambda: self._resized(ask),
            lambda: self._resized(ask),
            lambda: self._changed(node),
            lambda: self._ended(ask.app),
        )
        return [self._dice.pick(ways)()]

    def add_node(self) -> list[Command]:
        name = self._fresh("n")
        zone = _ZONES[int(name[1:]) % len(_ZONES)]
        size = self._capacity()
        return [{"op": "add_node", "node": name, "resources": size, "attributes": {"zone": zone}}]

    def change_node(self) -> list[Command]:
        cordoned = [name for name in self._nodes if not self._cluster.nodes[name].schedulable]
        if cordoned and not self._dice.one_in(3):
            return [{"op": "update_node", "node": self._dice.pick(cordoned), "schedulable": True}]
        return [self._changed(self._node())] if len(self._nodes) > 1 else self.add_node()

    def foreign(self) -> list[Command]:
        known = self._cluster.partition.foreign
        key = self._dice.pick((None, *sorted(known))) or self._fresh("k")
        if key in known and not self._dice.one_in(3):
            return [{"op": "release", "key": key}]
        node = known[key].node if key in known else self._node()
        return [{"op": "foreign", "key": key, "node": node, "resources": _spelled(self._size())}]

    def nonsense(self) -> list[Command]:
        """Well-formed, but at odds with the state, or late."""
        app = self._dice.pick(("nobody", *sorted(self._cluster.apps)))
        key = self._dice.pick(("nothing", *(ask.key for ask in self._asks)))
        ask = {"op": "ask", "app": app, "key": key, "resources": {VCORE: 1}}
        options: tuple[Command, ...] = (
            ask,
            ask | {"resources": {VCORE: self._dice.pick((0, -1))}},
            ask | {"placeholder": True},
            ask | {"node": "nowhere"},
            ask | {"required_node": "nowhere"},
            ask | {"partition": "nowhere"},
            {"op": "add_app", "app": app, "user": "not legal", "groups": ["dev"]},
            {"op": "add_app", "app": self._fresh("app"), "user": "ana", "queue": "root"},
            {"op": "remove_app", "app": app},
            {"op": "release", "app": app, "key": key, **self._dice.some(reason=_REASONS)},
            {"op": "release", "key": key},
            {"op": "confirm", "key": key},
            {"op": "add_node", "node": self._node(), "resources": {VCORE: 1}},
            {"op": "remove_node", "node": "nowhere"},
            {"op": "foreign", "key": key, "node": self._node(), "resources": {VCORE: 1}},
            {"op": "configure", "config": "partitions: []"},
        )
        return [self._dice.pick(options)]

    def _app(self) -> Command:
        dice, cast = self._dice, self._cast
        queues = sorted(self._cluster.queues.items())
        leaves = [path for path, queue in queues if queue.settings.leaf]
        unborn = [f"{path}.new" for path, queue in queues if not queue.settings.leaf]
        app: Command = {"op": "add_app", "app": self._fresh("app"), "user": dice.pick(cast.users)}
        groups = [None, *([group] for group in cast.groups), list(cast.groups)]
        app |= dice.some(queue=(*leaves * 3, *unborn, None), groups=groups)
        tags = self._tags() if app.get("queue") not in leaves or dice.one_in(3) else {}
        return app | {"tags": tags} if tags else app

    def _tags(self) -> dict[str, object]:
        def quota(units: int) -> str:
            return json.dumps({"resources": {VCORE: {"value": units * self._cast.unit[VCORE]}}})

        tags = {
            **dict.fromkeys(self._cast.tags, (None, "new", "other")),
            "namespace.resourcequota": rarely(quota(2), quota(6)),
            "namespace.resourceguaranteed": rarely(quota(2), quota(4), odds=3),
            "namespace.resourcemaxapps": rarely("1", "2", odds=6),
            "application.create.force": rarely("true", odds=6),
        }
        return self._dice.some(**tags)

    def _alike(self, app: str, number: int) -> list[Command]:
        size = self._size()
        traits = self._dice.some(
            priority=rarely(1, 5, -1, odds=3),
            node_selector=rarely(*({"zone": zone} for zone in _ZONES), odds=7),
        )
        traits |= self._dice.pick(_QUIRKS) or {}
        return [self._ask(app, size, **traits) for _ in range(number)]

    def _ask(self, app: str, size: Resources, **traits: object) -> Command:
        key = self._fresh("k")
        return {"op": "ask", "app": app, "key": key, "resources": _spelled(size), **traits}

    def _about_an_ask(self, move: Callable[[Ask], list[Command]]) -> list[Command]:
        return move(self._dice.pick(self._asks)) if self._asks else []

    def _resized(self, ask: Ask) -> Command:
        return {"op": "ask", "app": ask.app, "key": ask.key, "resources": _spelled(self._size())}

    def _released(self, ask: Ask) -> Command:
        self._taken.discard(ask.key)
        return {"op": "release", "app": ask.app, "key": ask.key, **self._dice.some(reason=_REASONS)}

    def _ended(self, app: str) -> Command:
        self._taken.difference_update(self._cluster.apps[app].asks)
        if not self._dice.one_in(2):
            return {"op": "release", "app": app}
        self._taken.discard(app)
        return {"op": "remove_app", "app": app}

    def _changed(self, node: str) -> Command:
        change = self._dice.pick(("resize", "cordon", "remove"))
        if change == "resize":
            return {"op": "update_node", "node": node, "resources": self._capacity()}
        if change == "cordon":
            return {"op": "update_node", "node": node, "schedulable": False}
        self._taken.discard(node)
        return {"op": "remove_node", "node": node}

    def _node(self) -> str:
        return self._dice.pick(self._nodes or ["n0"])

    def _size(self) -> Resources:
        """Cores, and each further type less often than the one before."""
        (first, unit), *others = self._cast.unit.items()
        size = {first: unit * self._dice.pick((1, 2, 1, 2, 3, 4))}
        for odds, (kind, unit) in zip(count(2, 6), others):
            if times := self._dice.pick(rarely(1, 2, odds=min(odds, 8))):
                size[kind] = unit * times
        return size

    def _capacity(self) -> dict[str, str]:
        units = self._cast.unit.items()
        return _spelled({kind: unit * self._dice.pick((4, 4, 6, 3, 8)) for kind, unit in units})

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


def _spelled(resources: Resources) -> dict[str, str]:
    return {kind: format_amount(kind, amount) for kind, amount in resources.items()}
