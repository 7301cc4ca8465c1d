"""The fields that hoofprint reads of Kubernetes objects.

What is not named here, such as a container's environment and arguments, is never decoded.
"""

from datetime import datetime

from msgspec import Struct

ResourceList = dict[str, str | int | float]


class Part(Struct, frozen=True, gc=False, rename="camel"):
    pass


class Owner(Part, frozen=True):
    kind: str = ""
    name: str = ""
    controller: bool | None = None


class Metadata(Part, frozen=True):
    name: str = ""
    namespace: str = "default"
    uid: str = ""
    resource_version: str = ""
    creation_timestamp: datetime | None = None
    deletion_timestamp: datetime | None = None  # when its grace runs out
    deletion_grace_period_seconds: int | None = None
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    owner_references: tuple[Owner, ...] = ()


class Object(Part, frozen=True):
    metadata: Metadata


class Condition(Part, frozen=True):
    type: str = ""
    status: str = ""
    reason: str = ""
    message: str = ""
    last_transition_time: datetime | None = None
    last_heartbeat_time: datetime | None = None


class Requirements(Part, frozen=True):
    requests: ResourceList = {}


class Container(Part, frozen=True):
    name: str = ""
    resources: Requirements = Requirements()
    restart_policy: str | None = None


class Expression(Part, frozen=True):
    key: str = ""
    operator: str = ""
    values: tuple[str, ...] = ()


class NodeSelectorTerm(Part, frozen=True):
    match_fields: tuple[Expression, ...] = ()


class NodeSelector(Part, frozen=True):
    node_selector_terms: tuple[NodeSelectorTerm, ...] = ()


class NodeAffinity(Part, frozen=True):
    required_during_scheduling_ignored_during_execution: NodeSelector = NodeSelector()


class Affinity(Part, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()


class Named(Part, frozen=True):
    name: str = ""


class PodSpec(Part, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Requirements = Requirements()
    overhead: ResourceList = {}
    node_name: str = ""
    scheduler_name: str = "default-scheduler"
    service_account_name: str = ""
    priority: int = 0
    priority_class_name: str = ""
    preemption_policy: str = ""
    active_deadline_seconds: int | None = None
    scheduling_gates: tuple[Part, ...] = ()
    affinity: Affinity = Affinity()
    image_pull_secrets: tuple[Named, ...] = ()


class Termination(Part, frozen=True):
    finished_at: datetime | None = None


class ContainerState(Part, frozen=True):
    terminated: Termination = Termination()


class ContainerStatus(Part, frozen=True):
    name: str = ""
    resources: Requirements | None = None
    allocated_resources: ResourceList = {}
    state: ContainerState = ContainerState()


class PodStatus(Part, frozen=True):
    phase: str = "Pending"
    reason: str = ""
    start_time: datetime | None = None
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()


class Pod(Object, frozen=True):
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    def condition(self, name: str) -> Condition:
        for condition in self.status.conditions:
            if condition.type == name:
                return condition
        return _NO_CONDITION


class NodeSpec(Part, frozen=True):
    unschedulable: bool = False


class NodeStatus(Part, frozen=True):
    allocatable: ResourceList = {}
    conditions: tuple[Condition, ...] = ()


class Node(Object, frozen=True):
    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()


class Namespace(Object, frozen=True):
    pass


class PriorityClass(Object, frozen=True):
    pass


class Claim(Object, frozen=True):
    pass


class PersistentVolume(Object, frozen=True):
    pass


class StorageClass(Object, frozen=True):
    pass


class CsiNode(Object, frozen=True):
    pass


class ConfigMap(Object, frozen=True):
    data: dict[str, str] = {}
    binary_data: dict[str, str] = {}


class Reference(Part, frozen=True):
    uid: str = ""


class Event(Object, frozen=True):
    involved_object: Reference = Reference()
    related: Reference = Reference()
    message: str = ""


_NO_CONDITION = Condition()
