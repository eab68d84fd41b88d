"""Copying a whole store into an empty one, which is what a backup, a restore and a move all are."""

import os
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path

import sqlalchemy as sa

from hushbell._spec.reason import HushbellError, Reason, Unavailable
from hushbell_app.store import schema as t
from hushbell_app.store.database import Database, sqlite_url
from hushbell_app.store.lease import lease_for

_NOT_COPIED = ("lease", "alembic_version")
_IN_USE = Reason("the store already holds alerts; give --replace to discard them")

Counts = dict[str, int]


def copy_store(source: Database, target: Database, *, replace: bool = False) -> Counts:
    """One snapshot of the source, in its own format, in one transaction of the target. Returns the rows by table."""
    with source.snapshot() as reading:
        revision = source.revision(reading)
        if revision is None:
            raise HushbellError("the source is not a Hushbell store")
        tables = _tables(reading, revision)
        target.migrate(revision)
        with target.transaction() as writing:
            if target.shared:
                writing.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            if not replace and _holds_alerts(writing):
                raise HushbellError(_IN_USE)
            return {table.name: _copy_table(table, reading, writing) for table in tables}


def write_file(source: Database, file: Path) -> Counts:
    """Copy a store into a new SQLite file, which gets its name only once it has been read back whole."""
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder) / "store.db"
        draft.touch(mode=0o600)
        with closing(Database(sqlite_url(draft), journal=False)) as target:
            counts = copy_store(source, target)
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        with closing(Database(sqlite_url(draft), journal=False)) as copy, copy.transaction() as connection:
            found = {name: connection.scalar(sa.select(sa.func.count()).select_from(sa.table(name))) for name in counts}
            if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok" or found != counts:
                raise HushbellError("the copy for %(file)s does not read back whole; is the disk full?", file=file)
        for suffix in ("-wal", "-shm"):
            file.with_name(file.name + suffix).unlink(missing_ok=True)
        draft.replace(file)
    return counts


def restore_file(file: Path, target: Database, scratch: Path, *, replace: bool) -> Counts:
    """With `replace`, what the target holds is never read, so it may be damaged."""
    lease = lease_for(target)
    with tempfile.TemporaryDirectory(dir=scratch) as folder, closing(_upgraded(file, Path(folder))) as source:
        if target.path is not None and replace:
            with closing(target):
                return write_file(source, target.path.resolve())
        if replace:
            _mend(target)
        target.migrate()
        if not lease.acquire():
            raise HushbellError("a server is using this store; stop every replica first")
        try:
            with lease.kept():
                return copy_store(source, target, replace=replace)
        finally:
            lease.release()


def _mend(target: Database) -> None:
    """A shared store that lacks a table or a column is made anew. Its lease stays, and with it any live writer."""
    with target.transaction() as connection:
        inspector = sa.inspect(connection)
        found = {name: {c["name"] for c in inspector.get_columns(name)} for name in inspector.get_table_names()}
        whole = all(found.get(table.name) == set(table.c.keys()) for table in t.metadata.sorted_tables)
        if not found or (whole and "alembic_version" in found and target.revision(connection) == t.REVISION):
            return
        now = sa.extract("epoch", sa.func.clock_timestamp())
        if "lease" in found and connection.execute(t.lease.select().where(t.lease.c.expires_at > now)).first():
            raise HushbellError("a server is using this store; stop every replica first")
        t.metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE IF EXISTS alembic_version")


def _upgraded(file: Path, folder: Path) -> Database:
    """Copy the backup into today's format, and mark it as restored. A server's own file may have a part beside it."""
    for suffix in ("", "-wal"):
        if (part := file.with_name(file.name + suffix)).exists():
            shutil.copyfile(part, folder / f"backup.db{suffix}")
    source = Database(sqlite_url(folder / "backup.db"))
    try:
        with source.transaction() as connection:
            if source.revision(connection) is None:
                raise HushbellError("%(file)s is not a Hushbell backup", file=file)
            if connection.exec_driver_sql("PRAGMA quick_check").scalar() != "ok":
                raise HushbellError("%(file)s is damaged", file=file)
        source.migrate()
        with source.transaction() as connection:
            connection.execute(t.state.delete().filter_by(**t.RESTORED))
            connection.execute(t.state.insert().values(**t.RESTORED, doc=repr(time.time())))
    except Unavailable as error:
        raise HushbellError("%(file)s is not a Hushbell backup: %(cause)s", file=file, cause=error) from None
    return source


def _tables(connection: sa.Connection, revision: str) -> list[sa.Table]:
    metadata = t.metadata
    if revision != t.REVISION:
        metadata = sa.MetaData()
        metadata.reflect(connection, only=lambda name, _: name in t.metadata.tables)
    return [table for table in metadata.sorted_tables if table.name not in _NOT_COPIED]


def _holds_alerts(connection: sa.Connection) -> bool:
    return any(
        connection.execute(sa.select(1).select_from(table).limit(1)).first() for table in (t.alerts, t.events, t.inbox)
    )


def _copy_table(table: sa.Table, reading: sa.Connection, writing: sa.Connection) -> int:
    count = 0
    writing.execute(table.delete())
    step = 20 if table.name == "pictures" else 2000
    for part in reading.execute(table.select(), execution_options={"yield_per": step}).mappings().partitions():
        writing.execute(table.insert(), [dict(row) for row in part])
        count += len(part)
    if writing.dialect.name == "postgresql" and "id" in table.c:
        last = sa.select(sa.func.coalesce(sa.func.max(table.c.id), 0) + 1).scalar_subquery()
        writing.execute(sa.select(sa.func.setval(sa.func.pg_get_serial_sequence(table.name, "id"), last)))
    return count
