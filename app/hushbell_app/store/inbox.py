"""How a replica that is not the writer hands over what it has accepted."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa

from hushbell._spec.event import Event
from hushbell._spec.reason import Unavailable
from hushbell._state.codec import decode_json, encode, encode_json
from hushbell_app.store import schema as t
from hushbell_app.store.database import Database

MOST_WAITING = 20_000
_AT_ONCE = 200
_ANSWERS_KEPT_FOR = 600


class Submission(msgspec.Struct, omit_defaults=True):
    """Events, or one action, for the writer. `marks` has their sources' fingerprints, in case it has other names."""

    events: Sequence[Event] = ()
    action: str | None = None
    body: Mapping[str, Any] = {}
    by: str | None = None
    once: str | None = None
    marks: Mapping[str, str] = {}


class Inbox:
    def __init__(self, database: Database) -> None:
        self._database = database
        unanswered = t.inbox.c.answer.is_(None)
        self._waiting = sa.select(t.inbox.c.id, t.inbox.c.doc).where(unanswered).order_by(t.inbox.c.id).limit(_AT_ONCE)
        self._depth = sa.select(sa.func.count()).select_from(t.inbox)

    def post(self, submissions: Sequence[Submission]) -> list[int]:
        values = [{"at": time.time(), "doc": encode(submission).decode()} for submission in submissions]
        with self._database.transaction() as connection:
            if connection.execute(self._depth).scalar_one() > MOST_WAITING:
                raise Unavailable("overloaded: the writer is behind")
            insert = t.inbox.insert().returning(t.inbox.c.id, sort_by_parameter_order=True)
            return list(connection.execute(insert, values).scalars())

    def waiting(self) -> list[tuple[int, Submission]]:
        with self._database.transaction() as connection:
            return [(n, msgspec.json.decode(doc, type=Submission)) for n, doc in connection.execute(self._waiting)]

    def settle(self, connection: sa.Connection, answers: Mapping[int, Mapping[str, Any] | None]) -> None:
        """In the writer's transaction, so that each submission takes effect exactly once."""
        done = t.inbox.c.id.in_([number for number, answer in answers.items() if answer is None])
        abandoned = sa.and_(t.inbox.c.answer.is_not(None), t.inbox.c.at < time.time() - _ANSWERS_KEPT_FOR)
        connection.execute(t.inbox.delete().where(sa.or_(done, abandoned)))
        for number, answer in answers.items():
            if answer is not None:
                doc = encode_json(answer).decode()
                connection.execute(t.inbox.update().where(t.inbox.c.id == number).values(answer=doc))

    def collect(self, number: int, *, withdraw: bool) -> dict[str, Any] | None:
        answered = sa.true() if withdraw else t.inbox.c.answer.is_not(None)
        with self._database.transaction() as connection:
            query = t.inbox.delete().where(t.inbox.c.id == number, answered).returning(t.inbox.c.answer)
            doc = connection.execute(query).scalar()
        answer: dict[str, Any] | None = doc and decode_json(doc.encode())
        return answer
