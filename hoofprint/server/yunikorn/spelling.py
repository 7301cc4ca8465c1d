"""How YuniKorn spells values in JSON."""

from hoofprint.domain.resources import Resources
from hoofprint.domain.time import HOUR, MILLISECOND, MINUTE, SECOND

CLUSTER_ID = "hoofprint"
NO_PRIORITY = -(2**31)  # stands for that of no ask at all


def nanoseconds(instant: int) -> int:
    return instant * 1000


def percentages(used: Resources, bound: Resources | None) -> Resources:
    """Rounded down, for the types that are both used and bounded."""
    return {
        kind: min(2**31 - 1, 100 * used[kind] // size) if size else 100
        for kind, size in (bound or {}).items()
        if kind in used
    }


def go_duration(duration: int) -> str:
    """`0s`, `250ms`, `30s`, `1m0s`, `2h0m0.5s`."""
    if 0 < duration < MILLISECOND:
        return f"{duration}\N{MICRO SIGN}s"
    if 0 < duration < SECOND:
        return f"{duration / MILLISECOND:g}ms"
    hours = f"{duration // HOUR}h" if duration >= HOUR else ""
    minutes = f"{duration % HOUR // MINUTE}m" if duration >= MINUTE else ""
    return f"{hours}{minutes}{duration % MINUTE / SECOND:f}".rstrip("0").removesuffix(".") + "s"
