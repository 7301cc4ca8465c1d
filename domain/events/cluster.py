"""What becomes of partitions, queues and nodes."""

from typing import Literal

from hoofprint.domain.events.base import PartitionEvent, QueueEvent
from hoofprint.domain.resources import Resources
from hoofprint.domain.settings import QueueSettings


class PartitionRemoved(PartitionEvent, frozen=True, kw_only=True):
    type: Literal["partition_removed"] = "partition_removed"


class QueueCreated(QueueEvent, frozen=True, kw_only=True):
    """A dynamic queue. Configured ones come with `configured`."""

    type: Literal["queue_created"] = "queue_created"
    settings: QueueSettings


class QueueQuotaTagged(QueueEvent, frozen=True, kw_only=True):
    """An application's tags changed its dynamic queue."""

    type: Literal["queue_quota_tagged"] = "queue_quota_tagged"
    max: Resources | None
    guaranteed: Resources | None
    max_applications: int


class QueueDraining(QueueEvent, frozen=True, kw_only=True):
    type: Literal["queue_draining"] = "queue_draining"


class QueueRemoved(QueueEvent, frozen=True, kw_only=True):
    type: Literal["queue_removed"] = "queue_removed"


class NodeRemoved(PartitionEvent, frozen=True, kw_only=True):
    type: Literal["node_removed"] = "node_removed"
    node: str
    resources: Resources


class ForeignReleased(PartitionEvent, frozen=True, kw_only=True):
    type: Literal["foreign_released"] = "foreign_released"
    key: str
    node: str
    resources: Resources
