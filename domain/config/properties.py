"""What a queue's properties mean, and which of them its children inherit."""

from collections.abc import Callable
from typing import Any, NamedTuple

from hoofprint.domain.config.problems import Findings, nearest, quoted, suggestion
from hoofprint.domain.config.scalars import MAX_COUNT, read_decimal, read_duration
from hoofprint.domain.config.tree import Scalar
from hoofprint.domain.settings import Policy

SORT_POLICY = "application.sort.policy"
PREEMPTION_POLICY = "preemption.policy"
PREEMPTION_DELAY = "preemption.delay"
QUOTA_DELAY = "quota.preemption.delay"


class _Property(NamedTuple):
    field: str  # of `Policy`
    expected: str
    read: Callable[[str], Any]  # None stands for the default
    inherited: bool = True


def _keyword(field: str, meanings: dict[str, Any], inherited: bool = True) -> _Property:
    return _Property(field, " or ".join(meanings), lambda v: meanings.get(v.lower()), inherited)


def _delay(field: str) -> _Property:
    expected = "a duration above 0 such as 90s or 1h30m"
    return _Property(field, expected, lambda value: read_duration(value) or None)


_PROPERTIES = {
    SORT_POLICY: _Property(
        "sort_policy", "fifo or fair", {"fifo": "fifo", "fair": "fair", "stateaware": "fifo"}.get
    ),
    "application.sort.priority": _keyword("sort_by_priority", {"enabled": True, "disabled": False}),
    "priority.policy": _keyword(
        "priority_fence", {"default": False, "fence": True}, inherited=False
    ),
    "priority.offset": _Property(
        "priority_offset",
        "a signed 32-bit whole number",
        lambda value: read_decimal(value, -(2**31), 2**31 - 1),
        inherited=False,
    ),
    PREEMPTION_POLICY: _keyword(
        "preemption", {word: word for word in ("default", "fence", "disabled")}
    ),
    PREEMPTION_DELAY: _delay("preemption_delay"),
    QUOTA_DELAY: _delay("quota_delay"),
    "application.unschedasks.backoff": _Property(
        "backoff_after", "a whole number, 0 or more", lambda v: read_decimal(v, 0, MAX_COUNT)
    ),
    "application.unschedasks.backoff.delay": _delay("backoff_delay"),
}


def policy_of(properties: dict[str, str]) -> Policy:
    meanings = {
        known.field: known.read(properties[key])
        for key, known in _PROPERTIES.items()
        if key in properties
    }
    return Policy(**{field: value for field, value in meanings.items() if value is not None})


def heritable(properties: dict[str, str]) -> dict[str, str]:
    return {key: value for key, value in properties.items() if _is_inherited(key, value)}


def _is_inherited(key: str, value: str) -> bool:
    if key == PREEMPTION_POLICY:
        return value.lower() == "disabled"
    return key not in _PROPERTIES or _PROPERTIES[key].inherited


def read_properties(table: dict[str, Scalar] | None, findings: Findings) -> dict[str, str]:
    """The properties as written, with a warning for each that does not do what it says."""
    for key, value in (table or {}).items():
        if findings.takes_warnings and (warning := _warning(key, value)):
            findings.warn(value.line, warning)
    return {key: str(value) for key, value in (table or {}).items()}


def _warning(key: str, value: str) -> str | None:
    if key not in _PROPERTIES:
        advice = suggestion(nearest(key, _PROPERTIES))
        return f"the property {quoted(key)} is unknown and has no effect{advice}"
    if (key, value) == (SORT_POLICY, "stateaware"):
        return "the sort policy 'stateaware' is retired and acts as fifo"
    switched_off = key == QUOTA_DELAY and read_duration(value) == 0
    if _PROPERTIES[key].read(value) is None and not switched_off:
        return f"{key}: {quoted(value)} is not {_PROPERTIES[key].expected}, so the default applies"
    return None
