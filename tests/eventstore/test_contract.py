"""What every store does alike."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from hoofprint.domain.codec import encode
from hoofprint.domain.errors import InputError
from hoofprint.eventstore import (
    GENESIS,
    Head,
    LogMoved,
    Snapshot,
    StoreError,
    chain_hash,
    memory_store,
    open_store,
)
from tests.eventstore.logs import grow, removal, seqs, sql, ticks

HUGE = 10**30


@pytest.fixture(scope="module")
def exported():
    with memory_store() as source:
        grow(source, 1, id="first", actor="Zoë 🐎")
        grow(source, 3500)
        return list(source.rows())


def test_an_empty_log(store):
    assert store.head() == Head(0, 0, bytes(32))
    assert (store.row(1), store.seq_at(5), list(store.events())) == (None, 0, [])
    assert store.append([], store.head()) == store.append_rows([]) == store.head()


def test_rows_hold_the_encoded_events_and_their_chain(store):
    events = [*ticks(1, 1, id="c1", actor='Zoë \0 "🐎" \\'), *ticks(2, 2)]
    head = store.append(events, store.head())
    digest, expected = bytes(32), []
    for event in events:
        digest = hashlib.sha256(digest + encode(event)).digest()
        expected.append((event.seq, event.at, "ticked", event.id, encode(event), digest))
    assert list(store.rows()) == expected
    assert store.row(2) == expected[1]
    assert head == store.head() == (3, 30, digest)
    assert list(store.events()) == events


def test_ranges_across_pages(store):
    grow(store, 4321)
    ranges = [(0, None), (0, 1000), (999, 4001), (7, 7), (9, 3), (-5, HUGE), (HUGE, None), (0, 0)]
    for after, upto in ranges:
        expected = [n for n in range(1, 4322) if n > after and (upto is None or n <= upto)]
        for read in (store.rows, store.events):
            assert seqs(read(after, upto)) == expected
            assert seqs(read(after, upto, reverse=True)) == expected[::-1]
    assert store.row(HUGE) is None


def test_a_read_ends_where_the_log_ended_when_it_began(store):
    grow(store, 2500)
    reading = store.events()
    next(reading)
    grow(store, 5)
    assert seqs(reading)[-1] == 2500


def test_filters_are_exact(store):
    names = ["a%b", "a_b", "axb", "AXB", "né'e"]
    store.append([removal(seq, name) for seq, name in enumerate(names, 1)], store.head())
    grow(store, 2)
    for read in (store.rows, store.events):
        assert seqs(read(types=["ticked"])) == [6, 7]
        assert seqs(read(types=[])) == []
        for seq, name in enumerate(names, 1):
            assert seqs(read(containing=[f'"node":"{name}"'])) == [seq]
        assert seqs(read(containing=["axb", "a_b"], reverse=True)) == [3, 2]
        assert seqs(read(containing=["axb"], types=["ticked"])) == []
        assert seqs(read(containing=["\0", "\udcff"])) == []
    assert seqs(store.rows(containing=[*(f"k{n}" for n in range(1500)), "AXB"])) == [4]


def test_seq_at_is_the_last_event_of_an_instant(store):
    times = [0, 0, 5, 5, 5, 6, 9, 9, 2**60]
    for at in times:
        grow(store, 1, at=at)
    for instant in [-1, *range(11), 2**60, HUGE]:
        assert store.seq_at(instant) == sum(at <= instant for at in times)


def test_commands_are_found_by_id(store):
    grow(store, 2)
    grow(store, 1, id="é")
    grow(store, 1, id="0")
    wanted = [*map(str, range(2000)), "é", "\0", "\udcff"]
    assert store.find_commands(wanted) == {"é": 3, "0": 4}
    assert store.find_commands([]) == {}


@pytest.mark.parametrize(
    ("events", "message"),
    [
        (ticks(3, 1), "expected event 2, found event 3"),
        (ticks(2, 2)[:1], "does not end a batch"),
        (ticks(2, 1, at=9), "in order"),
        (ticks(2, 3200) + ticks(3202, 1, id="used"), "command_id is already in the log"),
    ],
)
def test_a_bad_append_writes_nothing(store, events, message):
    head = grow(store, 1, id="used")
    with pytest.raises(StoreError, match=message):
        store.append(events, head)
    assert store.head() == head
    assert grow(store, 1).seq == 2


def test_an_append_after_another_head_is_refused(store):
    empty = store.head()
    head = grow(store, 1)
    for stale in (empty, head._replace(hash=GENESIS)):
        with pytest.raises(LogMoved):
            store.append(ticks(stale.seq + 1, 1), stale)
    assert store.head() == head


def test_racing_writers_never_fork_the_log(location):
    def write(name):
        written = []
        with open_store(location, write=True) as store:
            while len(written) < 15:
                try:
                    written.append(grow(store, 2, actor=name).seq)
                except LogMoved:
                    continue
        return [(seq, name) for seq in written]

    open_store(location, write=True).close()
    with ThreadPoolExecutor(3) as pool:
        acknowledged = sorted(item for written in pool.map(write, "abc") for item in written)
    with open_store(location) as reader, memory_store() as verifier:
        assert [(event.seq, event.actor) for event in reader.events() if event.last] == acknowledged
        assert verifier.append_rows(reader.rows()).seq == 90


def test_threads_see_only_whole_batches(store):
    with ThreadPoolExecutor(2) as pool:
        writing = pool.submit(lambda: [grow(store, 7) for _ in range(30)])
        counts = pool.submit(lambda: [len(list(store.events())) for _ in range(30)])
    assert writing.result()[-1].seq == 210
    assert all(count % 7 == 0 for count in counts.result())


def test_import_keeps_the_bytes(store, exported):
    store.append_rows(exported[:1])
    assert store.append_rows(iter(exported[1:])) == store.head()
    assert list(store.rows()) == exported


def test_a_bad_import_writes_nothing(store, exported):
    *good, last = exported

    def resealed(payload):
        return [*good, last._replace(payload=payload, hash=chain_hash(good[-1].hash, payload))]

    def interrupted():
        yield from good
        raise InputError("line 3501 is bad")

    for rows, message in [
        ([*good[:-1], last], "expected event 3500"),
        ([*good, last._replace(payload=b"{}")], "3501 does not match its hash"),
        ([*good, last._replace(at=HUGE)], "time of event 3501"),
        (resealed(b"\xff"), "3501 is not UTF-8"),
        (resealed(b"[]"), "inside a batch"),
        (good, "inside a batch, at event 3500"),
        (interrupted(), "line 3501"),
    ]:
        with pytest.raises((StoreError, InputError), match=message):
            store.append_rows(rows)
        assert store.head().seq == 0


def test_snapshots(store):
    heads = [grow(store, 2) for _ in range(3)]
    for head in heads:
        store.save_snapshot(head, 1, b"replaced")
        store.save_snapshot(head, 1, b"\0\xff%d" % head.seq)
    store.save_snapshot(heads[0], 2**40, b"other")
    store.save_snapshot(Head(3, 30, GENESIS), 1, b"of another log")
    assert list(store.snapshots(1, upto=5)) == [Snapshot(4, b"\0\xff4"), Snapshot(2, b"\0\xff2")]
    assert store.snapshot_seqs(1) == [2, 4, 6]
    assert list(store.snapshots(2**40)) == [(2, b"other")]
    store.clear_snapshots()
    assert list(store.snapshots(1)) == store.snapshot_seqs(1) == []


def test_a_backup_is_one_file_and_never_overwrites(store, tmp_path):
    store.save_snapshot(grow(store, 5), 7, b"state")
    assert store.try_lead()
    (folder := tmp_path / "odd ?#% name").mkdir()
    path = folder / "copy.db"
    store.backup(path)
    with open_store(path) as copy:
        assert list(copy.rows()) == list(store.rows())
        assert list(copy.snapshots(7)) == [(5, b"state")]
    grow(store, 1)
    with pytest.raises(StoreError, match="already exists"):
        store.backup(path)
    with pytest.raises(StoreError, match="there is no folder"):
        store.backup(folder / "missing" / "copy.db")
    assert list(folder.iterdir()) == [path]
    assert sql(path, "PRAGMA journal_mode") == [("delete",)]
    with open_store(path, write=True) as restored:
        assert grow(restored, 1) == store.head()


def test_a_reader_follows_a_writer_and_cannot_write(location):
    open_store(location, write=True).close()
    with open_store(location) as reader:
        for expected in (3, 6):
            with open_store(location, write=True) as writer:
                grow(writer, 3)
                assert reader.head().seq == expected
            assert len(list(reader.events())) == expected
        for write in (lambda: grow(reader, 1), reader.clear_snapshots, reader.try_lead):
            with pytest.raises(StoreError, match="reading only"):
                write()
    with pytest.raises(StoreError, match="closed"):
        reader.head()
