"""A scheduler that remembers nothing: it sorts and tries everything at every step.

It shares the rules with the real one, but nothing of the scheduler's cache.
"""

from hoofprint.scheduler import reservations
from hoofprint.scheduler.amendments import end_spare
from hoofprint.scheduler.filters import could_hold, has_room_for, is_open
from hoofprint.scheduler.intake import take
from hoofprint.scheduler.limits import slot_blocker
from hoofprint.scheduler.normal_pass import end_lapsed_backoff, visit_app
from hoofprint.scheduler.ordering import (
    NodeScorer,
    app_rank,
    ask_rank,
    queue_priority,
    queue_rank,
    share_divisors,
    spare_rank,
)
from hoofprint.scheduler.preemption.attempts import end_lapsed_attempts
from hoofprint.scheduler.preemption.guarantee import FULL_SEARCH
from hoofprint.scheduler.preemption.planner import STALE_AFTER
from hoofprint.scheduler.preemption.quota import fire_quota_timers
from hoofprint.scheduler.preemption.quota_timers import quota_deadlines
from hoofprint.scheduler.queues import remove_empty_queues
from hoofprint.scheduler.swaps import try_swap
from hoofprint.scheduler.timers import fire_app_timers
from hoofprint.scheduler.transaction import Batch


class NaiveScheduler:
    def __init__(self, state):
        self.state = state
        self._now = state.at

    def advance(self, to):
        while (now := self._next_wake_up()) is not None and now <= to:
            if events := self._finish(Batch(self.state, now, actor=None)):
                yield events

    def decide(self, commands, now, actor):
        batch = Batch(self.state, now, actor=actor)
        outcomes = [take(batch, command) for command in commands]
        return self._finish(batch), outcomes

    def _finish(self, batch):
        for txn in batch.transactions.values():
            settle(txn)
        self._now = batch.now
        if batch.events:
            self.state = batch.state()
        return batch.close()

    def _next_wake_up(self):
        """Every time that any rule mentions, whether or not it can matter."""
        if self.state.mode == "pause":
            return None
        clusters = self.state.partitions.values()
        if any(time <= self._now for cluster in clusters for time in timers(cluster)):
            return self._now  # it ran out during a pause
        once = [time for cluster in clusters for time in deadlines(cluster)]
        times = [time for time in once if time > self._now]
        # Days of repeats would take too long, so each stops after failing thrice with no news.
        news = max([self.state.at, *(time for time in once if time <= self._now)])
        for cluster in clusters:
            series = [ask.attempts for ask in cluster.asks.values()]
            series += [app.backoff for app in cluster.apps.values()]
            for each in filter(None, series):
                if (time := each.next_after(self._now)) <= news + 3 * each.period:
                    times.append(time)
        return min(times, default=None)


def timers(cluster):
    for app in cluster.apps.values():
        yield from (timer.deadline for timer in (app.state_timer, app.placeholder_timer) if timer)
    yield from (ask.spared.deadline for ask in cluster.asks.values() if ask.spared)


def deadlines(cluster):
    yield from quota_deadlines(cluster).values()
    yield from timers(cluster)
    for app in cluster.apps.values():
        for ask in (cluster.asks[key] for key in app.asks if cluster.asks[key].state == "pending"):
            yield ask.not_before
            yield ask.at + reservations.RESERVATION_DELAY
            yield ask.at + cluster.queues[app.queue].settings.policy.preemption_delay
            yield ask.at + STALE_AFTER
            yield ask.next_attempt
            if ask.reservation:
                yield ask.reservation.at + reservations.RESERVATION_TIMEOUT


def settle(txn):
    if txn.batch.actor is None:
        for app in by_age(txn.cluster.apps.values()):
            fire_app_timers(txn, app.name)
        for ask in by_age(txn.cluster.asks.values()):
            if ask.spared and ask.spared.deadline <= txn.now:
                end_spare(txn, ask)
    decides = txn.batch.origin.mode == "decide"
    if decides:
        fire_quota_timers(txn)
    while decides and txn.cluster.nodes:
        seq = txn.batch.seq
        decided = retry_reservations(txn) or swap_placeholders(txn) or normal_pass(txn)
        if not decided and txn.batch.seq == seq:
            break
    for ask in by_age(txn.cluster.asks.values()):
        end_lapsed_attempts(txn, ask)
    for app in by_age(txn.cluster.apps.values()):
        end_lapsed_backoff(txn, app)
    txn.vacated.update(txn.cluster.queues)
    remove_empty_queues(txn)


