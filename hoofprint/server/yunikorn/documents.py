"""The types of YuniKorn's answers. A field that has its default value is left out of the JSON.

Times are nanoseconds since 1970, unless a field says otherwise.
"""
# ruff: noqa: RUF012 - msgspec copies an empty default for each instance

from typing import Annotated

from msgspec import Meta, field

from hoofprint.output.answers import Answer

Amounts = Annotated[dict[str, int], Meta(description="Millicores for `vcore`, bytes for `memory`.")]
Percentages = Annotated[dict[str, int], Meta(description="Whole percentages, rounded down.")]


class _Document(Answer, frozen=True, rename="camel", omit_defaults=True):
    pass


class _Capitalized(Answer, frozen=True, rename="pascal", omit_defaults=True):
    pass


class BuildInfo(_Document, frozen=True):
    rm_id: str
    build_version: str


class ClusterInfo(_Document, frozen=True):
    cluster_name: str
    partition: str
    start_time: int
    rm_build_information: list[BuildInfo]


class CapacityInfo(_Document, frozen=True):
    capacity: Amounts = {}
    used_capacity: Amounts = {}
    utilization: Percentages = {}


class NodeSortingInfo(_Document, frozen=True):
    type: str
    resource_weights: dict[str, float] = {}


class PartitionInfo(_Document, frozen=True):
    cluster_id: str
    name: str
    state: str
    last_state_transition_time: int
    capacity: CapacityInfo
    node_sorting_policy: NodeSortingInfo
    preemption_enabled: bool
    quota_preemption_enabled: bool
    applications: dict[str, int]
    total_nodes: int  # even 0, or the web UI shows "Undefined"
    total_containers: int = 0


class FilterInfo(_Document, frozen=True):
    type: str
    user_list: list[str] = []
    group_list: list[str] = []
    user_exp: str = ""
    group_exp: str = ""


class RuleInfo(_Document, frozen=True):
    name: str
    parameters: dict[str, str]
    filter: FilterInfo | None = None
    parent_rule: "RuleInfo | None" = None


class HealthCheck(_Capitalized, frozen=True):
    name: str
    succeeded: bool
    description: str
    diagnosis_message: str


class SchedulerHealth(_Capitalized, frozen=True):
    healthy: bool
    health_checks: list[HealthCheck]


class AskInfo(_Document, frozen=True):
    """An ask that waits or, if it has a `nodeId`, an allocation."""

    allocation_key: str
    application_id: str
    priority: str
    request_time: int = 0
    resource: Amounts = {}
    placeholder: bool = False
    task_group_name: str = ""
    originator: bool = False
    required_node_id: str = ""
    triggered_preemption: bool = False
    node_id: str = ""
    allocation_time: int = 0
    allocation_delay: int = 0
    placeholder_used: bool = False
    preempted: bool = False


class StateChange(_Document, frozen=True):
    time: int
    application_state: str


class PlaceholderInfo(_Document, frozen=True):
    task_group_name: str
    count: int
    min_resource: Amounts
    replaced: int = 0
    timedout: int = 0


class ApplicationInfo(_Document, frozen=True):
    application_id: str = field(name="applicationID")
    partition: str
    queue_name: str | None
    submission_time: int
    resource_history: Annotated[dict[str, int], Meta(description="Always empty.")]
    application_state: str
    user: str
    state_log: list[StateChange]
    finished_time: int | None = None
    groups: list[str] = []
    used_resource: Amounts = {}
    max_used_resource: Amounts = {}
    pending_resource: Amounts = {}
    requests: list[AskInfo] = []
    allocations: list[AskInfo] = []
    rejected_message: str = ""
    placeholder_data: list[PlaceholderInfo] = []
    has_reserved: bool = False
    reservations: list[str] = []
    max_request_priority: int = 0
    start_time: Annotated[int, Meta(description="Milliseconds since 1970.")] = 0
    backoff_deadline: Annotated[str, Meta(description="An ISO 8601 time.")] = ""


