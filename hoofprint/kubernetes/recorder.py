"""Recording a live cluster. It only lists and watches."""

from collections.abc import Callable
from functools import partial

from hoofprint.kubernetes import differences, gaps
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.adapter import Adapter
from hoofprint.kubernetes.mirror import Mirror
from hoofprint.kubernetes.watches import Source, common_sources
from hoofprint.projections.state import State

_GATHER_S = 0.25  # a commit costs as much as ten changes, and each change keeps its own time

# kube-scheduler's reason, and the one under which YuniKorn passes its own events on.
_EVENTS = [
    Source("/api/v1/events", k8s.Event, f"involvedObject.kind=Pod,reason={reason}", optional=True)
    for reason in ("Preempted", "Informational")
]


class Recorder(Adapter):
    def check_log(self, state: State, cluster: str | None) -> None:
        differences.check_recordable(state, cluster)

    async def lead(self, mirror: Mirror, gap_reason: str, on_current: Callable[[], None]) -> None:
        await mirror.list([*_EVENTS, *common_sources(self.namespace)])
        state, inventory = mirror.state, mirror.inventory
        until = max(mirror.contact, state.at)
        origin = partial(differences.compare_origin, mirror.cluster)
        reason = gap_reason if state.seq else "before the recording began"
        steps = gaps.steps_across(state, inventory, until, origin, reason)
        await mirror.follow([*steps, gaps.tick(until)], on_current, _GATHER_S)
