"""Nodes, one by one and by how full they are."""

from collections import defaultdict
from collections.abc import Iterable

from hoofprint.projections.state import Cluster
from hoofprint.server.dashboard_history import PartitionHistory
from hoofprint.server.metrics import tenth
from hoofprint.server.yunikorn import documents as doc
from hoofprint.server.yunikorn.applications import allocation_document
from hoofprint.server.yunikorn.spelling import (
    CLUSTER_ID,
    nanoseconds,
    percentages,
)


def node_documents(
    names: Iterable[str], cluster: Cluster, history: PartitionHistory
) -> list[doc.NodeInfo]:
    foreign = _foreign_by_node(cluster, history)
    return [
        doc.NodeInfo(
            node_id=node.name,
            schedulable=node.schedulable,
            is_reserved=bool(node.reservations),
            host_name=node.attributes.get("si/hostname", ""),
            rack_name=node.attributes.get("si/rackname", ""),
            attributes=node.attributes,
            capacity=node.capacity,
            allocated=node.allocated,
            occupied=node.occupied,
            available=node.available,
            utilized=percentages(node.allocated, node.capacity),
            allocations=[
                allocation_document(cluster.asks[key], history) for key in sorted(node.asks)
            ],
            foreign_allocations=foreign.get(node.name, []),
            reservations=list(node.reservations),
        )
        for node in (cluster.nodes[name] for name in sorted(names))
    ]


def _foreign_by_node(
    cluster: Cluster, history: PartitionHistory
) -> dict[str, list[doc.ForeignInfo]]:
    documents = defaultdict(list)
    for key, foreign in sorted(cluster.partition.foreign.items()):
        documents[foreign.node].append(
            doc.ForeignInfo(
                allocation_key=key,
                allocation_time=nanoseconds(history.foreign_since[key]),
                resource=foreign.resources,
                priority=str(foreign.priority),
                node_id=foreign.node,
                preemptable=not foreign.static,
            )
        )
    return documents


def utilization_document(partition: str, cluster: Cluster) -> doc.NodeUtilization:
    buckets: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in range(10)])
    for name, node in sorted(cluster.nodes.items()):
        used = percentages(node.allocated, node.capacity)
        for kind in node.capacity:
            buckets[kind][tenth(used.get(kind, 0), 100)].append(name)
    utilizations = [
        doc.TypeUtilization(kind, [_bucket(*bucket) for bucket in enumerate(buckets[kind])])
        for kind in sorted(buckets)
    ]
    return doc.NodeUtilization(CLUSTER_ID, partition, utilizations)


def _bucket(index: int, names: list[str]) -> doc.UtilizationBucket:
    return doc.UtilizationBucket(f"{10 * index}-{10 * index + 10}%", len(names), names)
