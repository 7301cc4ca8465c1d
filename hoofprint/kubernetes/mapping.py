"""Kubernetes objects in hoofprint's terms. Labels and annotations are read as YuniKorn does."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import islice

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hoofprint.domain.commands import MAX_ENTRIES, MAX_NAME_LENGTH, MAX_TEXT_LENGTH
from hoofprint.domain.config import load_config_file
from hoofprint.domain.errors import InputError
from hoofprint.domain.facts import AskFacts, Taint
from hoofprint.domain.lifecycle import JobResult, StopCause
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import SECOND, from_datetime
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.constraints.nodes import node_facts
from hoofprint.kubernetes.constraints.pods import claims_of, foreign_facts, pod_facts
from hoofprint.kubernetes.constraints.selectors import Json
from hoofprint.kubernetes.constraints.volumes import Storage
from hoofprint.kubernetes.requests import pod_requests, resources_of

YUNIKORN = "yunikorn.apache.org/"
PLACEHOLDER = f"internal.{YUNIKORN}placeholder"
CONFIG_MAPS = "yunikorn-defaults", "yunikorn-configs"
DEFAULT_CONFIG = """\
partitions:
  - name: default
    placementrules: [{name: tag, value: namespace, create: true}]
    queues: [{name: root, submitacl: "*"}]
"""

_NO_STORAGE = Storage({}, {})
_LONGEST_LABEL = 63
_UNIQUE = "-uniqueautogen"
_PREEMPTED_BY = re.compile(r"Preempted by (?:pod )?([0-9a-f-]{36})?")
_BOOLEANS = {"true": True, "t": True, "1": True, "false": False, "f": False, "0": False}


class Options(Struct, frozen=True):
    scheduler_name: str | None = None  # None records: every pod but a static one is an ask
    user_label: str | None = None


class MappedNode(Struct, frozen=True, gc=False):
    name: str
    created: int
    resources: Resources
    labels: dict[str, str]
    schedulable: bool
    taints: tuple[Taint, ...]


class MappedNamespace(Struct, frozen=True, gc=False):
    tags: dict[str, str]
    labels: dict[str, str]


class GangAnnotations(Struct, frozen=True, gc=False):
    """With what else its placeholders take from the pod."""

    task_groups: str
    policy: str
    pull_secrets: tuple[str, ...]


class MappedPod(Struct, frozen=True, gc=False):
    """All that the log may learn of a pod. Times are the object's own stamps."""

    key: str
    name: str  # NAMESPACE/NAME
    namespace: str
    app: str
    user: str
    groups: tuple[str, ...]
    queue: str | None
    resources: Resources
    priority: int
    priority_class: str
    allow_preempt_self: bool | None  # None leaves it to the PriorityClass
    allow_preempt_other: bool
    required_node: str | None
    task_group: str | None
    placeholder: bool
    expected_s: int | None
    static: bool
    foreign: bool
    gated: bool
    created: int
    node: str | None
    scheduled: int | None  # when a scheduler bound it
    message: str | None  # why it waits
    disruption: StopCause  # the cause, if it is being stopped
    stopped: int | None  # when its deletion began
    result: JobResult | None  # set once it has ended
    ended: int | None
    facts: AskFacts  # as if it had no claims; see `Inventory.facts_of`
    # The rest is only for scheduling, and never reaches the log.
    claims: tuple[str, ...] = ()
    source: bytes = b""  # its JSON if it has claims, to read again when they change
    gang: GangAnnotations | None = None
    waits_as: str = ""  # the reason beside `message`
    version: str = ""  # while it waits for us


class Preemption(Struct, frozen=True, gc=False):
    victim: str
    preemptor: str | None


class _UserInfo(Struct):
    user: str = ""
    groups: list[str] | None = None


def map_node(node: k8s.Node, source: Json) -> MappedNode:
    return MappedNode(
        name=node.metadata.name,
        created=instant(node.metadata.creation_timestamp) or 0,
        resources=resources_of(node.status.allocatable),
        labels=_labels(node.metadata),
        schedulable=not node.spec.unschedulable,
        taints=node_facts(source).taints,
    )


def map_namespace(namespace: k8s.Namespace) -> MappedNamespace:
    return MappedNamespace(namespace_tags(namespace), _labels(namespace.metadata))


