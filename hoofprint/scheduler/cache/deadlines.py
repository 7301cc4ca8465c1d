"""The deadlines of one partition. They are worked out once a batch, for what it has left."""

from hoofprint.projections.state import Cluster
from hoofprint.projections.workload import Ask
from hoofprint.scheduler.cache.timers import Repeats, Timers
from hoofprint.scheduler.preemption import attempts
from hoofprint.scheduler.preemption.planner import STALE_AFTER
from hoofprint.scheduler.preemption.quota_timers import quota_deadlines
from hoofprint.scheduler.reservations import RESERVATION_DELAY, RESERVATION_TIMEOUT


class Deadlines:
    def __init__(self, now: int) -> None:
        self.last_change = now
        self.app_timers, self.age_timers, self.spare_timers = Timers(), Timers(), Timers()
        self.backoffs, self.attempts = Repeats(), Repeats()
        self.changed_asks: set[str] = set()
        self.changed_apps: set[str] = set()
        self._delays: dict[str, int | None] = {}

    def next_deadline(self, cluster: Cluster, now: int) -> int | None:
        times = []
        for timers in (self.app_timers, self.age_timers, self.spare_timers):
            if timers.times:
                times.append(timers.earliest())
        for repeats in (self.backoffs, self.attempts):
            if repeats.series:
                times += repeats.worthwhile(now, self.last_change)
        if cluster.partition.quota_timers:
            times += quota_deadlines(cluster).values()
        return min(times) if times else None

    def preemption_delay(self, cluster: Cluster, leaf: str) -> int | None:
        if leaf not in self._delays:
            self._delays[leaf] = attempts.preemption_delay(cluster, leaf)
        return self._delays[leaf]

    def forget_queue(self, leaf: str) -> None:
        self._delays.pop(leaf, None)

    def update(self, cluster: Cluster, now: int) -> None:
        apps, asks = cluster.workload.apps, cluster.workload.asks
        for key in self.changed_asks:
            ask = asks.get(key)
            self.attempts.set(key, ask.attempts if ask else None)
            self.spare_timers.set(key, ask.spared.deadline if ask and ask.spared else None)
            if ask and ask.state == "pending":
                delay = self.preemption_delay(cluster, apps[ask.app].queue)
                self.age_timers.set(key, _next_age_timer(ask, delay, now))
            else:
                self.age_timers.set(key, None)
        self.changed_asks.clear()
        for name in self.changed_apps:
            app, deadline = apps.get(name), None
            self.backoffs.set(name, app.backoff if app else None)
            for timer in (app.state_timer, app.placeholder_timer) if app else ():
                if timer and (deadline is None or timer.deadline < deadline):
                    deadline = timer.deadline
            self.app_timers.set(name, deadline)
        self.changed_apps.clear()


def _next_age_timer(ask: Ask, preemption_delay: int | None, now: int) -> int | None:
    """The next time at which the ask's age gives it, or costs it, a right."""
    if ask.reservation:
        times = [ask.reservation.at + RESERVATION_TIMEOUT, ask.at + STALE_AFTER]
    else:
        times = [ask.at + RESERVATION_DELAY, ask.not_before]
    if preemption_delay is not None and ask.attempts is None:
        times.append(attempts.earliest_attempt(ask, preemption_delay))
    for time in sorted(times):
        if time > now:
            return time
    return None
