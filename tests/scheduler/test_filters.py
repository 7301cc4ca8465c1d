"""The filters in each pass, and `unbind` and `spare`. tests/kubernetes has each filter's cases."""

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.domain.errors import InputError
from hoofprint.domain.time import SECOND
from hoofprint.explain.filter_results import filter_nodes
from hoofprint.projections.invariants import Inspector, check_event, check_state
from hoofprint.projections.state import INITIAL
from hoofprint.scheduler.filters import first_failure
from hoofprint.scheduler.neighbours import Neighbours
from hoofprint.scheduler.scheduler import Scheduler
from tests.scheduler.amended import CONFIG, WEB

APART = {"labels": {"role": "web"}, "anti_affinity": [{"topology": "zone", "selector": WEB}]}
PORT = {"ports": [{"port": 80}]}


class Cluster:
    """Audits every event. Each node has 4 cores, and is in the zone given for it."""

    def __init__(self, **zones):
        self._scheduler, self._inspector, self.now, self.events = (
            Scheduler(INITIAL),
            Inspector(),
            0,
            [],
        )
        self.send("configure", config=CONFIG)
        for app in ("batch", "web"):
            self.send("add_app", app=app, user="ana", queue=f"root.{app}")
        for node, zone in zones.items():
            self.send("add_node", node=node, resources={"vcore": 4}, attributes={"zone": zone})

    @property
    def state(self):
        return self._scheduler.state

    @property
    def view(self):
        return self.state.partitions["default"]

    def __getitem__(self, key):
        return self.view.asks[key]

    def send(self, op, **fields):
        command = parse_command({"op": op, **fields})
        events, (outcome,) = self._scheduler.decide([command], self.now, "test")
        self._audit(events)
        return outcome.rejection

    def ask(self, key, facts, cores=1, app="batch", **fields):
        fields |= {"app": app, "key": key, "resources": {"vcore": cores}, "facts": facts}
        assert self.send("ask", **fields) is None
        return self[key].node

    def wait(self, seconds):
        self.now += round(seconds * SECOND)
        for events in self._scheduler.advance(self.now):
            self._audit(events)

    def _audit(self, events):
        self.events += events
        assert [problem for problem in map(self._inspector.inspect, events) if problem] == []
        assert check_state(self.state) == []


def test_a_release_elsewhere_in_the_domain_wakes_an_ask():
    cluster = Cluster(n1="a", n2="a")
    cluster.send("update_node", node="n1", schedulable=False)
    cluster.send("foreign", key="f", name="ns/f", node="n1", resources={}, facts=APART)
    assert cluster.ask("k", {"labels": {"role": "web"}}) is None
    assert filter_nodes(cluster.view, cluster["k"]).behind == {"others_anti_affinity": ["ns/f"]}
    cluster.send("release", key="f")
    assert cluster["k"].node == "n2"


def test_a_taint_keeps_off_an_ask_without_facts_until_it_is_lifted():
    cluster = Cluster(n1="a")
    cluster.send("update_node", node="n1", facts={"taints": [{"key": "gpu", "value": "yes"}]})
    assert cluster.ask("k", None) is None
    assert filter_nodes(cluster.view, cluster["k"]).behind == {"taint": ["gpu=yes:NoSchedule"]}
    cluster.send("update_node", node="n1", facts={})
    assert cluster["k"].node == "n1"


def test_a_parked_ask_raises_no_priority():
    cluster = Cluster()
    cluster.send("add_app", app="younger", user="ana", queue="root.batch")
    cluster.ask("older", {}, cores=4)
    cluster.ask("parked", {"parked": "no claim"}, app="younger", priority=9)
    cluster.ask("plain", {}, cores=4, app="younger")
    cluster.send("add_node", node="n1", resources={"vcore": 4})
    assert [cluster[key].node for key in ("older", "parked", "plain")] == ["n1", None, None]


def test_a_reservation_gives_way_when_a_peer_has_taken_its_domain():
    cluster = Cluster(n1="a", n2="a")
    cluster.ask("big1", {}, cores=3)
    cluster.ask("big2", {}, cores=3)
    cluster.ask("k", APART, cores=2)
    cluster.wait(2)
    assert cluster["k"].reservation.node == "n1"
    assert cluster.ask("peer", APART) == "n2"
    cluster.send("release", app="batch", key="big1")
    assert (cluster["k"].node, cluster["k"].reservation) == (None, None)


