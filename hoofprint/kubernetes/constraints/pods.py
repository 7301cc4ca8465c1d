"""A pod's facts, and whether it is parked."""

from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar, cast

from msgspec import Raw, ValidationError, json
from msgspec.structs import replace

from hoofprint.domain.commands import MAX_FACTS_BYTES
from hoofprint.domain.facts import AffinityTerm, AskFacts, Port, Toleration, Volume
from hoofprint.kubernetes.constraints.placement import (
    REQUIRED,
    NodeAffinity,
    PodAffinity,
    PodToleration,
    SpreadConstraint,
)
from hoofprint.kubernetes.constraints.selectors import Json, Metadata, Part, equal_to, narrowed
from hoofprint.kubernetes.constraints.volumes import (
    Storage,
    Unusable,
    claim_problem,
    claimed_volume,
)

T = TypeVar("T")

_CORDON_TAINT = "node.kubernetes.io/unschedulable"
_HOSTNAME = "kubernetes.io/hostname"
_SPEC_FIELDS = frozenset(
    """activeDeadlineSeconds affinity automountServiceAccountToken containers dnsConfig dnsPolicy
    enableServiceLinks ephemeralContainers hostAliases hostIPC hostNetwork hostPID hostUsers
    hostname hostnameOverride imagePullSecrets initContainers nodeName nodeSelector os overhead
    preemptionPolicy priority priorityClassName readinessGates resourceClaims resources
    restartPolicy runtimeClassName schedulerName schedulingGates securityContext serviceAccount
    serviceAccountName setHostnameAsFQDN shareProcessNamespace subdomain
    terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes""".split()  # noqa: SIM905
)
"""Those of Kubernetes 1.34. Any other may restrict nodes."""
_AFFINITIES = frozenset({"nodeAffinity", "podAffinity", "podAntiAffinity"})
_VOLUME_FIELDS = frozenset(
    {"name", "persistentVolumeClaim", "ephemeral"}
    # These leave every node open.
    | {"configMap", "secret", "projected", "downwardAPI", "emptyDir", "hostPath"}
    | {"image", "gitRepo", "nfs", "csi"}
)


class _Pod(Part, frozen=True):
    metadata: Metadata
    spec: dict[str, Raw]


class _Port(Part, frozen=True, rename={"host_port": "hostPort", "address": "hostIP"}):
    host_port: int = 0
    address: str = ""
    protocol: Literal["TCP", "UDP", "SCTP"] = "TCP"


class _Container(Part, frozen=True):
    ports: tuple[_Port, ...] = ()
    restart_policy: str | None = None


class _ClaimSource(Part, frozen=True):
    claim_name: str


class _Topology(Part, frozen=True):
    topology_key: str = _HOSTNAME


class _Topologies(Part, frozen=True, rename={"required": REQUIRED}):
    required: tuple[_Topology, ...] = ()


def pod_facts(pod: Json, storage: Storage) -> AskFacts:
    """The `facts` of `ask` and `amend`. They include its `nodeSelector`."""
    return _Reader(pod, storage).facts()


def foreign_facts(pod: Json, storage: Storage) -> AskFacts:
    """The `facts` of `foreign`: only what matters to other pods."""
    return _as_seen_by_others(pod_facts(pod, storage))


def claims_of(pod: Json) -> list[str]:
    """As `NAMESPACE/NAME`. When one of them or its volume changes, so may the pod's facts."""
    return [name for name, _ in _claims(json.decode(pod, type=_Pod))]


def _as_seen_by_others(facts: AskFacts) -> AskFacts:
    volumes = tuple(replace(volume, node_terms=None) for volume in facts.volumes)
    return AskFacts(facts.namespace, facts.labels, facts.ports, volumes, facts.anti_affinity)


def _repelling_all(affinity: Mapping[str, Raw]) -> tuple[AffinityTerm, ...]:
    """In place of terms that cannot be kept. It keeps every pod out of their domains."""
    topologies = {_HOSTNAME}
    with suppress(ValidationError):
        terms = _read(affinity, "podAntiAffinity", _Topologies, _Topologies()).required
        topologies |= {term.topology_key or _HOSTNAME for term in terms}
    return tuple(AffinityTerm(key, namespace_selector=()) for key in sorted(topologies))


def _fits_the_log(facts: AskFacts) -> bool:
    text = json.encode(facts)
    return len(text) <= MAX_FACTS_BYTES and rb"\u0000" not in text


def _cut_down(facts: AskFacts, affinity: Mapping[str, Raw]) -> AskFacts:
    """The most that the log can hold. Whatever is dropped, no node opens to other pods by it."""
    seen = replace(_as_seen_by_others(facts), parked="its constraints are too large, or hold NUL")
    if _fits_the_log(seen):
        return seen
    repelling = replace(seen, anti_affinity=_repelling_all(affinity))
    for cut in (repelling, replace(repelling, labels={}, ports=())):
        if _fits_the_log(cut):
            return cut
    return AskFacts(seen.namespace, anti_affinity=_repelling_all({}), parked=seen.parked)


def _read(fields: Mapping[str, Raw], name: str, kind: type[T], default: T) -> T:
    if name not in fields:
        return default
    return cast(T, _decoder(cast(Hashable, kind)).decode(fields[name]))


@cache
def _decoder(kind: Any) -> json.Decoder[Any]:
    return json.Decoder(kind)


