"""Whether every query of a SQLite log sees the same rows. See docs/audit.md."""

from collections.abc import Iterator

from sqlalchemy import Connection

from hoofprint.eventstore.definitions import fingerprint

_TABLES = {
    "events": "47ce048e89a3aa0159d24567f22bbbee",
    "snapshots": "16a27a5c3c0cc3ed3ec5e401074f63e2",
    "leader": "4c14ab38b751c86db2e2a2cf1b6576aa",
}
_TRIGGERS = {
    "events_no_update": "228e6c87bd3b6dd0e8f3cf89e34ed9c1",
    "events_no_delete": "ffa326fc1d2184bb58345a163ee4c752",
    "events_in_order": "d86e39f382ef5603088f514f3df99655",
}
_OBJECTS = """
    SELECT CAST(type AS TEXT), CAST(name AS TEXT), CAST(tbl_name AS TEXT), CAST(sql AS TEXT)
    FROM sqlite_master WHERE sql IS NOT NULL
"""


def storage_faults(connection: Connection) -> Iterator[str]:
    for *labels, sql in connection.exec_driver_sql(_OBJECTS).all():
        # SQLite ignores case in these, and all that follows a NUL.
        kind, name, table = (str(label).partition("\0")[0].lower() for label in labels)
        if kind == "trigger":
            if table in _TABLES and fingerprint(sql) != _TRIGGERS.get(name):
                yield f"the trigger {name!r:.60} is not one that hoofprint made"
        elif kind == "index":
            # Under another collation, the check below would take different texts for equal.
            if table == "events" and "collate" in sql.lower():
                yield f"the index {name!r:.60} has a collation, so it cannot be checked; drop it"
        elif name in _TABLES and fingerprint(sql) != _TABLES[name]:
            yield f"{name!r} is not the table that hoofprint made"
    # This covers the order of the table's pages, and each index against the table.
    verdict = connection.exec_driver_sql("PRAGMA integrity_check(events)").scalars().all()
    if verdict != ["ok"]:
        yield f"SQLite finds the table or an index damaged: {verdict[0].splitlines()[-1]:.120}"
