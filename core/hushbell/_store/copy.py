"""Copying a whole store into an empty one, which is what a backup, a restore and a move all are."""

import sqlalchemy as sa

from hushbell._spec.errors import HushbellError
from hushbell._store import schema as t
from hushbell._store.database import Database

_TABLES = [table for table in t.metadata.sorted_tables if table is not t.lease]


def copy_store(source: Database, target: Database, *, replace: bool = False) -> dict[str, int]:
    """One snapshot of the source, in one transaction of the target. Returns the rows copied, by table."""
    counts = {}
    with source.snapshot() as reading:
        if source.revision(reading) != t.REVISION:
            raise HushbellError("the source is not a Hushbell store of this version's format")
        target.migrate()
        with target.transaction() as writing:
            if target.shared:
                writing.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not replace and any(
                writing.execute(t.metadata.tables[n].select().limit(1)).first() for n in ("alerts", "events", "inbox")
            ):
                raise HushbellError("the store already holds alerts; give --replace to discard them")
            for table in _TABLES:
                writing.execute(table.delete())
                counts[table.name] = _copy_table(table, reading, writing)
                if target.shared and "id" in table.c:
                    last = sa.select(sa.func.coalesce(sa.func.max(table.c.id), 0) + 1).scalar_subquery()
                    writing.execute(sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(table.name, "id"), last)))
    return counts


def _copy_table(table: sa.Table, reading: sa.Connection, writing: sa.Connection) -> int:
    count = 0
    for part in reading.execute(table.select(), execution_options={"yield_per": 2000}).mappings().partitions():
        writing.execute(table.insert(), [dict(row) for row in part])
        count += len(part)
    return count