class ForeignInfo(_Document, frozen=True):
    allocation_key: str
    priority: str
    node_id: str
    allocation_time: int = 0
    resource: Amounts = {}
    preemptable: bool = False


class NodeInfo(_Document, frozen=True):
    node_id: str = field(name="nodeID")
    schedulable: bool
    is_reserved: bool
    host_name: str = ""
    rack_name: str = ""
    attributes: dict[str, str] = {}
    capacity: Amounts = {}
    allocated: Amounts = {}
    occupied: Amounts = {}
    available: Amounts = {}
    utilized: Percentages = {}
    allocations: list[AskInfo] = []
    foreign_allocations: list[ForeignInfo] = []
    reservations: list[str] = []


class UtilizationBucket(_Document, frozen=True):
    bucket_name: str
    num_of_nodes: int = 0
    node_names: list[str] = []


class TypeUtilization(_Document, frozen=True):
    type: str
    utilization: list[UtilizationBucket]


class NodeUtilization(_Document, frozen=True):
    cluster_id: str
    partition: str
    utilizations: list[TypeUtilization] = []


class TemplateInfo(_Document, frozen=True):
    max_applications: int = 0
    max_resource: Amounts = {}
    guaranteed_resource: Amounts = {}
    properties: dict[str, str] = {}


class QueueInfo(_Document, frozen=True):
    queuename: str
    partition: str
    status: str
    is_managed: bool
    is_leaf: bool
    current_priority: int
    sorting_policy: str
    priority_sorting: bool
    is_priority_fence: bool
    preemption_enabled: bool
    is_preemption_fence: bool
    preemption_delay: str
    quota_preemption_delay: str
    parent: str = ""
    guaranteed_resource: Amounts = {}
    max_resource: Amounts = {}
    max_running_apps: int = 0
    priority_offset: int = 0
    properties: dict[str, str] = {}
    template: TemplateInfo | None = None
    allocated_resource: Amounts = {}
    pending_resource: Amounts = {}
    preempting_resource: Amounts = {}
    headroom: Amounts = {}
    abs_used_capacity: Percentages = {}
    running_apps: int = 0
    allocating_accepted_apps: list[str] = []
    child_names: list[str] = []
    children: "list[QueueInfo]" = []


class QueueUsageInfo(_Document, frozen=True):
    queue_path: str
    resource_usage: Amounts = {}
    running_applications: list[str] = []
    max_resources: Amounts = {}
    max_applications: int = 0
    children: "list[QueueUsageInfo]" = []


class UserUsageInfo(_Document, frozen=True):
    user_name: str
    queues: QueueUsageInfo
    groups: Annotated[dict[str, str], Meta(description="Each application's group.")] = {}


class GroupUsageInfo(_Document, frozen=True):
    group_name: str
    queues: QueueUsageInfo
    applications: list[str] = []


class ApplicationSample(_Document, frozen=True):
    timestamp: int
    total_applications: str


class ContainerSample(_Document, frozen=True):
    timestamp: int
    total_containers: str


class RecordQuantity(_Document, frozen=True):
    value: int


class RecordResource(_Document, frozen=True):
    resources: dict[str, RecordQuantity] = {}


class EventRecord(_Document, frozen=True):
    message: str
    resource: RecordResource
    type: int = 0
    object_id: str = field(name="objectID", default="")
    reference_id: str = field(name="referenceID", default="")
    event_change_type: int = 0
    event_change_detail: int = 0
    timestamp_nano: int = 0


class EventBatch(_Capitalized, frozen=True):
    instance_uuid: str = field(name="InstanceUUID")
    lowest_id: int = field(name="LowestID")
    highest_id: int = field(name="HighestID")
    event_records: list[EventRecord] | None


class ConfigVerdict(_Document, frozen=True):
    allowed: bool
    reason: str = ""
