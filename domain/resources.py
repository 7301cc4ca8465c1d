"""Exact amounts by type, in base units. Nothing changes them, so a result may be an argument."""

from collections.abc import Iterable

Resources = dict[str, int]
"""Never holds a zero, except as a bound (`max`, `guaranteed`, a limit, a headroom)."""


def add(total: Resources, amount: Resources, times: int = 1) -> Resources:
    """`total + amount * times`, without the types that come to zero."""
    # A first charge and a last release are common, and need no arithmetic.
    if not total:
        if times == 1 and 0 not in amount.values():
            return amount
    elif times == -1 and total == amount:
        return {}
    result = total.copy()
    for kind in amount:
        if value := total.get(kind, 0) + amount[kind] * times:
            result[kind] = value
        else:
            result.pop(kind, None)
    return result


def subtract(total: Resources, amount: Resources) -> Resources:
    return add(total, amount, -1)


def total_of(amounts: Iterable[Resources]) -> Resources:
    result: Resources = {}
    for amount in amounts:
        for kind, quantity in amount.items():
            result[kind] = result.get(kind, 0) + quantity
    return canonical(result)


def largest_of(amounts: Iterable[Resources]) -> Resources:
    """Type by type."""
    result: Resources = {}
    for amount in amounts:
        for kind, quantity in amount.items():
            if quantity > result.get(kind, 0):
                result[kind] = quantity
    return result


def canonical(amount: Resources) -> Resources:
    """Types in name order and no zeros: the form that events store."""
    return {kind: amount[kind] for kind in sorted(amount) if amount[kind]}


def fits(amount: Resources, room: Resources) -> bool:
    """Whether `room` holds `amount`. A type that `room` lacks is zero, as on a node."""
    for kind in amount:  # noqa: SIM110 - three times as fast as all()
        if amount[kind] > room.get(kind, 0):
            return False
    return True


def within(amount: Resources, bound: Resources, used: Resources) -> bool:
    """Whether `amount` more stays within `bound`. A type that `bound` lacks is unlimited."""
    for kind in amount:
        if kind in bound and amount[kind] + used.get(kind, 0) > bound[kind]:
            return False
    return True


def exceeds(amount: Resources, bound: Resources) -> bool:
    """Whether `amount` is above `bound` in a type that both list."""
    return not within(amount, bound, {})


def headroom(bound: Resources, used: Resources) -> Resources:
    """What is left of each type that `bound` lists; it may be zero or negative."""
    return {kind: limit - used.get(kind, 0) for kind, limit in bound.items()}


def tightest(bounds: Iterable[Resources]) -> Resources:
    """Per type, the smallest of the bounds that list it."""
    result: Resources = {}
    for bound in bounds:
        for kind, limit in bound.items():
            result[kind] = min(limit, result.get(kind, limit))
    return result
