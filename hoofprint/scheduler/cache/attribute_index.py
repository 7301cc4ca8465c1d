"""The nodes in pools by name, attribute and taints, so that an ask need not look at the others."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator

from hoofprint.domain.constraints import Constraints, NodeTraits
from hoofprint.domain.facts import NodeTerm, Toleration
from hoofprint.scheduler.domains import FEW

Pool = tuple[Hashable, ...]
Cover = list[Pool]
"""Pools that together hold every node that an ask accepts."""

_UNTAINTED: Pool = ("untainted",)


def attribute_pool(attribute: str, value: str) -> Pool:
    return "attribute", attribute, value


def pools_of(name: str, traits: NodeTraits) -> list[Pool]:
    """An ask must tolerate every taint, so the first stands for them all."""
    pools = [("node", name), *(attribute_pool(*pair) for pair in traits.attributes.items())]
    if not (taints := traits.facts.taints):
        return [*pools, _UNTAINTED]
    return [*pools, ("taint", taints[0].key, None), ("taint", taints[0].key, taints[0].value)]


class AttributeIndex:
    def __init__(self) -> None:
        self.changes = 0  # to the traits of any node
        self.tainted = 0
        self._traits: dict[str, NodeTraits] = {}
        self._pooled = False  # not until a question comes, which in a plain cluster none does
        self._names: dict[Pool, set[str]] = defaultdict(set)
        self._values: dict[str, dict[str, int]] = defaultdict(dict)  # how many nodes have each

    def update(self, name: str, traits: NodeTraits | None) -> None:
        if (old := self._traits.get(name)) is traits or old == traits:
            return
        self.changes += 1
        if old:
            del self._traits[name]
            self.tainted -= bool(old.facts.taints)
            if self._pooled:
                self._remove(name, old)
        if traits:
            self._traits[name] = traits
            self.tainted += bool(traits.facts.taints)
            if self._pooled:
                self._add(name, traits)

    def names_in(self, pool: Pool) -> Collection[str]:
        self._pool_all()
        return self._names.get(pool, ())

    def few_values(self, attribute: str) -> Collection[str] | None:
        """Those of an attribute that every node has. None if one lacks it, or there are many."""
        self._pool_all()
        values = self._values.get(attribute, {})
        return values if len(values) <= FEW and sum(values.values()) == len(self._traits) else None

    def narrowest(self, wanted: Constraints, others: Iterable[Cover] = ()) -> Cover | None:
        """Of the covers that follow from the constraints, and the others. None if none helps."""
        best, least = None, len(self._traits)
        for cover in (*self._covers(wanted), *others):
            if len(cover) <= max(FEW, len(self._traits) // FEW) and self._size(cover) < least:
                best, least = cover, self._size(cover)
        return best

    def few_for(self, wanted: Constraints) -> set[str] | None:
        """A few names, among which are all the nodes that it accepts. None if there may be many."""
        if (cover := self.narrowest(wanted)) is None or self._size(cover) > FEW:
            return None
        return {name for pool in cover for name in self.names_in(pool)}

    def _size(self, cover: Cover) -> int:
        return sum(len(self.names_in(pool)) for pool in cover)

    def _covers(self, wanted: Constraints) -> Iterator[Cover]:
        facts = wanted.facts
        for attribute, values in wanted.node_selector:
            yield [attribute_pool(attribute, value) for value in values]
        if facts:
            for terms in (facts.node_terms, *(volume.node_terms for volume in facts.volumes)):
                if terms is not None and (cover := self._cover_of_terms(terms)) is not None:
                    yield cover
        tolerations: tuple[Toleration, ...] = facts.tolerations if facts else ()
        if self.tainted and all(each.key is not None for each in tolerations):
            yield [_UNTAINTED, *(("taint", each.key, each.value) for each in tolerations)]

    def _cover_of_terms(self, terms: Iterable[NodeTerm]) -> Cover | None:
        cover: Cover = []
        for term in terms:
            listed = (each for each in term.attributes if each.operator == "In")
            options = [[attribute_pool(r.key, value) for value in r.values] for r in listed]
            if term.only is not None:
                options.append([("node", name) for name in term.only])
            if not options:
                return None
            cover += min(options, key=self._size)
        return cover

    def _pool_all(self) -> None:
        if not self._pooled:
            self._pooled = True
            for name, traits in self._traits.items():
                self._add(name, traits)

    def _add(self, name: str, traits: NodeTraits) -> None:
        for pool in pools_of(name, traits):
            self._names[pool].add(name)
        for attribute, value in traits.attributes.items():
            self._values[attribute][value] = len(self._names[attribute_pool(attribute, value)])

    def _remove(self, name: str, traits: NodeTraits) -> None:
        for pool in pools_of(name, traits):
            self._names[pool].remove(name)
            if not self._names[pool]:
                del self._names[pool]
        for attribute, value in traits.attributes.items():
            values = self._values[attribute]
            values[value] -= 1
            if not values[value]:
                del values[value]
            if not values:
                del self._values[attribute]
