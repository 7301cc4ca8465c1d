"""What `explain` and a pod's condition say of filters, parked asks and decisions taken back."""

import pytest

from hoofprint.engine.replay import state_at
from hoofprint.explain.gist import gist
from tests.explain.explaining import codes, explained, leaf, log_of, queues
from tests.scheduler import amended
from tests.sending import app, ask, at, node

PORT = {"ports": [{"port": 443}]}


@pytest.fixture(scope="module")
def store():
    tainted = node("n2", 8) | {"facts": {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}}
    return log_of(
        at(0, queues(leaf("a"), leaf("b", most=1)), node("n1", 4), tainted),
        at(1, app("job"), app("small", "root.b"), ask("job", "uid", 1, name="shop/db", facts=PORT)),
        at(
            2,
            ask("job", "port", 1, facts=PORT),
            ask("job", "large", 6),
            ask("job", "huge", 20),
            ask("job", "tied", 4, required_node="n1", allow_preempt_other=False, priority=-1),
            ask("small", "capped", 2),
            ask("small", "claim", 2, facts={"parked": "it has a device claim"}),
        ),
    )


def test_a_filter_is_named_with_what_is_behind_it(store):
    assert codes(explained(store, "port")) == ["taint", "host_port"]
    taint, port = explained(store, "port")["reasons"]
    assert "gpu" in taint["message"]
    assert "shop/db" in port["message"]
    assert "it is parked: it has a device claim" in explained(store, "claim")["summary"]


@pytest.mark.parametrize(
    ("key", "code", "words", "node_could_help"),
    [
        ("port", "taint", "port in use leaves it no node: shop/db", True),
        ("large", "taint", "does not tolerate", True),
        ("huge", "cluster_full", "capacity is too small (vcore)", True),
        ("tied", "reserved", "n1", False),
        ("capped", "queue_max", "the max of root.b", False),
        ("claim", "parked", "it has a device claim", False),
    ],
)
def test_the_gist_says_whether_a_new_node_could_help(store, key, code, words, node_could_help):
    found = gist(state_at(store, store.head().seq), "default", key)
    assert (found.code, found.node_could_help) == (code, node_could_help)
    assert words in found.message


def test_an_unbind_and_a_spare_are_told():
    store = log_of(amended.COMMANDS)
    assert codes(explained(store, "b1", "1970-01-01T00:00:02Z"))[0] == "unbound"
    for moment in "1970-01-01T00:00:50Z", None:
        unbound, spared = explained(store, "b1", moment)["setbacks"]
        assert unbound["message"].endswith("refused")
        assert spared["message"].endswith("until 1970-01-01T00:01:02Z: a disruption budget")
