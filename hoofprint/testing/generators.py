"""What a resource manager might send next. Most of it makes sense in the state, and some not."""

from collections.abc import Callable

from hoofprint.domain.quantities import VCORE
from hoofprint.domain.resources import fits
from hoofprint.testing.parts import REASONS, ZONES, Command, Parts, spelled

_MANY_NODES = 16


class Generators(Parts):
    """Each method gives the commands of one action, or none if there is no occasion."""

    def tick(self) -> list[Command]:
        return [{"op": "tick"}]

    def job(self) -> list[Command]:
        app = self._app()
        return [app, *self._alike(app["app"], self._choices.pick((1, 2, 3, 4, 6, 0)))]

    def more_asks(self) -> list[Command]:
        if not self._apps:
            return self.job()
        return self._alike(self._choices.pick(self._apps), self._choices.pick((1, 1, 2, 3)))

    def pinned_ask(self) -> list[Command]:
        commands = self.more_asks()
        node = self._node()
        return [c | {"required_node": node} if c["op"] == "ask" else c for c in commands[:2]]

    def gang(self) -> list[Command]:
        app, size, members = self._app(), self._size(), self._choices.pick((1, 2, 2, 3))
        total = members + self._choices.one_in(3)  # with one more, it never gathers
        app["gang"] = {
            "resources": spelled({kind: amount * total for kind, amount in size.items()}),
            **self._choices.some(style=(None, "Hard"), timeout=(None, None, 20, 60)),
        }
        placeholders = [
            self._ask(app["app"], size, placeholder=True, task_group=self._choices.pick("ggh"))
            for _ in range(members)
        ]
        if self._choices.one_in(3):  # or a busy cluster would see few swaps
            placeholders = [placeholder | {"node": self._node()} for placeholder in placeholders]
        return [app, *placeholders]

    def gang_member(self) -> list[Command]:
        """A real ask for a placeholder, which must often move to another node."""
        idle = [ask for ask in self._asks if ask.placeholder and not ask.releasing]
        if not idle:
            return self.gang()
        held = self._choices.pick([ask for ask in idle if ask.node] or idle)
        share = self._choices.pick((2, 1, 1, 2, 1, 3))
        size = {kind: max(1, amount * share // 2) for kind, amount in held.resources.items()}
        ask = self._ask(held.app, size, task_group=held.task_group)
        obstacle = self._choices.pick((None, None, "cordon", "zone", "pin", "new node", "new node"))
        if obstacle == "new node" and len(self._nodes) < _MANY_NODES:
            (node,) = self.add_node()
            return [node, ask | {"required_node": node["node"]}]
        if obstacle == "cordon" and held.node:
            return [{"op": "update_node", "node": held.node, "schedulable": False}, ask]
        if obstacle == "zone" and held.node:
            here = self._cluster.nodes[held.node].attributes.get("zone")
            ask["node_selector"] = {"zone": [zone for zone in ZONES if zone != here]}
        elif obstacle == "pin":
            ask["required_node"] = self._node()
        return [ask]

    def late_placeholder(self) -> list[Command]:
        """It is found running for a gang member that has reserved a node meanwhile."""
        members = [a for a in self._asks if a.reservation and a.task_group and not a.placeholder]
        if not members:
            return [c | {"task_group": "g"} if c["op"] == "ask" else c for c in self.pinned_ask()]
        ask = self._choices.pick(members)
        traits = {"task_group": ask.task_group, "node": ask.required_node or self._node()}
        return [self._ask(ask.app, ask.resources, placeholder=True, **traits)]

    def early_end(self) -> list[Command]:
        """A gang's real work ends while it still holds placeholders."""
        gangs = [name for name in self._apps if self._cluster.apps[name].in_placeholders]
        if not gangs:
            return self.gang()
        app = self._choices.pick(gangs)
        driver = self._ask(app, self._size(), node=self._node())
        others = [a.key for a in self._asks if a.app == app and not (a.placeholder and a.node)]
        keys = (*others, driver["key"])
        return [driver, *({"op": "release", "app": app, "key": key} for key in keys)]

    def claim(self) -> list[Command]:
        """An urgent job in a queue that is below its guarantee."""
        owed = [
            path
            for path, queue in sorted(self._cluster.queues.items())
            if queue.settings.leaf and not fits(queue.settings.guaranteed or {}, queue.allocated)
        ]
        if not owed:
            return self.job()
        app = self._app() | {"queue": self._choices.pick(owed)}
        priority, number = self._choices.pick((9, 9, 0)), self._choices.pick((1, 2, 3))
        size = self._choices.pick((self._least(), self._least(), self._size()))
        return [app, *(self._ask(app["app"], size, priority=priority) for _ in range(number))]

    def flood(self) -> list[Command]:
        """Small asks fill a cluster to the brim, and make victims that fit any budget."""
        app, priority = self._app(), self._choices.pick((0, 0, 1))
        return [app, *(self._ask(app["app"], self._least(), priority=priority) for _ in range(8))]

    def recover(self) -> list[Command]:
        commands = self._choices.pick((self.more_asks, self.resize, self.gang))()
        if commands and commands[-1]["op"] == "ask":
            commands[-1]["node"] = self._node()
        return commands

    def resize(self) -> list[Command]:
        return self._about_an_ask(lambda ask: [self._resized(ask)])

    def release(self) -> list[Command]:
        return self._about_an_ask(lambda ask: [self._released(ask)])

    def confirm(self) -> list[Command]:
        keys = sorted(self._cluster.workload.unconfirmed)
        return [{"op": "confirm", **self._choices.some(key=(None, *keys[:2]))}] if keys else []

    def finish(self) -> list[Command]:
        if not self._apps:
            return []
        return [self._ended(self._choices.pick(self._apps))]

    def interrupt(self) -> list[Command]:
        """Pull something from under an ask that is between two states."""
        swapping = [ask for ask in self._asks if ask.partner]
        moving = [a for a in swapping if self._cluster.asks[a.partner or ""].node != a.node]
        unsettled = [ask for ask in self._asks if ask.releasing or ask.reservation]
        if not (
            asks := self._choices.pick((moving or swapping, swapping, moving, unsettled))
            or unsettled
        ):
            return []
        ask = self._choices.pick([*asks, *(ask for ask in asks if ask.state == "replacing")])
        node = ask.reservation.node if ask.reservation else ask.node
        assert node
        ways: tuple[Callable[[], Command], ...] = (
            lambda: self._released(ask),
            lambda: self._resized(ask),
            lambda: self._resized(ask),
            lambda: self._changed(node),
            lambda: self._removed(node),
            lambda: {
                "op": "update_node",
                "node": node,
                "resources": spelled(self._population.unit),
            },
            lambda: self._ended(ask.app),
        )
        return [self._choices.pick(ways)()]

    def add_node(self) -> list[Command]:
        name = self._fresh("n")
        zone = ZONES[int(name[1:]) % len(ZONES)]
        size = self._capacity()
        return [{"op": "add_node", "node": name, "resources": size, "attributes": {"zone": zone}}]

    def change_node(self) -> list[Command]:
        cordoned = [name for name in self._nodes if not self._cluster.nodes[name].schedulable]
        if cordoned and not self._choices.one_in(3):
            return [
                {"op": "update_node", "node": self._choices.pick(cordoned), "schedulable": True}
            ]
        return [self._changed(self._node())] if len(self._nodes) > 1 else self.add_node()

    def foreign(self) -> list[Command]:
        known = self._cluster.partition.foreign
        key = self._choices.pick((None, *sorted(known))) or self._fresh("k")
        if key in known and not self._choices.one_in(3):
            return [{"op": "release", "key": key}]
        node = known[key].node if key in known else self._node()
        return [{"op": "foreign", "key": key, "node": node, "resources": spelled(self._size())}]

    def nonsense(self) -> list[Command]:
        """Well-formed, but at odds with the state, or late."""
        app = self._choices.pick(("nobody", *sorted(self._cluster.apps)))
        key = self._choices.pick(("nothing", *(ask.key for ask in self._asks)))
        ask = {"op": "ask", "app": app, "key": key, "resources": {VCORE: 1}}
        options: tuple[Command, ...] = (
            ask,
            ask | {"resources": {VCORE: self._choices.pick((0, -1))}},
            ask | {"placeholder": True},
            ask | {"node": "nowhere"},
            ask | {"required_node": "nowhere"},
            ask | {"partition": "nowhere"},
            {"op": "add_app", "app": app, "user": "not legal", "groups": ["dev"]},
            {"op": "add_app", "app": self._fresh("app"), "user": "ana", "queue": "root"},
            {"op": "remove_app", "app": app},
            {"op": "release", "app": app, "key": key, **self._choices.some(reason=REASONS)},
            {"op": "release", "key": key},
            {"op": "confirm", "key": key},
            {"op": "add_node", "node": self._node(), "resources": {VCORE: 1}},
            {"op": "remove_node", "node": "nowhere"},
            {"op": "foreign", "key": key, "node": self._node(), "resources": {VCORE: 1}},
            {"op": "configure", "config": "partitions: []"},
        )
        return [self._choices.pick(options)]
