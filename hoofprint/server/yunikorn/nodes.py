"""Nodes, one by one and by how full they are."""

from collections import defaultdict
from collections.abc import Iterable

from hoofprint.projections.state import Cluster
from hoofprint.server.dashboard_history import PartitionHistory
from hoofprint.server.metrics import tenth
from hoofprint.server.yunikorn.applications import allocation_document
from hoofprint.server.yunikorn.spelling import (
    CLUSTER_ID,
    Document,
    nanoseconds,
    percentages,
    sparse,
)


def node_documents(
    names: Iterable[str], cluster: Cluster, annals: PartitionHistory
) -> list[Document]:
    foreign = _foreign_by_node(cluster, annals)
    return [
        {
            "nodeID": node.name,
            "schedulable": node.schedulable,
            "isReserved": bool(node.reservations),
            **sparse(
                hostName=node.attributes.get("si/hostname"),
                rackName=node.attributes.get("si/rackname"),
                attributes=node.attributes,
                capacity=node.capacity,
                allocated=node.allocated,
                occupied=node.occupied,
                available=node.available,
                utilized=percentages(node.allocated, node.capacity),
                allocations=[
                    allocation_document(cluster.asks[key], annals) for key in sorted(node.asks)
                ],
                foreignAllocations=foreign.get(node.name),
                reservations=node.reservations,
            ),
        }
        for node in (cluster.nodes[name] for name in sorted(names))
    ]


def _foreign_by_node(cluster: Cluster, annals: PartitionHistory) -> dict[str, list[Document]]:
    documents = defaultdict(list)
    for key, foreign in sorted(cluster.partition.foreign.items()):
        documents[foreign.node].append(
            sparse(
                allocationKey=key,
                allocationTime=nanoseconds(annals.foreign_since[key]),
                resource=foreign.resources,
                priority=str(foreign.priority),
                nodeId=foreign.node,
                preemptable=not foreign.static,
            )
        )
    return documents


def utilization_document(partition: str, cluster: Cluster) -> Document:
    buckets: dict[str, list[list[str]]] = defaultdict(lambda: [[] for _ in range(10)])
    for name, node in sorted(cluster.nodes.items()):
        used = percentages(node.allocated, node.capacity)
        for kind in node.capacity:
            buckets[kind][tenth(used.get(kind, 0), 100)].append(name)
    utilizations = [
        {"type": kind, "utilization": [_bucket(*bucket) for bucket in enumerate(buckets[kind])]}
        for kind in sorted(buckets)
    ]
    return sparse(clusterId=CLUSTER_ID, partition=partition, utilizations=utilizations)


def _bucket(index: int, names: list[str]) -> Document:
    label = f"{10 * index}-{10 * index + 10}%"
    return sparse(bucketName=label, numOfNodes=len(names), nodeNames=names)
