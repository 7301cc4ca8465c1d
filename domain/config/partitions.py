"""From the document to each partition's settings."""

from dataclasses import replace

from hoofprint.domain.config.document import (
    Document,
    NodeSortSection,
    PartitionSection,
    QueueSection,
)
from hoofprint.domain.config.limits import same_limits
from hoofprint.domain.config.placement import read_rules
from hoofprint.domain.config.problems import Findings, quoted, shown
from hoofprint.domain.config.queues import QueueTree
from hoofprint.domain.config.scalars import read_number
from hoofprint.domain.config.tree import Scalar
from hoofprint.domain.settings import DEFAULT_PARTITION, ROOT, PartitionSettings

MAX_WEIGHT = 1e300  # so that their sum is finite too


def read_partitions(document: Document, findings: Findings) -> dict[str, PartitionSettings]:
    if not document.partitions and not document.unread("partitions"):
        findings.error(document.line_of("partitions"), "the file has no partition")
    partitions, taken = {}, set()
    for section in document.partitions or ():
        name = section.name or DEFAULT_PARTITION
        if name.lower() == DEFAULT_PARTITION:
            name = DEFAULT_PARTITION
        if not section.unread("name"):
            if name.lower() in taken:
                message = f"two partitions are named {quoted(name)}, ignoring case"
                findings.error(section.line_of("name"), message)
            taken.add(name.lower())
        if "queues" not in section.lines:
            findings.error(section.line, f"the partition {quoted(name)} has no 'queues'")
        partitions[name] = _read_partition(section, findings)
    return partitions


def _read_partition(section: PartitionSection, findings: Findings) -> PartitionSettings:
    if section.usergroupresolver and section.usergroupresolver.type:
        message = "usergroupresolver has no effect: an application has the groups it is sent with"
        findings.warn(section.line_of("usergroupresolver"), message)
    preemption = section.preemption
    quota_preemption = bool(preemption and preemption.quotapreemptionenabled)
    queues = QueueTree(_root(section, findings), quota_preemption, findings)
    settings = PartitionSettings(
        queues=queues.settings,
        placement_rules=read_rules(section.placementrules, queues, findings),
        preemption_enabled=preemption is None or preemption.enabled is not False,
        quota_preemption_enabled=quota_preemption,
    )
    if section.nodesortpolicy:
        return _with_node_sort(settings, section.nodesortpolicy, findings)
    return settings


def _root(partition: PartitionSection, findings: Findings) -> QueueSection:
    """The root as written or implied, with the partition's limits."""
    top = partition.queues or []
    if len(top) == 1 and (top[0].name or "").lower() == ROOT:
        root = top[0]
    else:
        root = QueueSection.model_construct(line=partition.line, lines={}, queues=top)
        for queue in top:
            if (queue.name or "").lower() == ROOT:
                message = "this queue becomes root.root, because it has a sibling"
                findings.warn(queue.line_of("name"), message)
    if not root.limits:
        return root.model_copy(update={"limits": partition.limits})
    if partition.limits and not same_limits(partition.limits, root.limits):
        message = "the partition and the root have different limits; keep one of the lists"
        findings.error(partition.line_of("limits"), message)
    return root


def _with_node_sort(
    settings: PartitionSettings, section: NodeSortSection, findings: Findings
) -> PartitionSettings:
    if section.type and section.type not in ("fair", "binpacking"):
        message = f"the node sort type must be fair or binpacking, not {quoted(section.type)}"
        findings.error(section.line_of("type"), message)
    written = sorted((section.resourceweights or {}).items())
    weights = {kind: _read_weight(kind, text, findings) for kind, text in written}
    return replace(
        settings,
        node_sort="binpacking" if section.type == "binpacking" else "fair",
        node_weights={kind: repr(weight).removesuffix(".0") for kind, weight in weights.items()}
        or settings.node_weights,
    )


def _read_weight(kind: str, text: Scalar, findings: Findings) -> float:
    weight = 0 if text.plain and not text else read_number(text)
    if weight is None or not 0 <= weight <= MAX_WEIGHT:
        message = f"the weight of {shown(kind)} must be an unquoted number from 0 to {MAX_WEIGHT}"
        findings.error(text.line, f"{message}, not {quoted(text)}")
        return 0
    return abs(float(weight))  # not -0.0
