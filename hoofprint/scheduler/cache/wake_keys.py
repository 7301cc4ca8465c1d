"""What must change before an ask that has failed is worth another try."""

from typing import Literal

from msgspec import Struct

from hoofprint.domain.settings import ROOT
from hoofprint.scheduler.limits import Blocker

Kind = Literal[
    "queue",
    "held_quota",
    "user",
    "group",
    "node",
    "app",
    "any_event",
    "room",
    "large_node",
    "peers",
]


class WakeKey(Struct, frozen=True, gc=False):
    kind: Kind
    name: str | None = None  # of the queue, user, group, node or application


ANY_EVENT = WakeKey("any_event")
ROOM = WakeKey("room")  # on an open node
LARGE_NODE = WakeKey("large_node")  # an open node that could hold the ask if it were empty
PEERS = WakeKey("peers")  # those that close every domain to the ask, or a new node
HEADROOM = WakeKey("queue", ROOT)

_KINDS: dict[str, Kind] = {
    "queue_max_applications": "queue",
    "queue_max": "queue",
    "cluster_full": "queue",
    "user_max_applications": "user",
    "user_limit": "user",
    "group_max_applications": "group",
    "group_limit": "group",
    "reserved": "node",
    "required_node": "node",
    "backoff": "app",
}


def wake_key_of(blocker: Blocker) -> WakeKey:
    if blocker.held:
        return WakeKey("held_quota", blocker.queue)
    kind = _KINDS.get(blocker.code)
    if kind is None:
        return ANY_EVENT
    return WakeKey(kind, blocker.queue if kind == "queue" else blocker.name)
