"""What the cluster holds, as far as it has been seen."""

import logging
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hoofprint.domain.errors import InputError
from hoofprint.kubernetes import mapping
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.mapping import MappedNode, MappedPod, Options, Preemption
from hoofprint.output.text import plain

_log = logging.getLogger(__name__)


class Change(NamedTuple):
    """One object's new state, cut down to what an `Inventory` keeps."""

    table: str  # a field of `Inventory`
    key: str
    value: Any
    gone: bool = False


@dataclass
class Inventory:
    nodes: dict[str, MappedNode] = field(default_factory=dict)
    pods: dict[str, MappedPod] = field(default_factory=dict)  # by UID
    namespaces: dict[str, dict[str, str]] = field(default_factory=dict)  # their tags
    priority_classes: dict[str, bool | None] = field(default_factory=dict)  # allow preemption
    config_maps: dict[str, k8s.ConfigMap] = field(default_factory=dict)
    preemptions: dict[str, Preemption] = field(default_factory=dict)  # by victim

    def apply(self, change: Change) -> bool:
        """Whether that is news."""
        table: dict[str, Any] = getattr(self, change.table)
        if change.gone:
            table.pop(change.key, None)
        elif change.key in table and table[change.key] == change.value:
            return False
        else:
            table[change.key] = change.value
        return True

    def config(self) -> str | None:
        """The text of `queues.yaml`. An invalid one is reported, and gives None."""
        try:
            return mapping.queues_yaml(self.config_maps.values())
        except InputError as error:
            _log.warning("the ConfigMap's queues.yaml is ignored: %s", plain(str(error)))
            return None


def change_of(found: k8s.Object, options: Options, *, gone: bool = False) -> Change | None:
    """None if the object is of no interest. Raises `InputError` for an unreadable amount."""
    name = found.metadata.name
    match found:
        case k8s.Pod():
            pod = mapping.map_pod(found, options, gone=gone)
            return Change("pods", pod.key, pod, gone)
        case k8s.Node():
            return Change("nodes", name, mapping.map_node(found), gone)
        case k8s.Namespace():
            return Change("namespaces", name, mapping.namespace_tags(found), gone)
        case k8s.PriorityClass():
            return Change("priority_classes", name, mapping.allows_preemption(found.metadata), gone)
        case k8s.ConfigMap() if name in mapping.CONFIG_MAPS:
            return Change("config_maps", name, found, gone)
        case k8s.Event() if preemption := mapping.preemption(found):
            return Change("preemptions", preemption.victim, preemption, gone)
    return None
