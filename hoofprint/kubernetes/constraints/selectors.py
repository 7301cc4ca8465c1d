"""Label selectors and node selectors, as Kubernetes spells them."""

from msgspec import Raw, Struct

from hoofprint.domain.facts import NodeTerm, Operator, Requirement, Selector

Json = bytes | Raw
NOTHING: Selector = (Requirement("nothing", "In", ()),)


class Part(Struct, frozen=True, rename="camel"):
    """The fields that we need of something."""


class Rule(Part, frozen=True, forbid_unknown_fields=True):
    """Something in which a field that we do not know may restrict nodes."""


class Owner(Part, frozen=True):
    uid: str = ""
    controller: bool = False


class Metadata(Part, frozen=True):
    name: str = ""
    namespace: str = "default"
    uid: str = ""
    labels: dict[str, str] = {}
    owner_references: tuple[Owner, ...] = ()
    deletion_timestamp: str | None = None


class Expression(Rule, frozen=True):
    key: str
    operator: Operator
    values: tuple[str, ...] = ()

    def requirement(self) -> Requirement:
        return Requirement(self.key, self.operator, self.values)


def equal_to(labels: dict[str, str]) -> Selector:
    return tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items()))


class LabelSelector(Rule, frozen=True):
    match_labels: dict[str, str] = {}
    match_expressions: tuple[Expression, ...] = ()

    def selector(self) -> Selector:
        return *equal_to(self.match_labels), *(e.requirement() for e in self.match_expressions)


class _NodeSelectorTerm(Rule, frozen=True):
    match_expressions: tuple[Expression, ...] = ()
    match_fields: tuple[Expression, ...] = ()

    def term(self) -> NodeTerm:
        only: tuple[str, ...] | None = None
        never: tuple[str, ...] = ()
        for field in self.match_fields:
            if field.key != "metadata.name" or field.operator not in ("In", "NotIn"):
                raise ValueError(f"cannot match the field {field.key} by {field.operator}")
            if field.operator == "In":
                only = tuple(name for name in field.values if only is None or name in only)
            else:
                never += field.values
        return NodeTerm(tuple(each.requirement() for each in self.match_expressions), only, never)


class NodeSelector(Rule, frozen=True):
    node_selector_terms: tuple[_NodeSelectorTerm, ...] = ()

    def terms(self) -> tuple[NodeTerm, ...]:
        """An empty term matches no node."""
        given = self.node_selector_terms
        return tuple(each.term() for each in given if each.match_expressions or each.match_fields)


def narrowed(terms: tuple[NodeTerm, ...] | None, options: list[Selector]) -> tuple[NodeTerm, ...]:
    """The nodes that meet one of the terms, if there are terms, and also one of the options."""
    return tuple(
        NodeTerm((*option, *term.attributes), term.only, term.never)
        for term in ((NodeTerm(),) if terms is None else terms)
        for option in options
    )
