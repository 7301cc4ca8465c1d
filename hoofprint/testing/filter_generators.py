"""Histories in which asks and nodes have facts, and decisions are taken back."""

from collections.abc import Callable
from typing import Any

from hoofprint.domain.resources import Resources
from hoofprint.testing.choices import rarely
from hoofprint.testing.generators import Generators
from hoofprint.testing.parts import ZONES, Command

_NAMESPACES = ("blue", "green")
_ROLES = ("web", "db")
_TAINTS = ({"key": "gpu", "value": "yes"}, {"key": "down", "effect": "NoExecute"})
_ZONE_TERMS = tuple([{"attributes": [{"key": "zone", "values": [zone]}]}] for zone in ZONES)


class FilterGenerators(Generators):
    """Few labels and small domains, so that most allocations matter to each other."""

    def add_node(self) -> list[Command]:
        (node,) = super().add_node()
        node["attributes"]["host"] = node["node"]
        return [node | {"facts": self._node_facts()}]

    def foreign(self) -> list[Command]:
        commands = super().foreign()
        return [c | {"facts": self._facts()} if c["op"] == "foreign" else c for c in commands]

    def relabel_node(self) -> list[Command]:
        name = self._node()
        attributes = {"host": name, **self._choices.some(zone=(*ZONES, "north", None))}
        change = self._choices.pick(({"attributes": attributes}, {"facts": self._node_facts()}))
        return [{"op": "update_node", "node": name, **change}]

    def label_namespace(self) -> list[Command]:
        labels = self._choices.some(team=("a", None))
        return [{"op": "namespace", "namespace": self._choices.pick(_NAMESPACES), "labels": labels}]

    def amend(self) -> list[Command]:
        reserved = [ask.key for ask in self._asks if ask.reservation]
        parked = [ask.key for ask in self._asks if ask.parked]
        keys = self._choices.pick(
            (self._keys(), sorted(self._cluster.partition.foreign), reserved, parked)
        )
        key = self._choices.pick(keys or self._keys())
        return [{"op": "amend", "key": key, "facts": self._facts()}]

    def stopping(self) -> list[Command]:
        cause = self._choices.pick(("deleted", "deleted", "preempted"))
        return [{"op": "stopping", "key": self._choices.pick(self._keys()), "cause": cause}]

    def unbind(self) -> list[Command]:
        again = [ask.key for ask in self._asks if ask.node and ask.unbinds]
        keys = self._choices.pick(([ask.key for ask in self._asks if ask.node], again))
        return [{"op": "unbind", "key": self._choices.pick(keys or self._keys())}]

    def spare(self) -> list[Command]:
        if not (victims := [ask.key for ask in self._asks if ask.victim]):
            return self.claim()
        duration = self._choices.some(duration=(None, 2, 15))
        return [{"op": "spare", "key": self._choices.pick(victims), **duration}]

    def _keys(self) -> list[str]:
        return [
            *(ask.key for ask in self._asks),
            *sorted(self._cluster.partition.foreign),
            "nothing",
        ]

    def _alike(self, app: str, number: int) -> list[Command]:
        facts = self._facts()
        return [ask | {"facts": facts} for ask in super()._alike(app, number)]

    def _ask(self, app: str, size: Resources, **traits: object) -> Command:
        ask = super()._ask(app, size, **traits)
        return ask if self._choices.one_in(5) else ask | {"facts": self._facts()}

    def _node_facts(self) -> dict[str, object]:
        return self._choices.some(
            taints=rarely(*([taint] for taint in _TAINTS), odds=5),
            attach_limits=rarely({"disk": 1}, {"disk": 2}, odds=2),
        )

    def _facts(self) -> dict[str, Any]:
        pick = self._choices.pick
        facts = self._choices.some(
            namespace=(_NAMESPACES[0], *_NAMESPACES),
            labels=[{"role": role} for role in _ROLES],
            tolerations=(None, [{}], [{"key": "gpu", "value": "yes"}], [{"effect": "NoExecute"}]),
            tolerates_cordon=(True, None),
        )
        concerns: dict[str, Callable[[], object]] = {
            "anti_affinity": lambda: [self._term()],
            "affinity": lambda: [self._term() for _ in range(pick((1, 1, 2)))],
            "spread": lambda: [self._spread() for _ in range(pick((1, 1, 2)))],
            "ports": lambda: [{"port": 80, **self._choices.some(address=(None, "a", "b"))}],
            "volumes": lambda: [self._volume()],
            "node_terms": lambda: pick((*_ZONE_TERMS, [{"never": [self._node()]}])),
        }
        for _ in range(pick((0, 0, 1, 1, 1, 2))):
            name = pick((*concerns, "anti_affinity", "spread"))
            facts[name] = concerns[name]()
        return facts | self._choices.some(parked=rarely("its claim is unbound", odds=16))

    def _selector(self) -> list[Command]:
        operator = self._choices.pick(("In", "In", "NotIn"))
        return [{"key": "role", "operator": operator, "values": [self._choices.pick(_ROLES)]}]

    def _term(self) -> Command:
        scope = self._choices.some(
            topology=("host", "host", "zone"),
            namespaces=rarely(list(_NAMESPACES)),
            namespace_selector=rarely([{"key": "team", "operator": "Exists"}]),
        )
        return {"selector": self._selector(), **scope}

    def _spread(self) -> Command:
        options = self._choices.some(
            topology=("zone", "host"),
            max_skew=(None, None, 2),
            min_domains=rarely(3),
            honor_node_affinity=rarely(False),
            honor_taints=rarely(True),
        )
        return {"selector": self._selector(), **options}

    def _volume(self) -> Command:
        number = self._choices.pick(range(4))
        reach = self._choices.some(node_terms=rarely(*_ZONE_TERMS))
        return {"name": f"v{number}", "driver": "disk", "exclusive": number == 0, **reach}
