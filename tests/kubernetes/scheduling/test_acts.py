"""What the adapter makes of a state, without a cluster."""

import json
from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

import hoofprint
from hoofprint.kubernetes import objects
from hoofprint.kubernetes.constraints.volumes import Storage
from hoofprint.kubernetes.mapping import Options, map_pod
from hoofprint.kubernetes.mirror import Mirror
from hoofprint.kubernetes.scheduling.acts import Delete, next_act
from tests.kubernetes import manifests

SIZE = {"vcore": 1, "pods": 1}


def pod(**changes):
    metadata = {
        "uid": "k",
        "labels": {"applicationId": "job"},
        "creationTimestamp": "2026-01-01T00:00:00Z",
    }
    source = json.dumps(manifests.pod("p", metadata=metadata, schedulerName="hoofprint")).encode()
    found = msgspec.json.decode(source, type=objects.Pod)
    return replace(map_pod(found, source, Options(scheduler_name="hoofprint")), **changes)


def state_with(app, *commands):
    with hoofprint.open_log() as log:
        log.apply({"op": "configure", "config": ""})
        log.apply({"op": "add_node", "node": "n1", "resources": {"vcore": 8, "pods": 9}})
        log.apply(
            [
                {"op": "add_app", "app": "job", "user": "ana", "tags": {"namespace": "a"}, **app},
                *commands,
            ]
        )
        return log.state()


@pytest.mark.parametrize(
    ("app", "act"), [({"gang": {"resources": SIZE}}, None), ({}, Delete(False, None))]
)
def test_a_gated_placeholder_stays_for_as_long_as_its_gang_gathers(app, act):
    cluster = state_with(app).partitions["default"]
    assert next_act(pod(placeholder=True, gated=True), cluster, Storage({}, {})) == act


@pytest.mark.parametrize(
    ("changes", "may_wait"),
    [
        ({}, True),
        ({"node": "n1"}, True),
        ({"node": "n1", "resources": {"vcore": 4000, "pods": 1}}, False),
        ({"node": "n1", "key": "created-on-its-node"}, False),
    ],
)
def test_news_of_room_that_is_taken_goes_ahead_of_every_bind(changes, may_wait):
    state = state_with({}, {"op": "ask", "app": "job", "key": "k", "resources": SIZE})
    change = SimpleNamespace(table="pods", value=pod(**changes))
    assert Mirror._takes_no_new_room(SimpleNamespace(state=state), change) == may_wait
