"""A queues.yaml as YuniKorn's JSON. The fields have the file's own keys for names."""

from hoofprint.output.answers import Answer

_JSON_NAMES = {
    name.lower(): name
    for name in (
        *("AdminACL", "SubmitACL", "ChildTemplate", "MaxApplications", "MaxResources"),
        *("NodeSortPolicy", "PlacementRules", "QuotaPreemptionEnabled", "ResourceWeights"),
        "UserGroupResolver",
    )
}


def json_name(key: str) -> str:
    return _JSON_NAMES.get(key, key.capitalize())


class _Section(Answer, frozen=True, rename=json_name, omit_defaults=True):
    pass


class FilterConfig(_Section, frozen=True):
    type: str | None = None
    users: list[str] | None = None
    groups: list[str] | None = None


class RuleConfig(_Section, frozen=True):
    name: str | None = None
    value: str | None = None
    create: bool | None = None
    parent: "RuleConfig | None" = None
    filter: FilterConfig | None = None


class LimitConfig(_Section, frozen=True):
    limit: str | None = None
    users: list[str] | None = None
    groups: list[str] | None = None
    maxresources: dict[str, str] | None = None
    maxapplications: int | None = None


class ResourcesConfig(_Section, frozen=True):
    guaranteed: dict[str, str] | None = None
    max: dict[str, str] | None = None


class TemplateConfig(_Section, frozen=True):
    maxapplications: int | None = None
    properties: dict[str, str] | None = None
    resources: ResourcesConfig | None = None


class QueuePreemptionConfig(_Section, frozen=True):
    delay: int | None = None


class QueueConfig(_Section, frozen=True):
    name: str | None = None
    parent: bool | None = None
    queues: "list[QueueConfig] | None" = None
    resources: ResourcesConfig | None = None
    maxapplications: int | None = None
    submitacl: str | None = None
    adminacl: str | None = None
    limits: list[LimitConfig] | None = None
    properties: dict[str, str] | None = None
    preemption: QueuePreemptionConfig | None = None
    childtemplate: TemplateConfig | None = None


class NodeSortConfig(_Section, frozen=True):
    type: str | None = None
    resourceweights: dict[str, int | float] | None = None


class PreemptionConfig(_Section, frozen=True):
    enabled: bool | None = None
    quotapreemptionenabled: bool | None = None


class ResolverConfig(_Section, frozen=True):
    type: str | None = None


class PartitionConfig(_Section, frozen=True):
    name: str
    queues: list[QueueConfig]
    placementrules: list[RuleConfig] | None = None
    limits: list[LimitConfig] | None = None
    nodesortpolicy: NodeSortConfig | None = None
    preemption: PreemptionConfig | None = None
    usergroupresolver: ResolverConfig | None = None


class SchedulerConfig(_Section, frozen=True):
    partitions: list[PartitionConfig]
    checksum: str | None = None