def retry_reservations(txn):
    for queue in queues_in_order(txn):
        for app in by_age(txn.cluster.apps[name] for name in queue.apps):
            if not slot_blocker(txn.cluster, app) and retry_app(txn, app):
                return True
    return False


def retry_app(txn, app):
    def reserved():
        asks = (ask for ask in pending_asks(txn, app) if ask.reservation)
        return sorted(asks, key=lambda ask: ask.reservation.seq)

    for ask in reserved():
        reservations.time_out(txn, ask)
        ask = txn.cluster.asks[ask.key]
        if ask.reservation and reservations.retry_own_node(txn, ask) is None:
            return True
    return any(
        reservations.retry_other_nodes(txn, ask, Nodes(txn)) is None
        for ask in reserved()
        if ask.required_node is None
    )


def swap_placeholders(txn):
    def placeholders_of(real):
        asks = by_age(txn.cluster.asks[key] for key in txn.cluster.apps[real.app].asks)
        held = (ask for ask in asks if ask.placeholder and ask.state == "allocated")
        return [ask.key for ask in held if ask.task_group == real.task_group]

    for app in apps_in_order(txn):
        asks = pending_asks(txn, app)
        real = [ask.key for ask in asks if ask.task_group and not ask.placeholder]
        if try_swap(txn, real, placeholders_of, Nodes(txn)):
            return True
    return False


def normal_pass(txn):
    for app in apps_in_order(txn):
        keys = [ask.key for ask in pending_asks(txn, app)]
        if visit_app(txn, txn.cluster.apps[app.name], keys, Nodes(txn)) is None:
            return True
    return False


class Nodes:
    victims = FULL_SEARCH

    def __init__(self, txn):
        self._draft = txn

    def __iter__(self):
        cluster = self._draft.cluster
        score = NodeScorer(cluster.partition.settings).score
        nodes = filter(is_open, cluster.nodes.values())
        return iter(sorted(nodes, key=lambda node: (score(node), node.name)))

    def first_fit(self, ask, suits_peers):
        return next(filter(suits_peers, (node for node in self if has_room_for(node, ask))), None)

    def least_spare(self, ask, suits_peers):
        candidates = filter(suits_peers, (node for node in self if could_hold(node, ask)))
        return min(candidates, key=lambda node: spare_rank(node, ask), default=None)


def queues_in_order(txn, path="root"):
    """Depth first, those with something pending. A queue's own applications come first."""
    queue = txn.cluster.queues[path]

    def rank(child):
        divisors = share_divisors(txn.cluster.queues, child.path)
        by_priority = queue.settings.policy.sort_by_priority
        return queue_rank(child, priority_of_queue(txn, child), divisors, by_priority)

    yield queue
    for child in sorted(waiting_children(txn, queue), key=rank):
        yield from queues_in_order(txn, child.path)


def apps_in_order(txn):
    for queue in queues_in_order(txn):
        yield from sorted(
            waiting_apps(txn, queue),
            key=lambda app: app_rank(app, priority_of_app(txn, app), queue),
        )


def priority_of_queue(txn, queue):
    inside = [priority_of_app(txn, app) for app in waiting_apps(txn, queue)]
    inside += [priority_of_queue(txn, child) for child in waiting_children(txn, queue)]
    return queue_priority(queue.settings.policy, max(inside))


def priority_of_app(txn, app):
    return max(ask.priority for ask in pending_asks(txn, app))


def waiting_children(txn, queue):
    children = (child for path in queue.children if (child := txn.cluster.queues[path]).pending)
    return [c for c in children if waiting_apps(txn, c) or waiting_children(txn, c)]


def waiting_apps(txn, queue):
    apps = (app for name in queue.apps if (app := txn.cluster.apps[name]).pending)
    return [app for app in apps if pending_asks(txn, app)]


def pending_asks(txn, app):
    asks = (txn.cluster.asks[key] for key in app.asks)
    return sorted((ask for ask in asks if ask.is_tried(txn.now)), key=ask_rank)


def by_age(records):
    return sorted(records, key=lambda record: record.seq)
