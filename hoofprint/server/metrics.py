"""Prometheus metrics. Each scrape reads them from the projections, so none can go stale."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import Metric, generate_latest
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import SECOND
from hoofprint.engine.writer import COMMIT_BUCKETS_S, CommitTimes
from hoofprint.explain.reasons import Situation
from hoofprint.explain.survey import count_waiting
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster, State
from hoofprint.server.dashboard_history import FINAL_STATES, DashboardHistory, PartitionHistory

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

Labels = dict[str, str]
Totals = Mapping[str, int] | None
Series = Iterable[tuple[Labels, float]]

_UNDER_WAY = ("Running", "Resuming", "Failing", "Completing")
_FINAL = {state: state for state in FINAL_STATES}
_RANGES = ("[0,10%]", *(f"({low}%,{low + 10}%]" for low in range(10, 100, 10)))


def exposition(
    state: State,
    history: DashboardHistory | None,
    now: int | None = None,
    commits: CommitTimes | None = None,
) -> bytes:
    """Without a `history`, all that counts from the log's start is left out.

    Prometheus bears a gap in a counter. A value that is too low it would take for a reset, and
    the true one after it for a burst of work. The length of waits needs `now`.
    """
    return generate_latest(_Scrape(state, history, now, commits))


@dataclass(frozen=True)
class _Scrape(Collector):
    state: State
    history: DashboardHistory | None
    now: int | None
    commits: CommitTimes | None

    def collect(self) -> Iterator[Metric]:
        clusters = list(self.state.partitions.values())
        totals = self.history.totals if self.history else None
        yield from _queue_metrics(self.state, self.history)
        yield from _application_metrics(clusters, totals)
        yield from _node_metrics(clusters, totals)
        yield from _log_metrics(self.state, totals)
        yield from _wait_metrics(self.state, self.now)
        if self.commits:
            yield _commit_metric(self.commits)


def _counts(totals: Totals, **keys: str) -> dict[str, int]:
    """For each label, the sum of the totals that it names. Nothing if they are not known."""
    if totals is None:
        return {}
    return {label: sum(totals.get(k, 0) for k in names.split()) for label, names in keys.items()}


def _metric(kind: str, name: str, meaning: str, series: Series) -> Metric:
    # The library adds `_total` to the name of a counter's family.
    family = Metric(name.removesuffix("_total") if kind == "counter" else name, meaning, kind)
    for labels, value in series:
        family.add_sample(name, labels, value)
    return family


def _by(label: str, values: Mapping[str, int], shared: Labels | None = None) -> Series:
    return [({**(shared or {}), label: key.lower()}, value) for key, value in values.items()]


def _partition_label(name: str) -> Labels:
    """YuniKorn has no such label, and its partitions overwrite each other's series."""
    return {} if name == DEFAULT_PARTITION else {"partition": name}


def _queue_metrics(state: State, history: DashboardHistory | None) -> Iterator[Metric]:
    resources: list[tuple[Labels, float]] = []
    applications: list[tuple[Labels, float]] = []
    ended: list[tuple[Labels, float]] = []
    for name, cluster in sorted(state.partitions.items()):
        past = history.partitions[name] if history else PartitionHistory()
        partition = _partition_label(name)
        leaves = set(past.ended)  # with those that are gone
        for path, queue in sorted(cluster.queues.items()):
            labels = {**partition, "queue": path}
            resources += _queue_resources(queue, past, labels)
            if queue.settings.leaf or queue.apps:
                leaves.add(path)
                now = Counter[str](cluster.apps[app].state for app in queue.apps)
                live = {step: now[step] for step in ("New", "Accepted", *_UNDER_WAY)}
                final = _counts(past.entered.get(path, {}) if history else None, **_FINAL)
                applications += _by("state", live | final, labels)
        for path in sorted(leaves):
            final = _counts(past.ended.get(path, {}) if history else None, **_FINAL)
            ended += _by("state", final, {**partition, "queue": path})
    yield _metric("gauge", "yunikorn_queue_resource", "A queue's amounts and bounds.", resources)
    yield _metric("gauge", "yunikorn_queue_app", "A queue's applications by state.", applications)
    yield _metric("counter", "yunikorn_queue_app_total", "Applications ended in a queue.", ended)


def _queue_resources(queue: Queue, past: PartitionHistory, labels: Labels) -> Series:
    bounds = {"guaranteed": queue.settings.guaranteed or {}, "max": queue.max or {}}
    zeros = dict.fromkeys(past.types.get(queue.path, frozenset()).union(*bounds.values()), 0)
    amounts = {
        **bounds,
        "allocated": zeros | queue.allocated,
        "pending": zeros | queue.pending,
        "preempting": zeros | queue.preempting,
        "maxRunningApps": {"apps": queue.settings.max_applications},
    }
    for state, amount in amounts.items():
        for kind, quantity in sorted(amount.items()):
            yield {**labels, "state": state, "resource": kind}, quantity