@lru_cache(maxsize=64)
def _tolerations(source: bytes) -> tuple[tuple[Toleration, ...], bool]:
    """With whether they tolerate a cordon. Most pods have the same."""
    given = json.decode(source, type=list[PodToleration])
    tolerations = tuple(filter(None, (each.toleration() for each in given)))
    return tolerations, any(
        each.key in (None, _CORDON_TAINT) and not each.value and each.effect != "NoExecute"
        for each in tolerations
    )


def _volumes(pod: _Pod) -> list[dict[str, Raw]]:
    return _read(pod.spec, "volumes", list[dict[str, Raw]], [])


def _claims(pod: _Pod) -> Iterator[tuple[str, str | None]]:
    """With each, the UID of the pod if it must own the claim."""
    metadata = pod.metadata
    for volume in _volumes(pod):
        if "persistentVolumeClaim" in volume:
            source = json.decode(volume["persistentVolumeClaim"], type=_ClaimSource)
            yield f"{metadata.namespace}/{source.claim_name}", None
        elif "ephemeral" in volume:
            name = _read(volume, "name", str, "")
            yield f"{metadata.namespace}/{metadata.name}-{name}", metadata.uid


class _Reader:
    """A part that cannot be read parks the pod. The others are kept, as it may be running."""

    def __init__(self, source: Json, storage: Storage) -> None:
        self._pod = json.decode(source, type=_Pod)
        self._storage = storage
        self._problems: list[str] = []

    def facts(self) -> AskFacts:
        metadata, spec = self._pod.metadata, self._pod.spec
        if _read(spec, "schedulingGates", list[Raw], []):
            self._problems.append("it has scheduling gates")
        if _read(spec, "resourceClaims", list[Raw], []):
            self._problems.append("it has device claims, which are not supported")
        affinity = _read(spec, "affinity", dict[str, Raw], {})
        unknown = [
            *spec.keys() - _SPEC_FIELDS,
            *(f"affinity.{k}" for k in affinity.keys() - _AFFINITIES),
        ]
        self._problems += (
            f"spec.{name} is unknown, and may restrict nodes" for name in sorted(unknown)
        )
        facts = AskFacts(metadata.namespace, metadata.labels, volumes=self._volumes())
        with self._reading("ports"):
            facts = replace(facts, ports=self._ports())
        if not spec.keys().isdisjoint(("affinity", "nodeSelector", "topologySpreadConstraints")):
            facts = self._with_placement(facts, affinity)
        with self._reading("tolerations"):
            tolerations, cordon = _tolerations(bytes(spec.get("tolerations", b"[]")))
            facts = replace(facts, tolerations=tolerations, tolerates_cordon=cordon)
        if self._problems:
            facts = replace(facts, parked=self._problems[0])
        return facts if _fits_the_log(facts) else _cut_down(facts, affinity)

    def _with_placement(self, facts: AskFacts, affinity: Mapping[str, Raw]) -> AskFacts:
        metadata, spec = self._pod.metadata, self._pod.spec
        avoids = None
        with self._reading("anti-affinity"):
            avoids = _read(affinity, "podAntiAffinity", PodAffinity, PodAffinity()).terms()
        facts = replace(facts, anti_affinity=_repelling_all(affinity) if avoids is None else avoids)
        with self._reading("affinity"):
            terms = _read(affinity, "podAffinity", PodAffinity, PodAffinity()).terms()
            facts = replace(facts, affinity=terms)
        with self._reading("node affinity"):
            nodes = _read(affinity, "nodeAffinity", NodeAffinity, NodeAffinity()).terms()
            selector = equal_to(_read(spec, "nodeSelector", dict[str, str], {}))
            facts = replace(facts, node_terms=narrowed(nodes, [selector]) if selector else nodes)
        with self._reading("topology spread"):
            given = _read(spec, "topologySpreadConstraints", list[SpreadConstraint], [])
            spread = tuple(filter(None, (each.spread(metadata.labels) for each in given)))
            facts = replace(facts, spread=spread)
        return facts  # noqa: RET504 (`_reading` may swallow an error)

    @contextmanager
    def _reading(self, what: str) -> Iterator[None]:
        try:
            yield
        except Unusable as problem:
            self._problems.append(str(problem))
        except (ValidationError, ValueError) as error:
            self._problems.append(f"its {what} cannot be read: {error!s:.300}")

    def _ports(self) -> tuple[Port, ...]:
        starters = _read(self._pod.spec, "initContainers", list[_Container], [])
        sidecars = [each for each in starters if each.restart_policy == "Always"]
        return tuple(
            Port(
                port.host_port,
                port.protocol,
                None if port.address in ("", "0.0.0.0") else port.address,
            )
            for container in sidecars + _read(self._pod.spec, "containers", list[_Container], [])
            for port in container.ports
            if port.host_port > 0
        )

    def _volumes(self) -> tuple[Volume, ...]:
        for volume in _volumes(self._pod):
            for kind in sorted(volume.keys() - _VOLUME_FIELDS):
                self._problems.append(f"it has an inline {kind} volume, which is not supported")
        found = []
        for name, owner in _claims(self._pod):
            with self._reading(f"claim {name}"):
                if problem := claim_problem(self._storage, name, owner):
                    self._problems.append(problem)
                found.append(claimed_volume(self._storage, name))
        return tuple(found)
