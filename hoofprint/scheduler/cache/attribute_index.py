"""The nodes by attribute, so that an ask for a few of them need not look at the others."""

from collections import defaultdict
from collections.abc import Iterable

from hoofprint.domain.constraints import Constraints, NodeTraits
from hoofprint.domain.facts import NodeTerm

_FEW = 32


class AttributeIndex:
    def __init__(self) -> None:
        self._traits: dict[str, NodeTraits] = {}
        self._names: dict[tuple[str, str], set[str]] = defaultdict(set)

    def update(self, name: str, traits: NodeTraits | None) -> None:
        if (old := self._traits.get(name)) is traits:
            return
        if old:
            del self._traits[name]
            for pair in old.attributes.items():
                self._names[pair].remove(name)
                if not self._names[pair]:
                    del self._names[pair]
        if traits:
            self._traits[name] = traits
            for pair in traits.attributes.items():
                self._names[pair].add(name)

    def few_for(self, wanted: Constraints) -> set[str] | None:
        """A few names, among which are all the nodes that it accepts. None if there may be many."""
        found = self._few_with(wanted.node_selector)
        if found is None and (facts := wanted.facts):
            for terms in (facts.node_terms, *(volume.node_terms for volume in facts.volumes)):
                if terms is not None and (found := self._few_among(terms)) is not None:
                    break
        return found

    def _few_among(self, terms: Iterable[NodeTerm]) -> set[str] | None:
        names: set[str] = set()
        for term in terms:
            listed = ((r.key, r.values) for r in term.attributes if r.operator == "In")
            if (found := self._few_with(listed) if term.only is None else term.only) is None:
                return None
            names.update(found)
        return names

    def _few_with(self, tests: Iterable[tuple[str, tuple[str, ...]]]) -> set[str] | None:
        for attribute, values in tests:
            groups = [self._names.get((attribute, value), ()) for value in values]
            if sum(map(len, groups)) <= _FEW:
                return {name for group in groups for name in group}
        return None
