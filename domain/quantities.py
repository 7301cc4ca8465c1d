"""Kubernetes quantities, as commands and traces spell them."""

import math
import re
from fractions import Fraction
from functools import lru_cache

from hoofprint.domain.errors import InputError
from hoofprint.domain.resources import Resources

VCORE = "vcore"
MILLI = 1000
MAX_AMOUNT = 2**63 - 1

MULTIPLES = {
    **{suffix: 1000**power for power, suffix in enumerate(["", *"kMGTPE"])},
    **{f"{suffix}i": 1024**power for power, suffix in enumerate("KMGTPE", start=1)},
}
_SUFFIXES = {
    **MULTIPLES,
    **{suffix: Fraction(1, 1000**power) for power, suffix in enumerate("mun", start=1)},
}
_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,40}\.?\d{0,40}|\.\d{1,40})(?:[eE][+-]?\d{1,2}$)?) *([A-Za-z]{0,2})", re.ASCII
)


@lru_cache(maxsize=4096, typed=True)
def parse_quantity(kind: str, quantity: str | int | float) -> int:
    """The amount in base units (millicores for `vcore`), rounded away from zero."""
    match = _QUANTITY.fullmatch(str(quantity).strip())
    if not match or match[2] not in _SUFFIXES:
        raise InputError(f"{kind}: {quantity!r:.60} is not a quantity such as 2, 500m or 1.5Gi")
    exact = Fraction(match[1]) * _SUFFIXES[match[2]] * (MILLI if kind == VCORE else 1)
    amount: int = math.ceil(abs(exact))
    if amount > MAX_AMOUNT:
        raise InputError(f"{kind}: {quantity!r:.60} is too large; amounts must be below 2^63")
    return amount if exact > 0 else -amount


def as_quantities(resources: Resources) -> dict[str, int | str]:
    """Spell base units so that `parse_quantity` reads the same amounts back."""
    return {kind: f"{n}m" if kind == VCORE else n for kind, n in resources.items()}


def format_amount(kind: str, amount: int) -> str:
    """An exact, short spelling for people: `2`, `500m`, `4Gi`."""
    if kind == VCORE:
        return f"{amount}m" if amount % MILLI else str(amount // MILLI)
    if amount and ("memory" in kind or "storage" in kind):
        suffix = max(
            (s for s, size in MULTIPLES.items() if amount % size == 0), key=MULTIPLES.__getitem__
        )
        return f"{amount // MULTIPLES[suffix]}{suffix}"
    return str(amount)


def format_resources(resources: Resources) -> str:
    parts = (f"{kind}={format_amount(kind, resources[kind])}" for kind in sorted(resources))
    return " ".join(parts) or "nothing"
