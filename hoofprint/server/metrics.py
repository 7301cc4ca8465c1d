"""Prometheus metrics. Each scrape reads them from the projections, so none can go stale."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from prometheus_client import Metric, generate_latest
from prometheus_client.registry import Collector

from hoofprint.domain.settings import DEFAULT_PARTITION
from hoofprint.domain.time import SECOND
from hoofprint.projections.queues import Queue
from hoofprint.projections.state import Cluster, State
from hoofprint.server.dashboard_history import DashboardHistory, PartitionHistory

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

Labels = dict[str, str]
Series = Iterable[tuple[Labels, float]]

_UNDER_WAY = ("Running", "Resuming", "Failing", "Completing")
_FINAL = ("Completed", "Failed")
_RANGES = ("[0,10%]", *(f"({low}%,{low + 10}%]" for low in range(10, 100, 10)))


def exposition(state: State, chronicle: DashboardHistory) -> bytes:
    return generate_latest(_Scrape(state, chronicle))


@dataclass(frozen=True)
class _Scrape(Collector):
    state: State
    chronicle: DashboardHistory

    def collect(self) -> Iterator[Metric]:
        clusters, totals = list(self.state.partitions.values()), Counter(self.chronicle.totals)
        yield from _queue_metrics(self.state, self.chronicle)
        yield from _application_metrics(clusters, totals)
        yield from _node_metrics(clusters, totals)
        yield from _log_metrics(self.state, totals)


def _metric(kind: str, name: str, meaning: str, series: Series) -> Metric:
    # The library adds `_total` to the name of a counter's family.
    family = Metric(name.removesuffix("_total") if kind == "counter" else name, meaning, kind)
    for labels, value in series:
        family.add_sample(name, labels, value)
    return family


def _by(label: str, values: Mapping[str, int], shared: Labels | None = None) -> Series:
    return [({**(shared or {}), label: key.lower()}, value) for key, value in values.items()]


def _queue_metrics(state: State, chronicle: DashboardHistory) -> Iterator[Metric]:
    resources: list[tuple[Labels, float]] = []
    applications: list[tuple[Labels, float]] = []
    ended: list[tuple[Labels, float]] = []
    for name, cluster in sorted(state.partitions.items()):
        annals = chronicle.partitions[name]
        # YuniKorn has no such label, and its partitions overwrite each other's series.
        partition = {} if name == DEFAULT_PARTITION else {"partition": name}
        for path, queue in sorted(cluster.queues.items()):
            labels = {**partition, "queue": path}
            resources += _queue_resources(queue, annals, labels)
            if queue.settings.leaf or queue.apps:
                now = Counter[str](cluster.apps[app].state for app in queue.apps)
                live = {step: now[step] for step in ("New", "Accepted", *_UNDER_WAY)}
                final = {step: annals.entered.get(path, {}).get(step, 0) for step in _FINAL}
                applications += _by("state", live | final, labels)
                ended += _by("state", final, labels)
    yield _metric("gauge", "yunikorn_queue_resource", "A queue's amounts and bounds.", resources)
    yield _metric("gauge", "yunikorn_queue_app", "A queue's applications by state.", applications)
    yield _metric("counter", "yunikorn_queue_app_total", "Applications ended in a queue.", ended)


def _queue_resources(queue: Queue, annals: PartitionHistory, labels: Labels) -> Series:
    bounds = {"guaranteed": queue.settings.guaranteed or {}, "max": queue.max or {}}
    zeros = dict.fromkeys(annals.types.get(queue.path, frozenset()).union(*bounds.values()), 0)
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


def _application_metrics(clusters: list[Cluster], totals: Counter[str]) -> Iterator[Metric]:
    now = Counter[str](app.state for cluster in clusters for app in cluster.apps.values())
    states = {step: now[step] for step in _UNDER_WAY} | {step: totals[step] for step in _FINAL}
    submissions = {
        "new": totals["app_submitted"],
        "accepted": totals["Accepted"],
        "rejected": totals["app_rejected"],
    }
    containers = {
        "allocated": totals["ask_allocated"] + totals["swap_completed"],
        "released": totals["allocation_released"],
    }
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
        "Allocations made and released.",
        _by("state", containers),
    )


def _node_metrics(clusters: list[Cluster], totals: Counter[str]) -> Iterator[Metric]:
    nodes = [node for cluster in clusters for node in cluster.nodes.values()]
    states = {
        "active": len(nodes),
        "draining": sum(not node.schedulable for node in nodes),
        "decommissioned": totals["node_removed"],
    }
    meaning = "Nodes present, the cordoned ones among them, and all that were ever removed."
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


def _log_metrics(state: State, totals: Counter[str]) -> Iterator[Metric]:
    for name, meaning, count in (
        ("log_events", "Events in the log.", state.seq),
        ("rejected_commands", "Commands that were rejected.", totals["command_rejected"]),
        ("preemptions", "Allocations marked as victims.", totals["victim_marked"]),
    ):
        yield _metric("counter", f"hoofprint_{name}_total", meaning, [({}, count)])
    yield _metric(
        "gauge",
        "hoofprint_log_last_event_timestamp_seconds",
        "The time of the last event.",
        [({}, state.at / SECOND)],
    )
