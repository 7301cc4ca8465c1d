"""Usage of a period must not depend on the snapshots after it, except in how much it reads."""

from hoofprint.accounting.usage import usage_answer
from hoofprint.engine.replay import replay
from hoofprint.eventstore.chain import head_of
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from hoofprint.query.scope import find_scope
from tests.accounting.accounted import CLUSTER, ask, release, store_of, submit, tick


def long_log():
    """Of three that run in the first ten seconds, one is preempted much later."""
    yield from (*CLUSTER, submit(0, "job"))
    yield from (ask(0, "job", key, n) for n, key in enumerate(["stays", "ends", "loses"], 1))
    for at in range(10, 200):
        yield tick(at)
        if at == 50:
            yield release(at, "job", "ends")
        if at in (120, 180):  # the second is another use of a key
            key = "loses" if at == 120 else "ends"
            yield {"at": at, "op": "stopping", "key": key, "cause": "preempted"}
        if at == 150:
            yield from (release(at, "job", "loses"), ask(at, "job", "ends", 1))


def test_snapshots_spare_the_reading_and_change_no_figure(monkeypatch):
    store = store_of(*long_log())
    expected = usage_answer(find_scope(store, None, "1970-01-01T00:00:10"), "user")
    assert expected.preempted.total == {"vcore": 3000 * 10}
    for event, state in replay(list(store.events())):
        if not event.seq % 10:
            store.save_snapshot(head_of(store.row(event.seq)), SNAPSHOT_VERSION, dump_state(state))

    read, events = set(), store.events

    def counted(after=0, upto=None, **filters):
        read.update(range(after, store.head().seq if upto is None else upto))
        return events(after, upto, **filters)

    monkeypatch.setattr(store, "events", counted)
    assert usage_answer(find_scope(store, None, "1970-01-01T00:00:10"), "user") == expected
    assert len(read) < store.head().seq / 4