def map_pod(
    pod: k8s.Pod,
    source: Json,
    options: Options,
    *,
    gone: bool = False,
    facts: AskFacts | None = None,
) -> MappedPod:
    """`source` is the JSON that `pod` was decoded from, and `facts` those of its last version."""
    meta, spec, annotations = pod.metadata, pod.spec, pod.metadata.annotations
    name, owners = f"{meta.namespace}/{meta.name}", {o.kind for o in meta.owner_references}
    scheduled = pod.condition("PodScheduled")
    user, groups = _identity(pod, options)
    task_group = _text(annotations.get(YUNIKORN + "task-group-name"))
    stopped = deletion_start(meta)
    finished = gone or pod.status.phase in ("Succeeded", "Failed")
    ended = last_finish(pod) if finished else None
    # A pod that is told to stop may well exit with 0.
    interrupted = stopped is not None and (ended is None or stopped <= ended)
    foreign = "Node" in owners or options.scheduler_name not in (None, spec.scheduler_name)
    # Once it is bound, only its labels can change what it means to the filters.
    if not (facts and spec.node_name and facts.labels == meta.labels):
        facts = (foreign_facts if foreign else pod_facts)(source, _NO_STORAGE)
    mapped = MappedPod(
        key=meta.uid or name,
        name=name,
        namespace=meta.namespace,
        app=_app(meta, options),
        user=user,
        groups=groups,
        queue=_text(_labelled(meta, "queue") or meta.labels.get("queue")),
        resources=pod_requests(pod),
        priority=spec.priority,
        priority_class=spec.priority_class_name,
        allow_preempt_self=allows_preemption(meta),
        allow_preempt_other=spec.preemption_policy != "Never",
        required_node=_daemon_node(spec) if "DaemonSet" in owners else None,
        task_group=task_group,
        placeholder=bool(task_group and _boolean(annotations.get(PLACEHOLDER))),
        expected_s=spec.active_deadline_seconds,
        static="Node" in owners,
        foreign=foreign,
        gated=bool(spec.scheduling_gates),
        created=instant(meta.creation_timestamp) or 0,
        node=spec.node_name or None,
        scheduled=instant(scheduled.last_transition_time) if scheduled.status == "True" else None,
        message=_text(scheduled.message, MAX_TEXT_LENGTH) if scheduled.status == "False" else None,
        disruption=_disruption(pod),
        stopped=stopped,
        result=_result(pod, interrupted) if finished else None,
        ended=ended,
        facts=facts,
    )
    if options.scheduler_name:
        claims = tuple(claims_of(source))
        return replace(
            mapped,
            claims=claims,
            source=bytes(source) if claims else b"",
            gang=_gang(pod),
            waits_as=scheduled.reason if scheduled.status == "False" else "",
            version="" if foreign or spec.node_name else meta.resource_version,
        )
    # What hoofprint could not place, the recorded scheduler may.
    parked = mapped.facts.parked
    return replace(mapped, facts=replace(mapped.facts, parked=None)) if parked else mapped


def namespace_tags(namespace: k8s.Namespace) -> dict[str, str]:
    """What an application in it is tagged with. An unreadable amount counts as absent."""

    def said(name: str) -> str | None:
        return namespace.metadata.annotations.get(YUNIKORN + name)

    older = {kind: n for kind in ("cpu", "memory") if (n := said(f"namespace.max.{kind}"))}
    tags = {
        "namespace.resourcequota": _quota(said("namespace.quota") or json.dumps(older)),
        "namespace.resourceguaranteed": _quota(said("namespace.guaranteed") or "{}"),
        "namespace.resourcemaxapps": said("namespace.maxApps"),
        "namespace.parentqueue": said("parentqueue"),
    }
    return {tag: text for tag, value in tags.items() if (text := _text(value, MAX_TEXT_LENGTH))}


def allows_preemption(meta: k8s.Metadata) -> bool | None:
    return _boolean(meta.annotations.get(YUNIKORN + "allow-preemption"))


def preemption(event: k8s.Event) -> Preemption | None:
    """kube-scheduler and YuniKorn both start the message so, and name the preemptor's UID."""
    found = _PREEMPTED_BY.match(event.message)
    if not found or not (victim := _text(event.involved_object.uid)):
        return None
    return Preemption(victim, _text(event.related.uid) or found[1])


def queues_yaml(config_maps: Iterable[k8s.ConfigMap]) -> str:
    """The configuration that YuniKorn would take from them. Raises `InputError` if invalid."""
    maps = list(config_maps)
    if not any(".yaml" in key for found in maps for key in (*found.data, *found.binary_data)):
        return DEFAULT_CONFIG
    items = [
        {"metadata": {"name": m.metadata.name}, "data": m.data, "binaryData": m.binary_data}
        for m in maps
    ]
    loaded = load_config_file(json.dumps({"items": items}))
    if DEFAULT_PARTITION not in loaded.partitions:
        raise InputError(f"it has no partition named {DEFAULT_PARTITION}")
    return loaded.text or DEFAULT_CONFIG


