import random

import pytest

from hoofprint.debugger import breakpoints, recent_states
from hoofprint.debugger.cursor import Cursor
from hoofprint.engine.replay import replay
from hoofprint.projections.state import INITIAL
from tests.explain.explaining import leaf, log_of, queues
from tests.sending import app, ask, at, node, release


@pytest.fixture(scope="module")
def store():
    """Long enough for a snapshot. Asks wait at seconds 500, 1000 and 1500."""
    batches = [at(0, queues(leaf("a")), node("n1", 1), app("job"), ask("job", "k0", 1))]
    for n in range(1, 2000):
        turn = [ask("job", f"k{n}", 1), release("job", f"k{n - 1}")]
        if n % 500 == 0:
            turn.append(ask("job", "waits", 2))
        elif n % 500 == 1 and n > 1:
            turn.append(release("job", "waits"))
        batches.append(at(n, *turn))
    with log_of(*batches) as store:
        yield store


def test_the_cache_gives_the_state_of_a_plain_replay(store):
    states = [INITIAL, *(state for _, state in replay(store.events()))]
    dice, cache = random.Random(1), recent_states.RecentStates(store)
    seq = 0
    for _ in range(60):
        seq = (seq + dice.choice([-1, 1, -499, -501, 700, -3000, 6000])) % len(states)
        assert cache.state(seq) == states[seq]


def test_stepping_back_folds_each_event_about_once(store, monkeypatch):
    cursor, folded = Cursor(store, None, None), []

    def counting(events, state):
        for event, later in replay(events, state):
            folded.append(event.seq)
            yield event, later

    monkeypatch.setattr(recent_states, "replay", counting)
    for _ in range(1500):
        cursor.step("", -1)
    assert cursor.moment.seq == store.head().seq - 1500
    assert len(folded) <= 2000


def stops(cursor, points, search):
    found = []
    while hits := search(cursor, points, lambda _: None):
        cursor.go_to_event(hits[0].seq)
        found.append((cursor.event.type, cursor.event.at // 10**6, len(hits)))
    return found


def test_continue_and_reverse_stop_at_the_same_events(store):
    cursor = Cursor(store, "0", None)
    wanted = breakpoints.read_filter(cursor, ["ask_withdrawn", "ask", "waits"])
    points = [
        breakpoints.read_expression(cursor, "ask waits state = pending"),
        breakpoints.read_expression(cursor, "ask waits resources cores"),
        breakpoints.read_expression(cursor, "ask k7 state = pending"),  # only inside a batch
        breakpoints.EventBreak("", wanted),
    ]
    expected = [
        stop
        for n in (500, 1000, 1500)
        for stop in [("ask_added", n, 2), ("ask_withdrawn", n + 1, 2)]
    ]
    assert stops(cursor, points, breakpoints.next_hits) == expected
    cursor.go_to_event(store.head().seq)
    assert stops(cursor, points, breakpoints.previous_hits) == expected[::-1]
