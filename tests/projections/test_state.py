"""What the state machine's recount cannot tell: figures about the past, and bad snapshots."""

import zlib

import pytest

from hoofprint.domain.commands import parse_command
from hoofprint.projections.snapshot import dump_state, load_state
from hoofprint.projections.state import INITIAL, REDUCERS, fold
from hoofprint.scheduler.scheduler import Scheduler
from tests.scheduler.driving import run, seeded_history
from tests.sending import app, ask, at, configure, node, release


def events_of(history):
    return run(Scheduler(INITIAL), map(parse_command, history))


def cluster_after(*batches):
    history = [command for time, batch in enumerate(batches) for command in at(time, *batch)]
    return fold(events_of(history)).partitions["default"]


def test_the_peak_is_kept_type_by_type():
    resources = {"vcore": 8, "memory": 8}
    cluster = cluster_after(
        [configure(), node("n1", 8) | {"resources": resources}, app("job")],
        [ask("job", "k1", 2), ask("job", "k2", 3)],
        [release("job"), ask("job", "k3", 1) | {"resources": {"vcore": 1, "memory": 4}}],
        [release("job")],
    )
    assert cluster.apps["job"].peak == {"vcore": 5000, "memory": 4}


def test_releases_and_preemptions_are_counted_for_ever():
    totals = cluster_after(
        [configure(), node("n1", 4), app("job"), ask("job", "k1", 2), ask("job", "k2", 2)],
        [node("n2", 2), ask("job", "pinned", 2, required_node="n1"), ask("job", "waiting", 9)],
        [{"op": "remove_app", "app": "job"}],
    ).partition
    assert (totals.allocations, totals.releases, totals.preemptions) == (0, 2, 1)


@pytest.mark.parametrize("name", REDUCERS)
def test_a_projection_rebuilds_alone_from_the_start(name):
    events = events_of(seeded_history(3))
    partitions = fold(events).partitions
    assert REDUCERS[name].rebuild(events) == {p: getattr(c, name) for p, c in partitions.items()}


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-9],
        lambda data: zlib.compress(b"[]"),
        lambda data: zlib.compress(zlib.decompress(data)[:-1]),
        lambda data: zlib.compress(zlib.decompress(data).replace(b'"schedulable"', b'"other"')),
    ],
)
def test_a_damaged_snapshot_is_no_state(damage):
    state = fold(events_of(at(0, configure(), node("n1", 4))))
    assert load_state(dump_state(state)) == state
    assert load_state(damage(dump_state(state))) is None