def instant(stamp: datetime | None) -> int | None:
    """Kubelets write 1970 where they know no time."""
    return None if stamp is None or stamp.year <= 1970 else from_datetime(stamp)


def deletion_start(meta: k8s.Metadata) -> int | None:
    deadline = instant(meta.deletion_timestamp)
    return deadline and deadline - (meta.deletion_grace_period_seconds or 0) * SECOND


def last_finish(pod: k8s.Pod) -> int | None:
    statuses = *pod.status.container_statuses, *pod.status.init_container_statuses
    stamps = (instant(status.state.terminated.finished_at) for status in statuses)
    return max(filter(None, stamps), default=None)


def _app(meta: k8s.Metadata, options: Options) -> str:
    labels = meta.labels
    app = _text(
        _labelled(meta, "app-id") or labels.get("applicationId") or labels.get("spark-app-selector")
    )
    if app:
        return f"{app.removesuffix(_UNIQUE)}-{meta.uid}" if app.endswith(_UNIQUE) else app
    if options.scheduler_name:
        return f"yunikorn-{meta.namespace}-autogen"[:_LONGEST_LABEL]
    for owner in meta.owner_references:
        if owner.controller:
            return _text(f"{meta.namespace}/{owner.kind}/{owner.name}") or ""
    return f"{meta.namespace}/Pod/{meta.name}"


def _identity(pod: k8s.Pod, options: Options) -> tuple[str, tuple[str, ...]]:
    meta = pod.metadata
    if said := meta.annotations.get(YUNIKORN + "user.info"):
        with suppress(msgspec.DecodeError, RecursionError):
            info = msgspec.json.decode(said, type=_UserInfo)
            if user := _text(info.user):
                return user, tuple(filter(None, map(_text, info.groups or ())))[:MAX_ENTRIES]
    if options.user_label and (user := meta.labels.get(options.user_label)):
        return user, ()
    if options.scheduler_name:
        return "nobody", ()
    account = pod.spec.service_account_name or "default"
    return f"system:serviceaccount:{meta.namespace}:{account}", ()


def _gang(pod: k8s.Pod) -> GangAnnotations | None:
    annotations = pod.metadata.annotations
    if not (task_groups := annotations.get(YUNIKORN + "task-groups")):
        return None
    policy = annotations.get(YUNIKORN + "schedulingPolicyParameters", "")
    return GangAnnotations(task_groups, policy, tuple(s.name for s in pod.spec.image_pull_secrets))


def _labels(meta: k8s.Metadata) -> dict[str, str]:
    return dict(islice(meta.labels.items(), MAX_ENTRIES))


def _daemon_node(spec: k8s.PodSpec) -> str | None:
    required = spec.affinity.node_affinity.required_during_scheduling_ignored_during_execution
    for term in required.node_selector_terms:
        for field in term.match_fields:
            if (field.key, field.operator) == ("metadata.name", "In") and field.values:
                return field.values[0]
    return None


def _disruption(pod: k8s.Pod) -> StopCause:
    target = pod.condition("DisruptionTarget")
    if target.status != "True":
        return "deleted"
    return "preempted" if target.reason == "PreemptionByScheduler" else "evicted"


def _result(pod: k8s.Pod, interrupted: bool) -> JobResult:
    status = pod.status
    if status.phase == "Succeeded" and not interrupted:
        return "succeeded"
    if _disruption(pod) == "preempted":
        return "preempted"
    if status.reason == "DeadlineExceeded":
        return "timeout"
    if status.reason == "NodeLost" or pod.condition("DisruptionTarget").reason == "DeletionByPodGC":
        return "node_lost"
    return "failed" if status.phase == "Failed" and not interrupted else "cancelled"


def _quota(text: str) -> str | None:
    try:
        amounts = resources_of(msgspec.json.decode(text, type=k8s.ResourceList))
    except (msgspec.DecodeError, InputError):
        return None
    values = {kind: {"value": amounts[kind]} for kind in sorted(amounts)}
    return json.dumps({"resources": values}) if values else None


def _labelled(meta: k8s.Metadata, name: str) -> str | None:
    return meta.labels.get(YUNIKORN + name) or meta.annotations.get(YUNIKORN + name)


def _boolean(text: str | None) -> bool | None:
    return _BOOLEANS.get(text.lower()) if text else None


def _text(text: str | None, limit: int = MAX_NAME_LENGTH) -> str | None:
    """Annotations may hold anything, and no pod may hide from the log by what it is called."""
    return text.replace("\0", "\N{REPLACEMENT CHARACTER}")[:limit] if text else None
