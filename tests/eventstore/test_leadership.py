import os
import signal

import pytest

from hoofprint.eventstore import NotLeader, lease, open_store
from tests.eventstore.logs import grow, is_postgres, running, seqs, sql, wait_until

pytestmark = pytest.mark.slow

FREEZING_LEADER = """
    store = open_store(location, write=True)
    assert store.try_lead()
    grow(store, 1)

    def freeze():
        os.kill(os.getpid(), signal.SIGSTOP)

    def rows_then_freeze(rows):
        yield from rows
        freeze()

    def copy_then_freeze(copy, row):
        copy.write_row = lambda row: None
        freeze()

    try:
        match input():
            case "between appends":
                freeze()
            case "between statements":
                source = memory_store()
                grow(source, 1), grow(source, 3500)
                store.append_rows(rows_then_freeze(source.rows(1)))
            case "inside a statement":
                import psycopg
                psycopg.Copy.write_row = copy_then_freeze
        grow(store, 5)
    except StoreError as error:
        print(type(error).__name__, store.try_lead())
"""


def test_only_the_leader_appends(location, writer, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_S", 1000)
    with open_store(location, write=True) as standby, open_store(location, write=True) as plain:
        assert writer.try_lead() and writer.try_lead()
        assert not standby.try_lead()
        for other in (standby, plain):
            with pytest.raises(NotLeader, match="a server is writing this log; send commands to"):
                grow(other, 1)
        plain.save_snapshot(grow(writer, 1), 1, b"anyone may")
        writer.resign()
        grow(plain, 1)
        assert standby.try_lead()
        assert grow(standby, 1).seq == 3
    assert grow(writer, 1).seq == 4


def test_renewing_and_appending_keep_the_lease(location, writer):
    assert writer.try_lead()
    with open_store(location, write=True) as standby:
        for renew in (writer.try_lead, lambda: grow(writer, 1)):
            sql(location, "UPDATE leader SET renewed = 0")
            renew()
            assert not standby.try_lead()


@pytest.mark.parametrize("renewed", [0, 2**62], ids=["expired", "the clock stepped back"])
def test_a_plain_writer_fences_a_silent_leader(location, writer, renewed):
    assert writer.try_lead()
    sql(location, f"UPDATE leader SET renewed = {renewed}")
    with open_store(location, write=True) as plain:
        grow(plain, 1)
    with pytest.raises(NotLeader):
        grow(writer, 1)
    assert writer.try_lead()
    assert grow(writer, 1).seq == 2


def test_nobody_waits_for_the_lease_of_a_killed_leader(location, writer, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_S", 1000)
    code = "store = open_store(location, write=True); print(store.try_lead(), flush=True); input()"
    with running(code, location) as leader:
        assert leader.stdout.readline() == "True\n"
        assert not writer.try_lead()
    wait_until(writer.try_lead)
    assert grow(writer, 1).seq == 1


@pytest.mark.parametrize(
    ("location", "moment"),
    [
        ("sqlite", "between appends"),
        ("postgresql", "between appends"),
        ("postgresql", "between statements"),
        ("postgresql", "inside a statement"),
    ],
    indirect=["location"],
)
def test_a_frozen_leader_is_replaced_and_fenced(location, writer, moment, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_S", 0.2)
    with running(FREEZING_LEADER, location) as leader:
        print(moment, file=leader.stdin)
        assert os.WIFSTOPPED(os.waitpid(leader.pid, os.WUNTRACED)[1])
        wait_until(writer.try_lead)
        grow(writer, 1, actor="successor")
        leader.send_signal(signal.SIGCONT)
        assert leader.stdout.read() == "NotLeader False\n"
    assert [event.actor for event in writer.events()] == ["ana", "successor"]


def test_a_leader_killed_inside_an_append_leaves_no_part_of_it(location, writer):
    with running(FREEZING_LEADER, location) as leader:
        print("between statements", file=leader.stdin)
        assert os.WIFSTOPPED(os.waitpid(leader.pid, os.WUNTRACED)[1])
        assert seqs(writer.events()) == [1]
        if not is_postgres(location):
            assert not writer.try_lead()
    wait_until(writer.try_lead)
    assert grow(writer, 1).seq == 2
