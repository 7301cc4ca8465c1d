"""Half-placed gangs can block each other, so they queue, and one gathers at a time."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from hoofprint.domain.commands import Command
from hoofprint.domain.settings import lineage
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App
from hoofprint.scheduler.limits import headroom_blockers, slot_blockers
from hoofprint.simulator.manager import NO_APP, Controller, ResourceManager


class _Entry(NamedTuple):
    not_before: int
    gather: Callable[[ResourceManager, App], list[Command]]


class GangQueue(Controller):
    """It reconciles before the jobs do, so it sees only what the scheduler has decided."""

    app = NO_APP

    def __init__(self) -> None:
        self._waiting: dict[str, _Entry] = {}  # by application, the oldest first
        self._gathering: str | None = None

    def join(
        self,
        manager: ResourceManager,
        name: str,
        not_before: int,
        gather: Callable[[ResourceManager, App], list[Command]],
    ) -> None:
        self._waiting[name], self.done = _Entry(not_before, gather), False
        manager.register(self)

    def resume_gathering(self, name: str) -> None:
        self._gathering = name

    def leave(self, manager: ResourceManager, name: str) -> None:
        if self._waiting.pop(name, None):
            manager.wake(self.app)
        if self._gathering == name:
            self._gathering = None

    def reconcile(self, manager: ResourceManager) -> list[Command]:
        self.done = not self._waiting
        if self._gathering is not None:
            return []
        apps, held_back = manager.cluster.apps, set()
        for name, (not_before, gather) in self._waiting.items():
            app = apps[name]
            if not_before > manager.now:
                self.wake_at = min(not_before, self.wake_at or not_before)
            elif app.state == "New" and (owner := (app.queue, app.user)) not in held_back:
                if not _is_over_quota(manager.cluster, app):
                    self._gathering, self.wake_at = name, None
                    return gather(manager, app)
                held_back.add(owner)  # or its smaller gangs could pass it for ever
        return []


def _is_over_quota(cluster: Cluster, app: App) -> bool:
    """Whether a limit holds the gang back, which neither free nodes nor preemption would help."""
    if any(slot_blockers(cluster, replace(app, state="Accepted"))):
        return True
    paths = lineage(app.queue)
    for code, path, *_ in headroom_blockers(cluster, app, app.gang_total):
        below = paths[: paths.index(path)]
        may_preempt = any(cluster.queues[queue].settings.guaranteed for queue in below)
        if code != "cluster_full" and not (code == "queue_max" and may_preempt):
            return True
    return False
