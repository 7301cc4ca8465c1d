"""Maps of quantities, and the bounds that ancestors put on them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from immutables import Map

from hoofprint.domain.config.problems import Findings, quoted, shown
from hoofprint.domain.config.scalars import read_quantity
from hoofprint.domain.config.tree import Scalar
from hoofprint.domain.quantities import MAX_AMOUNT, VCORE, format_amount
from hoofprint.domain.resources import Resources

_CORES_ADVICE = "write whole cores or thousandths, such as 2 or 1500m"
_OTHER_ADVICE = (
    "write a whole number, alone or with k M G T P E Ki Mi Gi Ti Pi Ei (m is for vcore only)"
)


class Bound(NamedTuple):
    amount: int
    queue: str


Ceiling = Map[str, Bound]
"""Per type, the tightest bound so far on the way down. Persistent, so no queue copies it."""


def read_amounts(table: dict[str, Scalar] | None, findings: Findings) -> Resources:
    """The readable quantities, zeros included, with the types in name order."""
    amounts = {}
    for kind, text in sorted((table or {}).items()):
        amount = read_quantity(kind, text)
        if amount is None:
            advice = _CORES_ADVICE if kind == VCORE else _OTHER_ADVICE
            findings.error(text.line, f"{shown(kind)}: {quoted(text)} is not a quantity; {advice}")
        elif amount > MAX_AMOUNT:
            findings.error(
                text.line, f"{shown(kind)}: {quoted(text)} is too large; it must be below 2^63"
            )
        else:
            amounts[kind] = amount
        if kind == "cpu":
            findings.warn(text.line, "'cpu' does not bind processors, whose type is 'vcore'")
    return amounts


def lowered(ceiling: Ceiling, amounts: Resources, queue: str) -> Ceiling:
    for kind, amount in amounts.items():
        if kind not in ceiling or amount <= ceiling[kind].amount:
            ceiling = ceiling.set(kind, Bound(amount, queue))
    return ceiling


def excesses(amounts: Resources, ceiling: Ceiling) -> Iterator[tuple[str, Bound]]:
    for kind, amount in amounts.items():
        if kind in ceiling and amount > ceiling[kind].amount:
            yield kind, ceiling[kind]


def above(amounts: Resources, bound: Mapping[str, int]) -> Iterator[str]:
    return (kind for kind, amount in amounts.items() if amount > bound.get(kind, amount))


def comparison(kind: str, amount: int, bound: int) -> str:
    return f"{shown(kind)} {format_amount(kind, amount)} > {format_amount(kind, bound)}"
