"""Which process is the writer: a file lock on SQLite, a lease in a row on PostgreSQL."""

import fcntl
import math
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import sqlalchemy as sa
from sqlalchemy.dialects import postgresql

from hushbell._spec.reason import HushbellError, Unavailable
from hushbell_app.store import schema as t
from hushbell_app.store.database import Database

TERM = 5.0

# A writer that stalls in the middle of a batch keeps the row locked, and no timeout of the server runs there.
_DISCONNECT_STALLED = sa.text("""
    SELECT pg_terminate_backend(holder.pid)
    FROM lease JOIN pg_stat_activity holder ON holder.backend_xid = lease.xmax
    WHERE holder.wait_event_type = 'Client' AND holder.state_change < clock_timestamp() - interval '4 s'
""")


class Lease:
    """Owning a SQLite file."""

    valid_until = math.inf

    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = None
        if database.path is not None:
            path = database.path.resolve()
            self._lock = path.with_name(path.name + ".lock").open("a")
            try:
                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self._lock.close()
                raise HushbellError(
                    "another Hushbell is using %(path)s; for replicas, use PostgreSQL", path=path
                ) from None

    def acquire(self) -> bool:
        return True

    def renew(self, connection: sa.Connection, *, probe: bool = False) -> float:
        """Fence a transaction, which with `probe` surely writes. Returns `valid_until` for after its commit."""
        if probe:
            connection.execute(t.lease.delete())
            connection.execute(t.lease.insert().values(id=1, holder="", expires_at=time.time()))
        return math.inf

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Keep the lease during work that commits nothing, such as loading a large open set."""
        done = threading.Event()

        def keep() -> None:
            while not done.wait(1):
                with suppress(Unavailable), self._database.transaction() as connection:
                    self.renew(connection)

        threading.Thread(target=keep, name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def needs_renewal(self) -> bool:
        return self.valid_until - time.monotonic() < TERM - 1

    def release(self) -> None:
        if self._lock:
            self._lock.close()


class SharedLease(Lease):
    """Only the database's clock decides. Every commit renews the row, and fails if another replica holds it."""

    valid_until = 0.0
    _now = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._name = uuid.uuid4().hex
        self._mine = t.lease.update().where(t.lease.c.holder == self._name)
        self._renewal = self._mine.values(expires_at=self._now + TERM)

    def acquire(self) -> bool:
        started = time.monotonic()
        free = sa.or_(t.lease.c.holder == self._name, t.lease.c.expires_at < self._now)
        with self._database.transaction() as connection:
            if connection.execute(t.lease.select()).first() is None:
                connection.execute(
                    postgresql.insert(t.lease).values(id=1, holder="", expires_at=0).on_conflict_do_nothing()
                )
            unlocked = sa.select(t.lease.c.id).where(free).with_for_update(skip_locked=True)
            take = (
                t.lease.update()
                .where(t.lease.c.id.in_(unlocked))
                .values(holder=self._name, expires_at=self._now + TERM)
            )
            taken = connection.execute(take).rowcount == 1
            if not taken:
                connection.execute(_DISCONNECT_STALLED)
        self.valid_until = started + TERM if taken else 0
        return taken

    def renew(self, connection: sa.Connection, *, probe: bool = False) -> float:
        started = time.monotonic()
        if connection.execute(self._renewal).rowcount != 1:
            self.valid_until = 0
            raise Unavailable("another replica has become the writer")
        return started + TERM

    def release(self) -> None:
        self.valid_until = 0
        with self._database.transaction() as connection:
            connection.execute(self._mine.values(expires_at=0))


def lease_for(database: Database) -> Lease:
    return SharedLease(database) if database.shared else Lease(database)
