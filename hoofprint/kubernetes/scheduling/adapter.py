"""Scheduling a live cluster: pause, catch up, resume, and then act on each commit."""

from collections.abc import Callable, Iterator
from functools import partial

from hoofprint.domain import commands as cmd
from hoofprint.domain.errors import InputError
from hoofprint.domain.events import Event
from hoofprint.domain.lifecycle import Mode
from hoofprint.kubernetes import differences, gaps, mapping
from hoofprint.kubernetes import objects as k8s
from hoofprint.kubernetes.adapter import Adapter
from hoofprint.kubernetes.differences import SOURCE, Commands, Step, cluster_of
from hoofprint.kubernetes.inventory import Change, Inventory
from hoofprint.kubernetes.mapping import Options
from hoofprint.kubernetes.mirror import Mirror
from hoofprint.kubernetes.modes import Scheduling
from hoofprint.kubernetes.scheduling.acts import Bind, Provision, next_act, objection
from hoofprint.kubernetes.scheduling.dispatcher import Dispatcher
from hoofprint.kubernetes.watches import Source, common_sources
from hoofprint.projections.state import State

_GATHER_S = 0.02

_STORAGE = [
    Source("/apis/storage.k8s.io/v1/storageclasses", k8s.StorageClass),
    Source("/api/v1/persistentvolumes", k8s.PersistentVolume),
    Source("/api/v1/persistentvolumeclaims", k8s.Claim),
    Source("/apis/storage.k8s.io/v1/csinodes", k8s.CsiNode),
]


class PodScheduler(Adapter):
    def __init__(
        self, kubeconfig: str | None, namespace: str | None, options: Options, settings: Scheduling
    ) -> None:
        super().__init__(kubeconfig, namespace, options)
        self._settings = settings

    def check_log(self, state: State, cluster: str | None) -> None:
        if state.mode == "observe":
            raise InputError("this log records, and never schedules too; name a new one with --db")
        if state.seq and state.origin.source != SOURCE:
            raise InputError(
                "this log is not that of a Kubernetes cluster; name a new one with --db"
            )
        differences.check_cluster(state, cluster)

    async def lead(self, mirror: Mirror, gap_reason: str, on_current: Callable[[], None]) -> None:
        await mirror.list([*_STORAGE, *common_sources(self.namespace)])
        state, inventory = mirror.state, mirror.inventory
        if state.configuration is None:
            _require_valid_config(inventory)
        until = max(mirror.contact, state.at)
        pause = partial(_set_mode, "pause", mirror.cluster)
        reason = gap_reason if state.seq else "before the scheduling began"
        steps = gaps.steps_across(state, inventory, until, pause, reason)
        dispatcher = Dispatcher(mirror, self._settings)

        def start_acting(_changes: list[Change], _events: list[Event]) -> None:
            if mirror.state.mode == "decide":
                mirror.on_commit = dispatcher.review
                dispatcher.review_all()
                on_current()

        def resume() -> None:
            """After what the watches have brought in the meantime."""
            mirror.submit(_resume(mirror.now(), inventory, mirror.cluster))

        mirror.on_commit = start_acting
        notices = dispatcher.notices
        beside = dispatcher.run, notices.keep_conditions, notices.send_events
        await mirror.follow(steps, resume, _GATHER_S, beside)


def _require_valid_config(inventory: Inventory) -> None:
    """There is no earlier one to keep, and the default has no limits."""
    try:
        mapping.queues_yaml(inventory.config_maps.values())
    except InputError as error:
        raise InputError(f"nothing is scheduled until queues.yaml is valid: {error}") from None


def _set_mode(mode: Mode, cluster: str, state: State) -> Commands:
    if not state.seq or state.mode != mode:
        yield cmd.SetMode(mode=mode, source=SOURCE, cluster=cluster)


def _resume(at: int, inventory: Inventory, cluster: str) -> Iterator[Step]:
    """The youngest allocation is the first to yield."""
    unbound = [pod for pod in inventory.pods.values() if not (pod.node or pod.foreign)]
    for pod in sorted(unbound, key=lambda pod: (pod.created, pod.name), reverse=True):
        yield Step(at, partial(_recheck, pod, inventory))
    yield Step(at, partial(_set_mode, "decide", cluster))


def _recheck(pod: mapping.MappedPod, inventory: Inventory, state: State) -> Commands:
    cluster = cluster_of(state)
    if isinstance(next_act(pod, cluster, inventory.storage), Bind | Provision):
        ask = cluster.asks[pod.key]
        if reason := objection(ask, cluster):
            yield differences.take_back(ask, reason, cluster)
