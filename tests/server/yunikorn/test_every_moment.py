"""The chronicle is folded apart from the state, so the two must agree after every event."""

import pytest

from hoofprint.engine.engine import Engine
from hoofprint.engine.replay import replay
from hoofprint.eventstore import memory_store
from hoofprint.server import dashboard_history as chronicle
from hoofprint.server.metrics import exposition
from hoofprint.server.yunikorn import events, nodes, partitions, queues
from hoofprint.server.yunikorn.applications import application_document
from tests import scenarios


@pytest.mark.parametrize("path", scenarios.FILES[::16], ids=scenarios.name_of)
def test_every_moment_can_be_shown(path):
    store = memory_store()
    Engine(store, "test").apply(scenarios.load(path)[0])
    chronicler = chronicle.DashboardHistoryCache(store)
    for event, state in replay(store.events()):
        past = chronicler.at(event.seq)
        assert past.partitions.keys() == state.partitions.keys()
        clusters = state.partitions.values()
        assert past.each_minute(event.at)[-1][1:] == (
            sum(app.state == "Running" for c in clusters for app in c.apps.values()),
            sum(c.partition.allocations for c in clusters),
        )
        for name, cluster in state.partitions.items():
            check_partition(name, cluster, past.partitions[name], event.at)
        assert partitions.health_document(state, settled=event.last)["Healthy"]
    assert exposition(state, past)
    assert len(events.batch_document(store, 0, state.seq, state.seq)["EventRecords"]) == state.seq


def check_partition(name, cluster, annals, now):
    assert set(annals.lives) == set(cluster.apps)
    assert set(annals.foreign_since) == set(cluster.partition.foreign)
    assert {*annals.placeholders, *annals.swapped_in} <= set(cluster.asks)
    assert {*annals.types, *annals.entered} <= set(cluster.queues)
    for path, queue in cluster.queues.items():
        assert {*queue.allocated, *queue.pending} <= annals.types.get(path, set())
    for app in cluster.apps.values():
        document = application_document(app, name, cluster, annals, now)
        assert document["stateLog"][-1]["applicationState"] == app.state
    root = queues.queue_document("root", name, cluster, subtree=True)
    counted = root.get("runningApps", 0) + len(root.get("allocatingAcceptedApps", ()))
    assert counted == cluster.queues["root"].slots
    assert len(nodes.node_documents(cluster.nodes, cluster, annals)) == len(cluster.nodes)
    for user in cluster.trackers.users:
        assert queues.user_document(user, cluster)["queues"]["queuePath"] == "root"
    for group in cluster.trackers.groups:
        assert queues.group_document(group, cluster)["queues"]["queuePath"] == "root"


def test_checkpoints_change_only_how_much_is_read(site, monkeypatch):
    expected = [chronicle.DashboardHistoryCache(site.store).at(seq) for seq in range(44)]
    monkeypatch.setattr(chronicle, "_FIRST_SPACING", 2)
    monkeypatch.setattr(chronicle, "_MOST_CHECKPOINTS", 8)
    chronicler, spans, read = chronicle.DashboardHistoryCache(site.store), [], site.store.events

    def counting(after, upto, **filters):
        spans.append(upto - after)
        return read(after, upto, **filters)

    monkeypatch.setattr(site.store, "events", counting)
    assert chronicler.at(43) == chronicler.at(43) == expected[43]
    assert sum(spans) == 43
    assert [chronicler.at(seq) for seq in reversed(range(44))] == expected[::-1]
    assert max(spans) <= 8
