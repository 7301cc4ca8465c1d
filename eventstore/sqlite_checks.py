"""Whether every query of a SQLite log sees the same rows. See docs/audit.md."""

from collections.abc import Iterator

from sqlalchemy import Connection

from hoofprint.eventstore.definitions import fingerprint

_TABLES = {
    "events": "47ce048e89a3aa0159d24567f22bbbee",
    "snapshots": "16a27a5c3c0cc3ed3ec5e401074f63e2",
    "leader": "4c14ab38b751c86db2e2a2cf1b6576aa",
    "segments": "5d64b05b295bd4305198ec001747469a",
    "archived_commands": "11b4a8b792b4ae506756b0d2e864fb06",
}
_TRIGGERS = {
    "events_no_update": {"228e6c87bd3b6dd0e8f3cf89e34ed9c1"},
    "events_no_delete": {
        "ffa326fc1d2184bb58345a163ee4c752",  # before revision 0003
        "06862cb3649ef8a31ee69dcd142dd62e",
    },
    "events_in_order": {"d86e39f382ef5603088f514f3df99655"},
    "segments_no_update": {"022bc1502dc08624416746f86d574c3d"},
    "segments_no_delete": {"3db69fe8daa61fbd368aeea8111ec9df"},
    "archived_commands_no_update": {"1f9f1385ca3102a4405b60ed31d709c5"},
    "archived_commands_no_delete": {"b92e836d75a6e61ef63ef757cdea7657"},
}
_SEARCHED = "events", "segments", "archived_commands"
_OBJECTS = """
    SELECT CAST(type AS TEXT), CAST(name AS TEXT), CAST(tbl_name AS TEXT), CAST(sql AS TEXT)
    FROM sqlite_master WHERE sql IS NOT NULL
"""


def storage_faults(connection: Connection) -> Iterator[str]:
    present = set()
    for *labels, sql in connection.exec_driver_sql(_OBJECTS).all():
        # SQLite ignores case in these, and all that follows a NUL.
        kind, name, table = (str(label).partition("\0")[0].lower() for label in labels)
        present.add(name)
        if kind == "trigger":
            if table in _TABLES and fingerprint(sql) not in _TRIGGERS.get(name, ()):
                yield f"the trigger {name!r:.60} is not one that hoofprint made"
        elif kind == "index":
            # Under another collation, the check below would take different texts for equal.
            if table in _SEARCHED and "collate" in sql.lower():
                yield f"the index {name!r:.60} has a collation, so it cannot be checked; drop it"
        elif name in _TABLES and fingerprint(sql) != _TABLES[name]:
            yield f"{name!r} is not the table that hoofprint made"
    # This covers the order of the table's pages, and each index against the table.
    for table in filter(present.__contains__, _SEARCHED):
        verdict = connection.exec_driver_sql(f"PRAGMA integrity_check({table})").scalars().all()
        if verdict != ["ok"]:
            yield f"SQLite finds the table or an index damaged: {verdict[0].splitlines()[-1]:.120}"
