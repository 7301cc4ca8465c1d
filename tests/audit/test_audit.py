"""True logs pass, and a fault in a reducer is traced to its first event."""

import pytest
from msgspec.structs import replace

from hoofprint.audit import auditing, consistency
from hoofprint.audit.auditing import audit
from hoofprint.domain.commands import parse_command
from hoofprint.engine.engine import Engine
from hoofprint.engine.replay import replay, state_at
from hoofprint.eventstore import memory_store
from hoofprint.eventstore.chain import head_of
from hoofprint.projections import state
from hoofprint.projections.invariants import inspector
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from tests import scenarios
from tests.audit.forging import COMMANDS
from tests.audit.splitting import audit_in_stretches, short_stretches, verdict_of


def logged(commands):
    store = memory_store()
    Engine(store, "test").apply(commands)
    return store


@pytest.mark.parametrize("path", scenarios.FILES, ids=scenarios.name_of)
@pytest.mark.slow
def test_the_log_of_every_scenario_passes(path):
    with logged(scenarios.load(path)[0]) as store:
        found = audit(store, redecide=True)
        batches = sum(event.last for event in store.events())
    assert found.passed, found
    assert found.batches == batches


@pytest.mark.parametrize("path", scenarios.FILES[::8], ids=scenarios.name_of)
def test_each_stretch_of_a_true_log_arrives_at_the_next(path, monkeypatch):
    monkeypatch.setattr(auditing._Run, "_alone", None)  # where a misfit would be made good
    with logged(scenarios.load(path)[0]) as store:
        whole = audit(store, redecide=True)
        ends = [after for event, after in replay(store.events()) if event.last]
        for end in ends[:: max(1, len(ends) // 4)]:
            store.save_snapshot(head_of(store.row(end.seq)), SNAPSHOT_VERSION, dump_state(end))
        split = audit_in_stretches(store, redecide=True)
    assert split.consistent.snapshots and verdict_of(split) == whole


@pytest.fixture(scope="module")
def busy_log():
    with logged(scenarios.load(scenarios.FOLDER / "random/plain-001.yaml")[0]) as store:
        yield store


def plant(monkeypatch, seq, edit):
    """Make the fold of event `seq` go wrong."""

    def evolve(before, event):
        after = state.evolve(before, event)
        if event.seq != seq:
            return after
        return replace(after, partitions={"default": edit(after.partitions["default"])})

    monkeypatch.setattr(inspector, "evolve", evolve)
    monkeypatch.setattr("hoofprint.engine.replay.evolve", evolve)


@pytest.mark.parametrize("spacing", [7, 2000])
def test_a_recount_is_narrowed_down_to_the_event(busy_log, monkeypatch, spacing):
    def miscount(cluster):
        counted = replace(cluster.partition, allocations=cluster.partition.allocations + 1)
        return replace(cluster, partition=counted)

    monkeypatch.setattr(consistency, "_FEWEST_BETWEEN_RECOUNTS", spacing)
    monkeypatch.setattr(consistency, "_EVENTS_PER_RECORD", 0)
    last = busy_log.head().seq
    for seq in (*range(1, last, 11), last):
        plant(monkeypatch, seq, miscount)
        verdict = audit(busy_log).consistent
        assert verdict.seq == seq
        assert "allocations is" in verdict.problem


def test_one_process_recounts_where_the_stretches_of_workers_would(monkeypatch):
    recounted = []
    monkeypatch.setattr(consistency, "check_state", lambda state: recounted.append(state.seq))
    monkeypatch.setattr(consistency, "_FEWEST_BETWEEN_RECOUNTS", 5)
    monkeypatch.setattr(consistency, "_EVENTS_PER_RECORD", 0)
    with logged(map(parse_command, COMMANDS)) as store, short_stretches():
        store.save_snapshot(
            head_of(store.row(18)), SNAPSHOT_VERSION, dump_state(state_at(store, 18))
        )
        for run in (audit, audit_in_stretches):
            recounted.clear()
            assert run(store).passed
            assert sorted(set(recounted)) == [9, 15, 18, 25]  # batches also end at 3 and 19


def test_a_record_that_no_event_names_is_traced_to_its_batch(busy_log, monkeypatch):
    def add_stray_timer(cluster):
        timers = cluster.partition.quota_timers.set("root.gone", None)
        return replace(cluster, partition=replace(cluster.partition, quota_timers=timers))

    ends = [event.seq for event in busy_log.events() if event.last]
    for seq in range(1, ends[-1], 11):
        plant(monkeypatch, seq, add_stray_timer)
        assert audit(busy_log).consistent.seq == next(end for end in ends if end >= seq)