def _application_metrics(clusters: list[Cluster], totals: Totals) -> Iterator[Metric]:
    now = Counter[str](app.state for cluster in clusters for app in cluster.apps.values())
    states = {step: now[step] for step in _UNDER_WAY} | _counts(totals, **_FINAL)
    submissions = _counts(totals, new="app_submitted", accepted="Accepted", rejected="app_rejected")
    containers = _counts(
        totals,
        allocated="ask_allocated swap_completed",
        released="allocation_released",
        rejected="allocation_rejected",
        error="allocation_error",
    )
    yield _metric(
        "gauge",
        "yunikorn_scheduler_application_total",
        "Applications in each state now, and all that ever completed or failed.",
        _by("state", states),
    )
    yield _metric(
        "counter",
        "yunikorn_scheduler_application_submission_total",
        "Applications submitted, accepted and rejected.",
        _by("result", submissions),
    )
    yield _metric(
        "counter",
        "yunikorn_scheduler_container_allocation_attempt_total",
        "Allocations made and released, and asks rejected.",
        _by("state", containers),
    )


def _node_metrics(clusters: list[Cluster], totals: Totals) -> Iterator[Metric]:
    nodes = [node for cluster in clusters for node in cluster.nodes.values()]
    states = {
        "active": len(nodes),
        "draining": sum(not node.schedulable for node in nodes),
        **_counts(totals, decommissioned="node_removed", failed="node_failed"),
    }
    meaning = "Nodes present, the cordoned ones among them, and all ever removed or misdirected."
    yield _metric("gauge", "yunikorn_scheduler_node", meaning, _by("state", states))
    usage: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for node in nodes:
        for kind, size in node.capacity.items():
            usage[kind][tenth(node.allocated.get(kind, 0), size)] += 1
    # Two types can have one spelling here, and a scrape with a repeated name is refused whole.
    for name, counts in {_spelled(kind): usage[kind] for kind in sorted(usage)}.items():
        yield _metric(
            "gauge",
            f"yunikorn_scheduler_{name}_node_usage_total",
            "Nodes by how much of this type is allocated.",
            [({"range": label}, counts[index]) for index, label in enumerate(_RANGES)],
        )


def tenth(part: int, whole: int) -> int:
    """0 for up to and including a tenth of the whole, and 9 for anything over nine tenths."""
    return min(9, max(0, (10 * part - 1) // whole))


def _spelled(kind: str) -> str:
    return re.sub(r"^(?=[0-9])|[^a-zA-Z0-9_:]", "_", kind)


def _log_metrics(state: State, totals: Totals) -> Iterator[Metric]:
    counts = {"log_events": state.seq}
    counts |= _counts(totals, rejected_commands="command_rejected", preemptions="victim_marked")
    meanings = {
        "log_events": "Events in the log.",
        "rejected_commands": "Commands that were rejected.",
        "preemptions": "Allocations marked as victims.",
    }
    for name, count in counts.items():
        yield _metric("counter", f"hoofprint_{name}_total", meanings[name], [({}, count)])
    yield _metric(
        "gauge",
        "hoofprint_metrics_complete",
        "0 while the log is still being read, and counts from its start are left out.",
        [({}, totals is not None)],
    )
    yield _metric(
        "gauge",
        "hoofprint_log_last_event_timestamp_seconds",
        "The time of the last event.",
        [({}, state.at / SECOND)],
    )


def _wait_metrics(state: State, now: int | None) -> Iterator[Metric]:
    asks: list[tuple[Labels, float]] = []
    oldest: list[tuple[Labels, float]] = []
    never: list[tuple[Labels, float]] = []
    time = max(state.at, now or 0)
    for name in sorted(state.partitions):
        for (queue, code), waiting in sorted(
            count_waiting(Situation.of(state, name, time)).items()
        ):
            labels = {**_partition_label(name), "queue": queue, "reason": code}
            asks.append((labels, waiting.asks))
            oldest.append((labels, (time - waiting.since) / SECOND))
            never.append((labels, waiting.never))
    yield _metric("gauge", "hoofprint_waiting_asks", "Asks that wait, by their first reason.", asks)
    meaning = "Those of them that can never run as things are configured."
    yield _metric("gauge", "hoofprint_never_runnable_asks", meaning, never)
    if now is not None:
        meaning = "How long the oldest of them has waited."
        yield _metric("gauge", "hoofprint_oldest_wait_seconds", meaning, oldest)


def _commit_metric(commits: CommitTimes) -> Metric:
    return HistogramMetricFamily(
        "hoofprint_commit_latency_seconds",
        "From the receipt of commands to their commit, on this server since it started.",
        buckets=list(zip(map(floatToGoString, COMMIT_BUCKETS_S), commits.within, strict=True)),
        sum_value=commits.total_s,
    )
