"""Whether every query of a PostgreSQL log sees the same rows. See docs/audit.md."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, text

from hoofprint.eventstore.definitions import fingerprint

_COLUMNS = {
    "events": {
        "seq bigint",
        "at bigint",
        "type text",
        "command_id text",
        "payload text",
        "hash bytea",
    },
    "snapshots": {
        "version bigint",
        "seq bigint",
        "event_hash bytea",
        "checksum bytea",
        "data bytea",
    },
    "leader": {"id integer", "holder text", "renewed bigint"},
    "segments": {"last_seq bigint", "folder text", "name text"},
    "archived_commands": {"command_id text", "seq bigint"},
}
_REFUSAL = "2f9ae915d48ee6e3269fcb8047973a7f"
_TRIGGERS = {  # each with its function
    "events_no_change": {_REFUSAL, "7d6b038bfacd0b4a248bd69a2b31d0fe"},  # the second is before 0003
    "events_in_order": {"b4d949b0bc987c261a98b144eee1ad74"},
    "segments_no_change": {_REFUSAL},
    "archived_commands_no_change": {_REFUSAL},
}
_KEYS = {  # our indexes of `events`, with the column that each finds
    "btree (seq)": "seq",
    "btree (command_id) WHERE (command_id IS NOT NULL)": "command_id",  # of revision 0001
    "hash (command_id) WHERE (command_id IS NOT NULL)": "command_id",
}
_BLOCKS_PER_QUERY = 10_000

_TABLES = text("""
    SELECT c.oid, relname, c.oid::regclass::text AS qualified, relkind <> 'r' AS replaced,
        relrowsecurity,
        EXISTS (SELECT FROM pg_inherits WHERE c.oid IN (inhrelid, inhparent)) AS inherits,
        EXISTS (SELECT FROM pg_rewrite WHERE ev_class = c.oid) AS has_rules,
        ARRAY(
            SELECT attname || ' ' || format_type(atttypid, atttypmod)
            FROM pg_attribute LEFT JOIN pg_collation l ON l.oid = attcollation
            WHERE attrelid = c.oid AND attgenerated = '' AND collisdeterministic IS NOT FALSE
        ) AS columns,
        pg_relation_size(c.oid) / current_setting('block_size')::int AS blocks
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE nspname = :schema AND relname = ANY (:names)
""")
_TRIGGERS_OF = text("""
    SELECT tgname, concat_ws(' ', tgtype, tgnewtable, tgqual, proconfig, prosrc)
    FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid
    WHERE tgrelid = CAST(:table AS oid) AND NOT tgisinternal
""")
# Queries give the planner no use for a plain index of other columns than these two.
_USABLE_INDEXES = text("""
    SELECT relname, substr(pg_get_indexdef(indexrelid), length(format(
        'CREATE %sINDEX %I ON %s USING ',
        CASE WHEN indisunique THEN 'UNIQUE ' END, relname, indrelid::regclass
    )) + 1)
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    WHERE indrelid = CAST(:table AS oid) AND indisvalid AND (
        indexprs IS NOT NULL OR indpred IS NOT NULL OR :is_searched AND EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = indrelid AND attnum = ANY (indkey)
                AND attname IN ('seq', 'command_id')
        )
    )
""")
# OFFSET keeps the planner from reading the outer rows through an index too.
_FIRST_UNINDEXED = """
    SELECT max(seq), min(seq) FILTER (WHERE {missed}) FROM (
        SELECT ctid AS place, seq, command_id FROM {table}
        WHERE ctid >= '({start},0)' AND ctid < '({end},0)' OFFSET 0
    ) stored
"""
_MISSED = {
    "seq": "ARRAY(SELECT ctid FROM {table} WHERE seq = stored.seq) <> ARRAY[place]",
    "command_id": """command_id IS NOT NULL AND
        place <> ALL (ARRAY(SELECT ctid FROM {table} WHERE command_id = stored.command_id))""",
}


def storage_faults(connection: Connection, schema: str | None) -> Iterator[str]:
    """`connection` is in a transaction, whose planner settings this changes."""
    for table in connection.execute(_TABLES, {"schema": schema, "names": list(_COLUMNS)}).all():
        name = table.relname
        if table.replaced or not _COLUMNS[name] <= set(table.columns):
            yield f"{name!r} is not the table that hoofprint made"
        if table.relrowsecurity:
            yield f"the table {name!r} has row security, which can hide rows"
        if table.inherits:
            yield f"the table {name!r} has a parent or a child table"
        if table.has_rules:
            yield f"the table {name!r} has a rule, which rewrites statements"
        for trigger, definition in connection.execute(_TRIGGERS_OF, {"table": table.oid}).all():
            if fingerprint(definition) not in _TRIGGERS.get(trigger, ()):
                yield f"the trigger {trigger!r} is not one that hoofprint made"
        keys: list[str] = []
        archived_ids = 0
        asked = {"table": table.oid, "is_searched": name in ("events", "archived_commands")}
        for index, definition in connection.execute(_USABLE_INDEXES, asked).all():
            if name == "archived_commands" and definition == "hash (command_id)":
                archived_ids += 1  # `Archive.faults` looks every id up in it
                if archived_ids == 1:
                    continue
            if (key := _KEYS.get(definition)) and key not in keys:
                keys.append(key)
            else:
                yield f"answers may use the index {index!r}, which cannot be checked; drop it"
        if keys:
            yield from _index_faults(connection, table, keys)


def _index_faults(connection: Connection, table: Any, keys: list[str]) -> Iterator[str]:
    """Read the table block by block, and look each row up in each index."""
    connection.exec_driver_sql(
        "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = on; "
        "SET LOCAL enable_tidscan = on"
    )
    name = table.qualified.replace("%", "%%")
    missed = " OR ".join(_MISSED[key].format(table=name) for key in keys)
    newest = 0
    for start in range(0, table.blocks, _BLOCKS_PER_QUERY):
        end = start + _BLOCKS_PER_QUERY
        query = _FIRST_UNINDEXED.format(table=name, missed=missed, start=start, end=end)
        last, bad = connection.exec_driver_sql(query).one()
        if bad is not None:
            yield f"an index disagrees with the table about event {bad}; REINDEX remakes it"
        newest = max(newest, last or 0)
    head = connection.exec_driver_sql(f"SELECT seq FROM {name} ORDER BY seq DESC LIMIT 1").scalar()
    if (head or 0) < newest:
        yield f"an index hides the events after {head}; REINDEX remakes it"
