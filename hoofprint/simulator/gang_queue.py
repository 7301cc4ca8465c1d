"""Half-placed gangs can block each other, so they wait in line, and one gathers at a time."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from hoofprint.domain.commands import Command
from hoofprint.domain.settings import lineage
from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import App
from hoofprint.scheduler.limits import headroom_blockers, slot_blockers
from hoofprint.simulator.manager import BYSTANDER, Controller, ResourceManager


class _Place(NamedTuple):
    not_before: int
    gather: Callable[[ResourceManager, App], list[Command]]


class GangQueue(Controller):
    """It looks first in each round, so that it judges only what the cluster already shows."""

    app = BYSTANDER

    def __init__(self) -> None:
        self._places: dict[str, _Place] = {}  # by application, the oldest first
        self._gathering: str | None = None

    def join(
        self,
        manager: ResourceManager,
        name: str,
        not_before: int,
        gather: Callable[[ResourceManager, App], list[Command]],
    ) -> None:
        self._places[name], self.done = _Place(not_before, gather), False
        manager.adopt(self)

    def resume_gathering(self, name: str) -> None:
        self._gathering = name

    def leave(self, manager: ResourceManager, name: str) -> None:
        if self._places.pop(name, None):
            manager.stir(self.app)
        if self._gathering == name:
            self._gathering = None

    def look(self, manager: ResourceManager) -> list[Command]:
        self.done = not self._places
        if self._gathering is not None:
            return []
        apps, held_back = manager.cluster.apps, set()
        for name, (not_before, gather) in self._places.items():
            app = apps[name]
            if not_before > manager.now:
                self.wake = min(not_before, self.wake or not_before)
            elif app.state == "New" and (owner := (app.queue, app.user)) not in held_back:
                if not _is_over_quota(manager.cluster, app):
                    self._gathering, self.wake = name, None
                    return gather(manager, app)
                held_back.add(owner)  # or its smaller gangs could pass it for ever
        return []


def _is_over_quota(cluster: Cluster, app: App) -> bool:
    """Whether a limit holds the gang back, which neither free nodes nor preemption would help."""
    if any(slot_blockers(cluster, replace(app, state="Accepted"))):
        return True
    paths = lineage(app.queue)
    for code, path, _ in headroom_blockers(cluster, app, app.gang_total):
        below = paths[: paths.index(path)]
        may_preempt = any(cluster.queues[queue].settings.guaranteed for queue in below)
        if code != "cluster_full" and not (code == "queue_max" and may_preempt):
            return True
    return False
