"""What the cluster holds, as far as it has been seen."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from hoofprint.domain.errors import InputError
from hoofprint.domain.facts import AskFacts
from hoofprint.kubernetes import mapping
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.constraints.nodes import attach_limits
from hoofprint.kubernetes.constraints.pods import foreign_facts, pod_facts
from hoofprint.kubernetes.constraints.selectors import Json
from hoofprint.kubernetes.constraints.volumes import Storage, volume_name_of
from hoofprint.kubernetes.mapping import MappedNamespace, MappedNode, MappedPod, Options, Preemption
from hoofprint.output.text import plain

_log = logging.getLogger(__name__)


_Index = dict[str, dict[str, MappedPod]]


class Change(NamedTuple):
    """One object's new state, cut down to what an `Inventory` keeps."""

    table: str  # a field of `Inventory`
    key: str
    value: Any
    gone: bool = False


@dataclass
class Inventory:
    schedules: bool = False  # else it is only recorded
    nodes: dict[str, MappedNode] = field(default_factory=dict)
    pods: dict[str, MappedPod] = field(default_factory=dict)  # by UID
    namespaces: dict[str, MappedNamespace] = field(default_factory=dict)
    priority_classes: dict[str, bool | None] = field(default_factory=dict)  # allow preemption
    config_maps: dict[str, k8s.ConfigMap] = field(default_factory=dict)
    preemptions: dict[str, Preemption] = field(default_factory=dict)  # by victim
    claims: dict[str, bytes] = field(default_factory=dict)  # their JSON, by NAMESPACE/NAME
    volumes: dict[str, bytes] = field(default_factory=dict)
    storage_classes: dict[str, bytes] = field(default_factory=dict)
    attach_limits: dict[str, dict[str, int]] = field(default_factory=dict)  # by node
    _by_app: _Index = field(default_factory=dict)  # our own pods
    _by_claim: _Index = field(default_factory=dict)

    def apply(self, change: Change) -> bool:
        """Whether that is news."""
        table: dict[str, Any] = getattr(self, change.table)
        if not change.gone and change.key in table and table[change.key] == change.value:
            return False
        if self.schedules and change.table == "pods":
            self._index(self.pods.get(change.key), None if change.gone else change.value)
        if change.gone:
            table.pop(change.key, None)
        else:
            table[change.key] = change.value
        return True

    @property
    def storage(self) -> Storage:
        return Storage(self.claims, self.volumes, self.storage_classes)

    def pods_of(self, app: str) -> Iterable[MappedPod]:
        return self._by_app.get(app, {}).values()

    def users_of(self, change: Change) -> list[MappedPod]:
        """The pods whose facts follow from this claim, volume or storage class."""
        claims = [change.key] if change.table == "claims" else list(self._by_claim)
        if change.table == "volumes":
            used = (name for name in claims if name in self.claims)
            claims = [name for name in used if volume_name_of(self.claims[name]) == change.key]
        return [pod for name in claims for pod in self._by_claim.get(name, {}).values()]

    def facts_of(self, pod: MappedPod) -> AskFacts:
        if not pod.claims:
            return pod.facts
        read = foreign_facts if pod.foreign else pod_facts
        return read(pod.source, self.storage)

    def _index(self, old: MappedPod | None, new: MappedPod | None) -> None:
        for index, heading in self._places(old) if old else ():
            assert old
            del index[heading][old.key]
            if not index[heading]:
                del index[heading]
        for index, heading in self._places(new) if new else ():
            assert new
            index.setdefault(heading, {})[new.key] = new

    def _places(self, pod: MappedPod) -> list[tuple[_Index, str]]:
        places = [(self._by_claim, claim) for claim in set(pod.claims)]
        return places if pod.foreign else [*places, (self._by_app, pod.app)]

    def config(self) -> str | None:
        """The text of `queues.yaml`. An invalid one is reported, and gives None."""
        try:
            return mapping.queues_yaml(self.config_maps.values())
        except InputError as error:
            _log.warning("the ConfigMap's queues.yaml is ignored: %s", plain(str(error)))
            return None


def change_of(
    found: k8s.Object,
    source: Json,
    options: Options,
    *,
    gone: bool = False,
    facts: AskFacts | None = None,
) -> Change | None:
    """None if the object is of no interest. Raises `InputError` for an unreadable amount."""
    name = found.metadata.name
    match found:
        case k8s.Pod():
            pod = mapping.map_pod(found, source, options, gone=gone, facts=facts)
            return Change("pods", pod.key, pod, gone)
        case k8s.Node():
            return Change("nodes", name, mapping.map_node(found, source), gone)
        case k8s.Namespace():
            return Change("namespaces", name, mapping.map_namespace(found), gone)
        case k8s.Claim():
            return Change("claims", f"{found.metadata.namespace}/{name}", bytes(source), gone)
        case k8s.PersistentVolume():
            return Change("volumes", name, bytes(source), gone)
        case k8s.StorageClass():
            return Change("storage_classes", name, bytes(source), gone)
        case k8s.CsiNode():
            return Change("attach_limits", name, attach_limits(source), gone)
        case k8s.PriorityClass():
            return Change("priority_classes", name, mapping.allows_preemption(found.metadata), gone)
        case k8s.ConfigMap() if name in mapping.CONFIG_MAPS:
            return Change("config_maps", name, found, gone)
        case k8s.Event() if preemption := mapping.preemption(found):
            return Change("preemptions", preemption.victim, preemption, gone)
    return None