def test_a_swap_ignores_its_own_placeholder_and_no_other():
    cluster = Cluster(n1="a", n2="b")
    cluster.ask("held", APART | PORT, placeholder=True, task_group="g")
    assert cluster.ask("real", APART | PORT, task_group="g") == "n1"
    assert cluster.ask("other", APART) == "n2"
    assert cluster.ask("third", APART) is None


def test_a_preemption_takes_the_victim_that_is_in_the_way():
    cluster = Cluster(n1="a")
    cluster.ask("holder", PORT, cores=2)
    cluster.ask("younger", {}, cores=2)
    cluster.ask("k", PORT, cores=2, app="web")
    cluster.wait(30)
    assert cluster["k"].victims == ("holder",)
    cluster.send("confirm")
    assert cluster["k"].node == "n1"


def test_nothing_is_preempted_if_the_conflict_would_stay():
    cluster = Cluster(n1="a")
    cluster.ask("filler", {}, cores=4)
    cluster.send("foreign", key="f", node="n1", resources={}, facts=PORT)
    cluster.ask("k", PORT, cores=4, app="web")
    cluster.ask("daemon", PORT, required_node="n1")
    cluster.wait(60)
    assert not cluster["filler"].victim
    assert cluster.view.nodes["n1"].reservations == ()


def test_a_required_node_is_cleared_of_a_conflict_although_it_has_room():
    cluster = Cluster(n1="a")
    cluster.ask("holder", PORT)
    assert cluster.ask("daemon", PORT, required_node="n1") is None
    assert cluster["daemon"].victims == ("holder",)
    cluster.send("confirm")
    assert cluster["daemon"].node == "n1"


def test_an_allocation_can_be_checked_again_without_counting_itself():
    cluster = Cluster(n1="a")
    cluster.ask("k", APART | PORT)

    def failure():
        return first_failure(cluster.view.nodes["n1"], Neighbours(cluster.view, cluster["k"]))

    assert failure() is None
    cluster.send("foreign", key="f", node="n1", resources={}, facts=PORT)
    assert failure().code == "host_port"


def test_the_audit_refuses_an_allocation_that_a_peer_forbids():
    cluster = Cluster(n1="a", n2="a")
    cluster.ask("first", APART)
    cluster.ask("second", APART)
    real = next(event for event in cluster.events if event.type == "ask_allocated")
    forged = real.model_copy(update={"seq": cluster.state.seq + 1, "key": "second", "node": "n2"})
    assert "anti-affinity" in check_event(cluster.state, forged)


def test_an_unbound_ask_keeps_its_age_and_waits_ever_longer():
    cluster = Cluster(n1="a")
    cluster.ask("k", None)
    age = cluster["k"].seq, cluster["k"].at
    for delay in (1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300):
        assert cluster.send("unbind", key="k") is None
        cluster.wait(delay - 0.001)
        assert (cluster["k"].state, cluster.view.nodes["n1"].allocated) == ("pending", {})
        cluster.wait(0.001)
        assert (cluster["k"].node, cluster["k"].seq, cluster["k"].at) == ("n1", *age)


def test_a_spared_victim_stays_for_a_while_and_its_preemptor_takes_another():
    cluster = Cluster(n1="a")
    cluster.ask("older", None, cores=2)
    cluster.ask("younger", None, cores=2)
    cluster.ask("k", None, cores=2, app="web")
    cluster.wait(30)
    assert cluster["k"].victims == ("younger",)
    assert "being stopped" in cluster.send("unbind", key="younger")
    cluster.send("spare", key="younger", duration=10)
    assert cluster["k"].victims == ("older",)
    cluster.send("spare", key="older")
    assert "no victim" in cluster.send("spare", key="older")
    assert not cluster.view.workload.unconfirmed
    cluster.wait(15)
    assert cluster["k"].victims == ("younger",)


def test_facts_cannot_be_added_to_an_ask_that_came_without():
    cluster = Cluster()
    cluster.ask("k", None)
    assert "came without facts" in cluster.send("amend", key="k", facts={})


@pytest.mark.parametrize(
    ("facts", "problem"),
    [
        ({"label": {}}, "unknown field `label`"),
        ({"ports": [{"port": 0}]}, r"ports\[0\].port"),
        ({"labels": {"a": "\0"}}, "NUL"),
        ({"labels": {"a": "x" * 300_000}}, "256 KiB"),
        ({"node_terms": [{"attributes": [{"key": "k", "operator": "Gt"}]}]}, "whole number"),
        ([], "Expected `object`"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_malformed_facts_are_refused(facts, problem):
    with pytest.raises(InputError, match=f"facts: .*{problem}"):
        parse_command({"op": "amend", "key": "k", "facts": facts})
