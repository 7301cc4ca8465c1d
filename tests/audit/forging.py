"""A small log, and what the owner of its database can do to it with plain SQL."""

import json
from hashlib import sha256

from msgspec.structs import replace

from hoofprint.engine.replay import state_at
from hoofprint.eventstore import open_store
from hoofprint.eventstore.chain import head_of
from hoofprint.projections.snapshot import SNAPSHOT_VERSION, dump_state
from tests.eventstore.logs import connect, is_postgres, sql
from tests.running import apply

CONFIG = """
partitions:
  - name: default
    queues:
      - name: root
        submitacl: "*"
        queues:
          - name: lab
"""


def job(at, name, user, cores):
    ask = {"op": "ask", "app": name, "key": f"{name}-1", "resources": {"vcore": cores}}
    add = {"op": "add_app", "app": name, "user": user, "queue": "root.lab", "id": f"add-{name}"}
    return {"at": at, **add}, {"at": at, **ask}


COMMANDS = [
    {"at": 0, "op": "configure", "config": CONFIG, "actor": "olga"},  # event 1
    *({"at": 0, "op": "add_node", "node": n, "resources": {"vcore": 8}} for n in ("n1", "n2")),
    *job(1, "one", "ana", 2),  # 4 to 9; allocated by 8
    *job(2, "two", "bo", 7),  # 10 to 15; allocated by 14
    {"at": 3, "op": "release", "app": "one", "actor": "zoë ☃"},  # 16 to 18
    *job(100, "three", "ana", 1),  # 19 completes the first; 20 to 25, allocated by 24
]
EVENTS = 25


def write_log(db):
    apply(db, *COMMANDS)
    return db


def unguard(db, *statements):
    """Drop the triggers, and run statements."""
    if is_postgres(db):
        drops = [f"DROP TRIGGER IF EXISTS events_{n} ON events" for n in ("no_change", "in_order")]
    else:
        drops = [
            f"DROP TRIGGER IF EXISTS events_{n}" for n in ("no_update", "no_delete", "in_order")
        ]
    return sql(db, *drops, *statements)


def forge(db, edit):
    """Let `edit` change the list of events, then store it with every hash recomputed.

    It may put text in place of an event, whose columns then stay as they were.
    """
    rows = unguard(db, "SELECT seq, at, type, command_id, payload FROM events ORDER BY seq")
    events = [json.loads(row[-1]) for row in rows]
    edit(events)
    marks = ", ".join(["%s" if is_postgres(db) else "?"] * 6)
    digest = bytes(32)
    with connect(db) as connection:
        connection.execute("BEGIN")
        connection.execute("DELETE FROM events")
        for seq, event in enumerate(events, 1):
            if isinstance(payload := event, str):
                columns = rows[seq - 1][:4]
            else:
                payload = json.dumps(event | {"seq": seq}, separators=",:", ensure_ascii=False)
                columns = seq, event["at"], event["type"], event.get("id")
            digest = sha256(digest + payload.encode()).digest()
            connection.execute(f"INSERT INTO events VALUES ({marks})", (*columns, payload, digest))
        connection.execute("COMMIT")


def changing(seq, **fields):
    return lambda events: events[seq - 1].update(fields)


def save_snapshot(db, seq, edit=lambda cluster: cluster):
    with open_store(db, write=True) as store:
        state = state_at(store, seq)
        state = replace(state, partitions={"default": edit(state.partitions["default"])})
        store.save_snapshot(head_of(store.row(seq)), SNAPSHOT_VERSION, dump_state(state))


def all_rows(db):
    return sql(db, "SELECT * FROM events ORDER BY seq")
