"""Claims, and the persistent volumes that they are bound to."""

from collections.abc import Iterable, Mapping
from itertools import chain, product
from typing import NamedTuple

from msgspec import Raw, field, json

from hoofprint.domain.facts import NodeTerm, Requirement, Selector, Volume
from hoofprint.kubernetes.constraints.selectors import (
    Json,
    Metadata,
    NodeSelector,
    Part,
    Rule,
    narrowed,
)

_CURRENT, _BETA = "topology.kubernetes.io/", "failure-domain.beta.kubernetes.io/"
SELECTED_NODE = "volume.kubernetes.io/selected-node"
_ZONE_LABELS = tuple(prefix + name for prefix in (_CURRENT, _BETA) for name in ("zone", "region"))
# These count against the limit of the CSI driver that has taken them over.
_IN_TREE_DISKS = frozenset(
    {"awsElasticBlockStore", "azureDisk", "azureFile", "cinder", "gcePersistentDisk"}
    | {"portworxVolume", "vsphereVolume"}
)


class Unusable(Exception):
    """Says why the pod is parked."""


class Storage(NamedTuple):
    """The cluster's claims by `NAMESPACE/NAME`, and its volumes and storage classes by name."""

    claims: Mapping[str, Json]
    volumes: Mapping[str, Json]
    classes: Mapping[str, Json] = {}


class LateClaim(NamedTuple):
    """One that is not bound, and whose volume is made once its pod has a node."""

    name: str
    version: str
    node: str | None  # the one that it has been given


class _Annotations(Part, frozen=True):
    bound: str | None = field(default=None, name="pv.kubernetes.io/bind-completed")
    node: str | None = field(default=None, name=SELECTED_NODE)
    storage_class: str = field(default="", name="volume.beta.kubernetes.io/storage-class")


class _ClaimMetadata(Metadata, frozen=True):
    annotations: _Annotations = _Annotations()
    resource_version: str = ""


class _ClaimSpec(Part, frozen=True):
    access_modes: tuple[str, ...] = ()
    volume_name: str = ""
    storage_class_name: str = ""
    selector: Part | None = None


class _ClaimStatus(Part, frozen=True):
    phase: str = ""


class _Claim(Part, frozen=True):
    metadata: _ClaimMetadata
    spec: _ClaimSpec = _ClaimSpec()
    status: _ClaimStatus = _ClaimStatus()

    @property
    def is_bound(self) -> bool:
        return bool(self.spec.volume_name) and self.metadata.annotations.bound is not None


class _TopologyLabel(Rule, frozen=True):
    key: str
    values: tuple[str, ...] = ()


class _Topology(Rule, frozen=True):
    match_label_expressions: tuple[_TopologyLabel, ...] = ()


class _StorageClass(Part, frozen=True):
    provisioner: str = ""
    volume_binding_mode: str = "Immediate"
    allowed_topologies: tuple[_Topology, ...] = ()


class _Csi(Part, frozen=True):
    driver: str
    volume_handle: str


class _VolumeAffinity(Rule, frozen=True):
    required: NodeSelector | None = None


class _PersistentVolume(Part, frozen=True):
    metadata: Metadata
    spec: dict[str, Raw]


def volume_name_of(claim: Json) -> str | None:
    """The persistent volume that it names."""
    return json.decode(claim, type=_Claim).spec.volume_name or None


def claim_problem(storage: Storage, name: str, owner: str | None) -> str | None:
    """Why no new pod may use it. `owner` is the pod's UID, if the claim is an ephemeral one."""
    if name not in storage.claims:
        return None  # `claimed_volume` says so
    metadata = json.decode(storage.claims[name], type=_Claim).metadata
    if metadata.deletion_timestamp:
        return f"claim {name} is being deleted"
    owners = [each.uid for each in metadata.owner_references if each.controller]
    return None if owner is None or owner in owners else f"claim {name} belongs to another pod"


def late_claims(storage: Storage, names: Iterable[str]) -> list[LateClaim]:
    """Of a pod that is not parked, so that any unbound claim is a late one."""
    found = ((n, json.decode(text, type=_Claim)) for n in names if (text := storage.claims.get(n)))
    return [
        LateClaim(name, claim.metadata.resource_version, claim.metadata.annotations.node)
        for name, claim in found
        if not claim.is_bound
    ]


def claimed_volume(storage: Storage, name: str) -> Volume:
    if name not in storage.claims:
        raise Unusable(f"claim {name} does not exist")
    claim = json.decode(storage.claims[name], type=_Claim)
    bound_to = claim.spec.volume_name
    if not claim.is_bound:
        return _future_volume(storage, name, claim)
    if bound_to not in storage.volumes or claim.status.phase == "Lost":
        raise Unusable(f"volume {bound_to} of claim {name} does not exist")
    volume = json.decode(storage.volumes[bound_to], type=_PersistentVolume)
    if kinds := _IN_TREE_DISKS & volume.spec.keys():
        raise Unusable(f"volume {bound_to} is of the type {min(kinds)}, which is not supported")
    csi = json.decode(volume.spec.get("csi", b"null"), type=_Csi | None)
    return Volume(
        name=f"{csi.driver}/{csi.volume_handle}" if csi else bound_to,
        driver=csi.driver if csi else None,
        exclusive="ReadWriteOncePod" in claim.spec.access_modes,
        node_terms=_reach(volume),
    )


def _future_volume(storage: Storage, name: str, claim: _Claim) -> Volume:
    notes = claim.metadata.annotations
    source = storage.classes.get(notes.storage_class or claim.spec.storage_class_name, b"{}")
    kind = json.decode(source, type=_StorageClass)
    is_late = kind.volume_binding_mode == "WaitForFirstConsumer"
    if not is_late or (claim.spec.volume_name and not notes.node):
        raise Unusable(f"claim {name} is not bound")
    if kind.provisioner.startswith("kubernetes.io/") or claim.spec.selector is not None:
        raise Unusable(
            f"claim {name} is not bound, and has a selector or no provisioner of its own, "
            "which is not supported"
        )
    terms: tuple[NodeTerm, ...] | None = (NodeTerm(only=(notes.node,)),) if notes.node else None
    if kind.allowed_topologies:
        allowed = (each.match_label_expressions for each in kind.allowed_topologies)
        options = [tuple(Requirement(e.key, "In", e.values) for e in each) for each in allowed]
        terms = narrowed(terms, list(filter(None, options)))
    return Volume(name, kind.provisioner, "ReadWriteOncePod" in claim.spec.access_modes, terms)


def _reach(volume: _PersistentVolume) -> tuple[NodeTerm, ...] | None:
    required = json.decode(volume.spec.get("nodeAffinity", b"{}"), type=_VolumeAffinity).required
    terms, labels = required.terms() if required else None, volume.metadata.labels
    zones = [_zone_options(key, labels[key]) for key in _ZONE_LABELS if key in labels]
    if not zones:
        return terms
    zoneless = tuple(Requirement(key, "DoesNotExist") for key in _ZONE_LABELS)
    return narrowed(terms, [zoneless, *(tuple(chain(*parts)) for parts in product(*zones))])


def _zone_options(key: str, value: str) -> list[Selector]:
    """A node without the beta label may have the current one instead."""
    values = tuple(value.split("__"))
    options: list[Selector] = [(Requirement(key, "In", values),)]
    if key.startswith(_BETA):
        current = _CURRENT + key.removeprefix(_BETA)
        options.append((Requirement(key, "DoesNotExist"), Requirement(current, "In", values)))
    return options
