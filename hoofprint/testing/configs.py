"""Random queues.yaml files, and the edits that an operator might make to one.

Amounts are a few cores, bytes and GPUs, so that a few asks reach every bound.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import yaml

from hoofprint.testing.choices import Choices, rarely

Document = dict[str, Any]

USERS = ("ana", "bo", "cy")
GROUPS = ("dev", "ops")

_UNBOUNDED = 99


def random_config(choices: Choices) -> str:
    names = ("default", "spare") if choices.one_in(6) else ("default",)
    return _text([_partition(choices, name) for name in names])


def edited_config(choices: Choices, text: str) -> str:
    """A file of `random_config`, with one thing changed."""
    partitions = yaml.safe_load(text)["partitions"]
    partition = choices.pick(partitions)
    root = partition["queues"][0]
    queue = choices.pick(list(_descendants(root)))
    edit = choices.pick(
        ("cut", "cut", "cut", "aspect", "aspect", "limits", "tree", "policy", "spare")
    )
    if len(partitions) > 1 and choices.one_in(4):
        edit = "spare"  # it can be dropped only while it is new and empty
    if edit == "cut":
        queue.setdefault("resources", {})["max"] = {"vcore": choices.pick((2, 1, 4))}
    elif edit == "aspect":
        queue |= choices.pick(_ASPECTS)(choices)
    elif edit == "limits":
        for level in (root, queue):
            level |= _limits(choices)
    elif edit == "tree":
        _regrow(choices, choices.pick((root, *root["queues"])))
    elif edit == "policy":
        partition |= _policies(choices)
    else:
        partitions[1:] = [] if partitions[1:] else [_partition(choices, "spare")]
    return _text(partitions)


def _partition(choices: Choices, name: str) -> Document:
    root = {"name": "root", "submitacl": "*", **_limits(choices), **_properties(choices)}
    root["properties"] |= choices.some(**{"quota.preemption.delay": (None, "5s", "5s", "40s")})
    root["queues"] = [_queue(choices, child) for child in choices.pick(("ab", "abc"))]
    for parent in root["queues"][: choices.pick((0, 1, 1, 2))]:
        parent["queues"] = [_queue(choices, child) for child in "xy"]
    if choices.one_in(3):
        template = _resources(choices) | _properties(choices) | _slots(choices)
        root["queues"].append({"name": "teams", "parent": True, "childtemplate": template})
    return {"name": name, **_policies(choices), "queues": [root]}


def _policies(choices: Choices) -> Document:
    provided = {"name": "provided", "create": True}
    by_user = {"name": "user", "create": True, "filter": {"type": "deny", "users": ["cy"]}}
    by_tag = {"name": "tag", "value": "namespace", "create": True}
    return {
        "placementrules": [provided, *choices.pick(([], [by_user], [by_tag]))],
        "nodesortpolicy": choices.some(
            type=(None, "binpacking"), resourceweights=rarely({"vcore": 3, "gpu": 1})
        ),
        "preemption": {
            "enabled": not choices.one_in(10),
            "quotapreemptionenabled": not choices.one_in(6),
        },
    }


def _queue(choices: Choices, name: str) -> Document:
    queue = {"name": name}
    for aspect in _ASPECTS:
        queue |= aspect(choices)
    return queue


def _resources(choices: Choices) -> Document:
    maxima = {"vcore": 8}, {"vcore": 4}, {"vcore": 6, "memory": 6}, {"vcore": 12, "gpu": 0}
    guarantees = None, {"vcore": 4}, {"vcore": 2}, {"vcore": 6}, {"vcore": 3, "memory": 4}
    return {"resources": choices.some(max=rarely(*maxima, odds=3), guaranteed=guarantees)}


def _slots(choices: Choices) -> Document:
    return {"maxapplications": choices.pick(rarely(1, 2, 3, odds=6)) or 0}


_PROPERTIES = {
    "application.sort.policy": rarely("fair", odds=6),
    "application.sort.priority": rarely("disabled", odds=6),
    "priority.policy": rarely("fence", odds=8),
    "priority.offset": rarely("1", "-1", "5", odds=5),
    "preemption.policy": rarely("fence", "disabled", odds=10),
    "preemption.delay": (None, "1s", "5s"),
    "quota.preemption.delay": rarely("1s", "20s"),
    "application.unschedasks.backoff": rarely("1", "2", odds=6),
    "application.unschedasks.backoff.delay": rarely("10s", "45s", odds=3),
}


def _properties(choices: Choices) -> Document:
    return {"properties": choices.some(**_PROPERTIES)}


def _limits(choices: Choices) -> Document:
    owners = choices.pick(
        rarely(
            [{"users": ["ana"]}],
            [{"users": ["bo"]}, {"users": ["*"]}],
            [{"groups": ["dev"]}],
            [{"groups": ["ops", "dev"]}, {"groups": ["*"]}],
        )
    )
    amounts = {"maxresources": {"vcore": 6}}, {"maxresources": {"vcore": 3}}, {"maxapplications": 1}
    return {"limits": [owner | choices.pick(amounts) for owner in owners or ()]}


_ASPECTS: tuple[Callable[[Choices], Document], ...] = (_resources, _properties, _slots, _limits)


def _regrow(choices: Choices, parent: Document) -> None:
    """Leave out one child, or add it. The root keeps its first."""
    name = choices.pick("bc" if parent["name"] == "root" else "xy")
    children = parent.get("queues", [])
    others = [child for child in children if child["name"] != name]
    parent["queues"] = [*children, _queue(choices, name)] if others == children else others


def _descendants(queue: Document) -> Iterator[Document]:
    for child in queue.get("queues", ()):
        yield child
        yield from _descendants(child)


class _Ceiling(NamedTuple):
    """What the queues above leave to a queue."""

    cores: int = _UNBOUNDED
    guaranteed: int = _UNBOUNDED  # of any type
    slots: int = _UNBOUNDED
    limit_cores: int = _UNBOUNDED
    limit_slots: int = _UNBOUNDED


def _made_valid(queue: Document, above: _Ceiling) -> Document:
    """A copy in which every amount is lowered to what the validation rules allow."""
    bounds = queue.get("resources", {})
    maximum = {
        k: min(n, above.cores) if k == "vcore" else n for k, n in bounds.get("max", {}).items()
    }
    cores = maximum.get("vcore", above.cores)
    most = min(cores, above.guaranteed)
    guaranteed = {kind: min(n, most) for kind, n in bounds.get("guaranteed", {}).items()}
    slots = min(queue.get("maxapplications") or _UNBOUNDED, above.slots)
    limits = [
        _lowered(limit, min(cores, above.limit_cores), min(slots, above.limit_slots))
        for limit in queue.get("limits", ())
    ]
    children = queue.get("queues", ())
    below = _Ceiling(
        cores,
        min([most, *guaranteed.values(), maximum.get("memory", most)]) // max(1, len(children)),
        slots,
        min([above.limit_cores, *(n for limit in limits for n in limit["maxresources"].values())]),
        min([above.limit_slots, *(limit["maxapplications"] or _UNBOUNDED for limit in limits)]),
    )
    return queue | {
        "resources": {"max": maximum, "guaranteed": guaranteed},
        "maxapplications": slots % _UNBOUNDED,
        "limits": limits,
        "queues": [_made_valid(child, below) for child in children],
    }


def _lowered(limit: Document, cores: int, slots: int) -> Document:
    return limit | {
        "maxresources": {kind: min(n, cores) for kind, n in limit.get("maxresources", {}).items()},
        "maxapplications": min(limit.get("maxapplications") or _UNBOUNDED, slots) % _UNBOUNDED,
    }


def _tidy(value: Any) -> Any:
    """A copy without the fields that say nothing."""
    if isinstance(value, list):
        return [_tidy(item) for item in value]
    if isinstance(value, dict):
        fields = ((key, _tidy(item)) for key, item in value.items())
        return {k: v for k, v in fields if v not in ({}, []) and (k, v) != ("maxapplications", 0)}
    return value


def _text(partitions: list[Document]) -> str:
    valid = [p | {"queues": [_made_valid(p["queues"][0], _Ceiling())]} for p in partitions]
    return yaml.safe_dump({"partitions": _tidy(valid)}, sort_keys=False, default_flow_style=None)
