"""Several servers on one log, and the short version of benchmarks/failover.py."""

import pytest

from benchmarks import failover
from tests.postgres import PASSWORD
from tests.server.servers import Server, ask, cluster, eventually

pytestmark = pytest.mark.slow


def test_a_standby_reads_refuses_and_takes_over(postgres, postgres_url):
    with Server(postgres_url) as leader, Server(postgres_url) as standby:
        first = leader.send(*cluster(), ask("a", id="a"))["outcomes"][-1]
        assert standby.get("/v1/state")["asks"]["a"]["state"] == "allocated"
        assert 'attempt_total{state="allocated"} 1.0' in standby.http.get("/metrics").text
        assert standby.get("/ws/v1/partition/default/nodes", at=1) == []
        refusal = standby.post(ask("b"))
        assert (refusal.status_code, refusal.json()["code"]) == (503, "not_leader")
        assert [s.http.get("/readyz").status_code for s in (leader, standby)] == [200, 503]

        with standby.effects() as effects:
            assert next(effects)["key"] == "a"
            assert leader.stop() == 0
            eventually(lambda: standby.role() == "leader")
            outcomes = standby.send(ask("a", id="a"), ask("b"))["outcomes"]
            assert outcomes[0] == first | {"repeated": True}
            assert next(effects)["key"] == "b"

            postgres.stop()
            try:
                assert list(effects) == []  # it ends, so that its client looks for another server
                eventually(lambda: standby.role() == "unavailable")
                reads = ["/v1/state", "/v1/effects", "/metrics", "/readyz"]
                answers = [standby.post(ask("c")), *map(standby.http.get, reads)]
            finally:
                postgres.start()
        assert [answer.status_code for answer in answers] == [503] * 5
        eventually(lambda: standby.post(ask("c")).status_code == 200)
        assert sorted(standby.get("/v1/state")["asks"]) == ["a", "b", "c"]
        assert PASSWORD not in leader.errors() + standby.errors() + str([a.text for a in answers])


def test_kills_of_a_sqlite_server_lose_and_repeat_nothing(db):
    trial, _ = failover.on_sqlite(db, kills=2)
    assert trial.faults() == []

    trial.acknowledged["vanished"] = {"seq": 1, "accepted": True}
    del trial.heard[1]
    assert trial.faults() == ["1 lost", "1 streams that differ from the log"]


def test_faults_on_postgresql_lose_and_repeat_nothing(postgres):
    trial, _ = failover.on_postgresql(postgres, kills=1)
    assert trial.faults() == []
