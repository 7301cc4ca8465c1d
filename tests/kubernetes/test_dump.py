import json

import pytest

from hoofprint.domain.errors import InputError
from hoofprint.domain.time import SECOND
from hoofprint.engine.engine import Engine
from hoofprint.eventstore import open_store
from hoofprint.kubernetes.dump import dump_commands
from tests.kubernetes.manifests import T0, node, stamp, stored

N1 = node("n1", creationTimestamp=stamp(0))
FIRST = [N1, stored("done", 10, 15, 40), stored("runs", 20, 40), stored("waits", 50)]


def kube_system(uid):
    return {"kind": "Namespace", "metadata": {"name": "kube-system", "uid": uid}}


def as_dump(items):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})


@pytest.fixture
def engine(tmp_path):
    with open_store(str(tmp_path / "log.db"), write=True) as store:
        yield Engine(store, "test")


def record(engine, items, **options):
    found = dump_commands(as_dump(items), engine.state, **options)
    assert [o.rejection for o in engine.apply(found.commands).outcomes if not o.accepted] == []
    return found


def story(found, key):
    return [
        (c.at // SECOND - T0, c.op, getattr(c, "node", None) or getattr(c, "result", None))
        for c in found.commands
        if getattr(c, "key", None) == f"uid-{key}"
    ]


def test_a_dump_is_one_gap_with_each_pods_own_times(engine):
    found = record(engine, FIRST)
    assert (found.taken, found.skipped) == (3, {})
    assert story(found, "done") == [
        (10, "ask", None),
        (15, "ask", "n1"),
        (40, "release", "succeeded"),
    ]
    assert story(found, "waits") == [(50, "ask", None), (50, "amend", None)]
    at_40 = [c.op for c in found.commands if c.at == (T0 + 40) * SECOND]
    assert at_40 == ["release", "ask"]
    gap = engine.state.origin.last_gap
    assert (gap.start, gap.end) == (T0 * SECOND, (T0 + 50) * SECOND)
    assert not any("hunter2" in repr(event) for event in engine.store.events())


def test_the_same_dump_again_changes_nothing(engine):
    items = [*FIRST, stored("last", 60, 60, 60)]
    record(engine, items)
    again = record(engine, items)
    assert (again.commands, again.taken) == ([], 0)


def test_a_later_dump_extends_the_log(engine):
    record(engine, FIRST)
    later = [N1, FIRST[1], stored("waits", 50, 70, cpu=2), stored("new", 80, 81, 90)]
    found = record(engine, later)
    assert story(found, "runs") == [(50, "release", None)]
    assert story(found, "waits") == [(70, "ask", "n1"), (90, "ask", None)]
    assert (story(found, "done"), found.taken) == ([], 1)
    assert engine.state.partitions["default"].nodes["n1"].allocated == {"pods": 1, "vcore": 2000}
    with pytest.raises(InputError, match="before the log's end"):
        record(engine, FIRST)


def test_an_application_that_has_completed_is_added_again(engine):
    job = {"metadata": {"labels": {"applicationId": "job"}}}
    pods = stored("a", 1, 1, 10, **job), stored("b", 39, 39, 50, **job), stored("c", 80, **job)
    found = record(engine, [N1, *pods])
    assert [c.at // SECOND - T0 for c in found.commands if c.op == "add_app"] == [1, 80]


def test_static_gated_and_homeless_pods(engine):
    static = stored("etcd", 1, 1, metadata={"ownerReferences": [{"kind": "Node", "name": "n1"}]})
    gated = stored("gated", 2, schedulingGates=[{"name": "quota"}])
    found = record(engine, [N1, static, gated, stored("lost", 3, 4, on="n9")])
    assert found.skipped == {"a scheduling gate holds it": 1, "its node is not in the dump": 1}
    cluster = engine.state.partitions["default"]
    assert cluster.partition.foreign["uid-etcd"].static
    assert not cluster.asks


def test_a_node_that_vanished_takes_its_pods_along(engine):
    record(engine, FIRST)
    found = record(engine, [node("n2", creationTimestamp=stamp(99)), *FIRST[1:]])
    assert story(found, "runs") == [(50, "release", "node_lost")]
    assert list(engine.state.partitions["default"].nodes) == ["n2"]


def test_another_clusters_dump_is_refused(engine):
    record(engine, [*FIRST, kube_system("one")])
    with pytest.raises(InputError, match="another cluster"):
        record(engine, [*FIRST, kube_system("two")])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_dump_saved_on_windows(engine, encoding):
    text = as_dump(FIRST).replace(", ", ",\r\n")
    saved = dump_commands(text.encode(encoding), engine.state)
    assert saved == dump_commands(as_dump(FIRST), engine.state)


@pytest.mark.parametrize(
    ("dump", "message"),
    [
        ("apiVersion: v1", "not what `kubectl get"),
        (as_dump(FIRST)[:-9], "truncated"),
        (as_dump(FIRST[1:]), "has no node"),
        (as_dump([N1, stored("p", 1, cpu="lots")]), r"item 2 \(Pod p\): cpu: 'lots'"),
        (as_dump([N1, stored("p", 1, priority="high")]), r"item 2 \(Pod p\).*priority"),
        (as_dump([node("n1")]), "cannot be dated"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_dump_is_refused_with_its_cause(engine, dump, message):
    with pytest.raises(InputError, match=message):
        dump_commands(dump, engine.state)
