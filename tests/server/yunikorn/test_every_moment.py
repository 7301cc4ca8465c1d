"""The history is folded apart from the state, so the two must agree after every event."""

import pytest

from hoofprint.engine.engine import Engine
from hoofprint.engine.replay import replay
from hoofprint.eventstore import memory_store
from hoofprint.server import dashboard_cache
from hoofprint.server.metrics import exposition
from hoofprint.server.yunikorn import events, nodes, partitions, queues
from hoofprint.server.yunikorn.applications import application_document
from tests import scenarios


@pytest.mark.parametrize("path", scenarios.FILES[::16], ids=scenarios.name_of)
def test_every_moment_can_be_shown(path):
    store = memory_store()
    Engine(store, "test").apply(scenarios.load(path)[0])
    cache = dashboard_cache.DashboardHistoryCache(store)
    for event, state in replay(store.events()):
        past = cache.at(event.seq)
        assert past.partitions.keys() == state.partitions.keys()
        clusters = state.partitions.values()
        assert past.each_minute(event.at)[-1][1:] == (
            sum(app.state == "Running" for c in clusters for app in c.apps.values()),
            sum(c.partition.allocations for c in clusters),
        )
        for name, cluster in state.partitions.items():
            check_partition(name, cluster, past.partitions[name], event.at)
        assert partitions.health_document(state, event.at, settled=event.last).healthy
    assert exposition(state, past)
    assert len(events.batch_document(store, 0, state.seq, state.seq).event_records) == state.seq


def check_partition(name, cluster, history, now):
    assert set(history.apps) == set(cluster.apps)
    assert set(history.foreign_since) == set(cluster.partition.foreign)
    assert {*history.placeholders, *history.swapped_in} <= set(cluster.asks)
    assert {*history.types, *history.entered} <= set(cluster.queues)
    for path, queue in cluster.queues.items():
        assert {*queue.allocated, *queue.pending} <= history.types.get(path, set())
    for app in cluster.apps.values():
        document = application_document(app, name, cluster, history, now)
        assert document.state_log[-1].application_state == app.state
    root = queues.queue_document("root", name, cluster, subtree=True)
    counted = root.running_apps + len(root.allocating_accepted_apps)
    assert counted == cluster.queues["root"].slots
    assert len(nodes.node_documents(cluster.nodes, cluster, history)) == len(cluster.nodes)
    for user in cluster.trackers.users:
        assert queues.user_document(user, cluster).queues.queue_path == "root"
    for group in cluster.trackers.groups:
        assert queues.group_document(group, cluster).queues.queue_path == "root"


def test_checkpoints_change_only_how_much_is_read(site, monkeypatch):
    expected = [dashboard_cache.DashboardHistoryCache(site.store).at(seq) for seq in range(44)]
    monkeypatch.setattr(dashboard_cache, "_FIRST_SPACING", 2)
    monkeypatch.setattr(dashboard_cache, "_MOST_CHECKPOINTS", 8)
    cache, spans, read = dashboard_cache.DashboardHistoryCache(site.store), [], site.store.events

    def counting(after, upto, **filters):
        spans.append(upto - after)
        return read(after, upto, **filters)

    monkeypatch.setattr(site.store, "events", counting)
    assert cache.at(43) == cache.at(43) == expected[43]
    assert sum(spans) == 43
    assert [cache.at(seq) for seq in reversed(range(44))] == expected[::-1]
    assert max(spans) <= 8
