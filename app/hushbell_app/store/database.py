"""Opening a database and bringing its format up to date."""

import math
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from hushbell._config.config import Config
from hushbell._spec.reason import HushbellError, SettingsError, Unavailable
from hushbell_app.store import schema

_MIGRATIONS = Path(__file__).parent / "migrations"
_MIGRATION_LOCK = 0x68757368
# A paused process must not keep the lease's row locked, and a vanished server must not hang the writer.
_POSTGRESQL = {
    "client_encoding": "utf8",
    "connect_timeout": 3,
    "tcp_user_timeout": 5000,
    "keepalives_idle": 3,
    "keepalives_interval": 1,
}
_OTHER_SERVERS = sa.text("""
    SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
    AND starts_with(application_name, 'hushbell server') AND application_name <> current_setting('application_name')
""")


def sqlite_url(path: Path) -> str:
    return sa.URL.create("sqlite", database=str(path)).render_as_string()


class Database:
    """Without `journal`, a SQLite file is written in place, which needs less room and survives no crash.

    A `server` names its connections, so that other replicas can see it.
    """

    def __init__(self, url: str, *, journal: bool = True, server: bool = False) -> None:
        try:
            parsed = sa.make_url(url)
        except (ArgumentError, ValueError):
            raise SettingsError('storage.url: expected "postgresql://..." or "sqlite:///PATH"') from None
        self.path: Path | None = None
        self._password = str(parsed.password or "")
        if parsed.get_backend_name() == "sqlite" and parsed.database and parsed.database != ":memory:":
            self.path = Path(parsed.database)
            self.engine = sa.create_engine(parsed, hide_parameters=True, pool_size=8, max_overflow=40)
            sa.event.listen(self.engine, "connect", partial(_prepare_sqlite, "WAL" if journal else "OFF"))
            sa.event.listen(self.engine, "begin", lambda connection: connection.connection.cursor().execute("BEGIN"))
        elif parsed.get_backend_name() in ("postgresql", "postgres"):
            named = {"application_name": f"hushbell server {uuid.uuid4().hex}"} if server else {}
            try:
                self.engine = sa.create_engine(
                    parsed.set(drivername="postgresql+psycopg"), hide_parameters=True, connect_args=_POSTGRESQL | named
                )
            except ImportError:
                raise SettingsError("storage.url: PostgreSQL needs the extra: pip install '.[postgresql]'") from None
            sa.event.listen(self.engine, "connect", _prepare_postgresql)
        else:
            raise SettingsError('storage.url: expected "postgresql://..." or "sqlite:///PATH"')

    @property
    def shared(self) -> bool:
        """Whether several replicas can use it."""
        return self.path is None

    def has_other_servers(self) -> bool:
        if not self.shared:
            return False
        with self.transaction() as connection:
            return bool(connection.execute(_OTHER_SERVERS).first())

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Raises `Unavailable`, with the driver's words and none of the data."""
        driver = self.engine.dialect.loaded_dbapi.Error
        try:
            with self.engine.begin() as connection:
                yield connection
        except (SQLAlchemyError, driver) as error:
            original = error if isinstance(error, driver) else getattr(error, "orig", None)
            cause = str(original or type(error).__name__).partition("\n")[0]
            hidden = cause.replace(self._password, "***") if self._password else cause
            name = f" {self.path.name}" if self.path else ""
            raise Unavailable("the store%(name)s cannot be used: %(cause)s", name=name, cause=hidden) from None

    @contextmanager
    def snapshot(self) -> Iterator[sa.Connection]:
        """A transaction in which every read sees the same moment."""
        with self.transaction() as connection:
            if self.shared:
                connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
            yield connection

    def revision(self, connection: sa.Connection) -> str | None:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        found: str | None = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
        if found and not (found.isdigit() and int(found) <= int(schema.REVISION)):
            raise HushbellError(
                "the store has format %(found)s, made by a newer Hushbell; this one reads up to format "
                "%(revision)s. Upgrade Hushbell, or restore a backup",
                found=found,
                revision=schema.REVISION,
            )
        return found

    def migrate(self, revision: str = schema.REVISION) -> None:
        """In one transaction, so that a crash leaves the old format whole."""
        with self.transaction() as connection:
            if self.shared:
                connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")
                connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            if self.revision(connection) != revision:
                from alembic import command
                from alembic.config import Config

                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
                command.upgrade(config, revision)

    def close(self) -> None:
        self.engine.dispose()


def open_database(config: Config, data_dir: Path, *, server: bool = False) -> Database:
    url = config.settings.storage.url
    return Database(url.get_secret_value() if url else sqlite_url(data_dir / "hushbell.db"), server=server)


def _prepare_sqlite(journal: str, connection: Any, _: object) -> None:
    connection.isolation_level = None
    connection.text_factory = methodcaller("decode", "utf-8", "replace")  # one bad byte must spoil only its own row
    connection.create_function("floor", 1, math.floor, deterministic=True)  # not in every build
    for pragma in (
        "busy_timeout = 5000",
        f"journal_mode = {journal}",
        "synchronous = FULL",
        "wal_autocheckpoint = 4000",
    ):
        connection.execute(f"PRAGMA {pragma}")
    connection.execute("PRAGMA journal_size_limit = 33554432")
    connection.execute("PRAGMA cache_size = -8000")


def _prepare_postgresql(connection: Any, _: object) -> None:
    encoding = connection.info.parameter_status("server_encoding")
    if encoding != "UTF8":
        connection.close()
        raise SettingsError(
            "storage.url: the database's encoding is %(encoding)s; create it with ENCODING 'UTF8'", encoding=encoding
        )
    connection.execute("SET idle_in_transaction_session_timeout = 4000")
    connection.commit()
