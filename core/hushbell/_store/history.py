"""The readers' side of the store."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from hushbell._spec.alert import Alert
from hushbell._spec.errors import NotFound, Refused
from hushbell._spec.event import Event, Severity
from hushbell._spec.history import Page, Row
from hushbell._spec.notification import Notification
from hushbell._spec.times import format_time
from hushbell._state.records import Item, Lane, Record, decode_record, join_key
from hushbell._store import rows
from hushbell._store import schema as t
from hushbell._store.database import Database

T = TypeVar("T")
MOST = 1000
_TOLD_IN_STORY = 200


def _id(number: int | None) -> str | None:
    return None if number is None else f"a{number}"


def _number(alert_id: str) -> int:
    try:
        return rows.alert_number(alert_id)
    except NotFound:
        return 0


def _alert_filter(name: str, value: Any) -> Any:
    column = t.alerts.c
    if name == "state" and value == "closed":
        return column.state != "open"
    if name == "severity":
        return column.severity == Severity.parse(value).value
    if name == "feedback":
        return column.number.in_(sa.select(t.feedback.c.alert).where(t.feedback.c.label == value))
    if name == "q":
        return sa.and_(sa.true(), *(column.search.contains(w, autoescape=True) for w in value.lower().split()[:10]))
    return column[name] == value


def _filter(table: sa.Table, name: str, value: Any) -> Any:
    if isinstance(value, str) and "\0" in value:
        return sa.false()
    if table is t.alerts:
        return _alert_filter(name, value)
    if name != "alert_id":
        return table.c[name] == value
    if table is t.notifications:
        return table.c.number.in_(sa.select(t.mentions.c.notification).where(t.mentions.c.alert == _number(value)))
    return table.c.alert == _number(value)


def _event(row: Any) -> Row:
    event = msgspec.json.decode(row.doc, type=Event)
    receipt = {name: getattr(row, name) for name in ("dedup_key", "verdict", "by", "reason", "rule")}
    return {
        **{name: getattr(event, name) for name in ("type", "source_ref", "title", "body", "tags", "resolved")},
        **event.to_json(),
        "number": row.id,
        "received_at": format_time(row.at),
        "alert_id": _id(row.alert),
        **receipt,
        "sent_dedup_key": event.dedup_key,
        "trail": json.loads(row.trail),
    }


def _audit(row: Any) -> Row:
    entry = {"at": format_time(row.at), "kind": row.kind, "by": row.by, "reason": row.reason}
    return entry | {"alert_id": _id(row.alert), "detail": json.loads(row.doc)}


class SqlHistory:
    """The `History` protocol."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def alerts(self, **filters: Any) -> Page[Alert]:
        return self._page(t.alerts, filters, rows.read_alert)

    def events(self, **filters: Any) -> Page[Row]:
        return self._page(t.events, filters, _event)

    def audit(self, **filters: Any) -> Page[Row]:
        return self._page(t.audit, filters, _audit)

    def notifications(self, **filters: Any) -> Page[Row]:
        page: Page[Any] = self._page(t.notifications, filters, lambda row: row)
        attempts = defaultdict(list)
        query = t.deliveries.select().where(t.deliveries.c.notification.in_([row.number for row in page.items]))
        for row in self._all(query.order_by(t.deliveries.c.id)):
            attempt = {"at": format_time(row.at), "attempt": row.attempt, "outcome": row.outcome, "detail": row.detail}
            attempts[row.notification].append(attempt)
        items = [
            msgspec.json.decode(row.doc, type=Notification).to_json()
            | {"status": row.status, "deliveries": attempts[row.number]}
            for row in page.items
        ]
        return Page(items, page.next)

    def record(self, alert_id: str) -> Record | None:
        found = self._all(rows.ALERTS.where(t.alerts.c.number == _number(alert_id)))
        return rows.read_alert(found[0]) if found else None

    def story(self, alert_id: str) -> Row | None:
        alert = self.record(alert_id)
        if alert is None:
            return None
        events = self.events(alert_id=alert_id, limit=_TOLD_IN_STORY)
        first = self.events(alert_id=alert_id, limit=1, order="oldest").items if events.next else []
        label = self._all(sa.select(t.feedback.c.label).where(t.feedback.c.alert == alert.number))
        return alert.to_json() | {
            "feedback": label[0].label if label else None,
            "told": {channel: str(told[0]) for channel, told in alert.told.items()},
            "events": [*first, *reversed(events.items)],
            "more_events": events.next is not None,
            "audit": self.audit(alert_id=alert_id, limit=_TOLD_IN_STORY).items[::-1],
            "notifications": self.notifications(alert_id=alert_id, limit=_TOLD_IN_STORY).items[::-1],
            "timers": [
                {"by": name.partition("/")[0].lstrip("_"), "name": name.partition("/")[2], "at": format_time(due)}
                for name, due in sorted(alert.timers.items(), key=lambda timer: timer[1])
            ],
            "queued": self._queued(alert),
        }

    def tallies(self, since: float, until: float) -> list[Row]:
        c = t.tallies.c
        names = (c.source, c.rule, c.verdict, c.by)
        query = sa.select(*names, sa.func.sum(c["count"]).label("events")).group_by(*names).order_by(*names)
        found = self._all(query.where(c.hour.between(int(since // 3600), int(min(until, 2**40) // 3600))))
        return [
            {"source": r.source, "rule": r.rule, "verdict": r.verdict, "by": r.by, "count": int(r.events)}
            for r in found
        ]

    def feedback(self, limit: int = 5000) -> list[Row]:
        return [
            decode_record(row.doc).to_json() | {"feedback": row.label, "feedback_at": format_time(row.at)}
            for row in self._all(t.feedback.select().order_by(t.feedback.c.at.desc()).limit(limit))
        ]

    def false_alarm_rates(self, since: float, until: float) -> list[Row]:
        """By rule and source: the alerts that opened in a period, and how operators marked them."""
        a, label = t.alerts.c, t.feedback.c.label
        marks = [sa.func.count(sa.case((label == name, 1))) for name in ("false_alarm", "real")]
        query = sa.select(a.rule, a.source, sa.func.count(), *marks).group_by(a.rule, a.source)
        query = query.outerjoin(t.feedback, t.feedback.c.alert == a.number).where(a.opened_at.between(since, until))
        names = ("rule", "source", "alerts", "false_alarms", "real")
        return [dict(zip(names, row, strict=True)) for row in self._all(query.order_by(a.rule, a.source))]

    def audit_counts(self, since: float, until: float) -> list[tuple[str, str, int]]:
        """By kind and by whom: how many alerts the entries of a period are about."""
        c = t.audit.c
        query = sa.select(c.kind, c.by, sa.func.count(c.alert.distinct())).where(c.at.between(since, until))
        return [tuple(row) for row in self._all(query.group_by(c.kind, c.by))]

    def held_now(self) -> list[tuple[str, int]]:
        c = t.alerts.c
        query = sa.select(c.held_by, sa.func.count()).where(c.state == "open", c.held_by.is_not(None))
        return [tuple(row) for row in self._all(query.group_by(c.held_by))]

    def unmarked(self, count: int, **filters: str | None) -> list[Alert]:
        """A random sample of the alerts that nobody has marked."""
        wanted = [_filter(t.alerts, name, value) for name, value in filters.items() if value is not None]
        numbers = sa.select(t.alerts.c.number).where(t.alerts.c.number.not_in(sa.select(t.feedback.c.alert)), *wanted)
        chosen = t.alerts.c.number.in_(numbers.order_by(sa.func.random()).limit(count))
        return [rows.read_alert(row) for row in self._all(rows.ALERTS.where(chosen))]

    def state(self, processor: str, part: str | None = None) -> dict[str, Any]:
        space, _ = rows.state_key(processor if part is None else f"{processor}/{part}", "")
        stored = [rows.read_state(*row) for row in self._all(t.state.select().where(t.state.c.space == space))]
        return {key: json.loads(doc) for _, key, doc, expires in stored if expires is None or expires > time.time()}

    def _queued(self, alert: Record) -> list[Row]:
        queued = []
        for channel, stored in self.state("_lanes").items():
            space, key = rows.state_key(f"_outbox/{channel}", join_key(alert.key))
            for row in self._all(sa.select(t.state.c.doc).where(t.state.c.space == space, t.state.c.key == key)):
                item, lane = msgspec.json.decode(row.doc, type=Item), msgspec.convert(stored, Lane)
                if item.alert_id == alert.id:
                    waits = lane.wait_until > time.time()
                    queued.append(
                        {
                            "channel": channel,
                            "state": "resolved" if item.recovery else "firing",
                            "until": format_time(lane.wait_until) if waits else None,
                            "reason": lane.wait_reason if waits else "it is next in line",
                        }
                    )
        return queued

    def _all(self, query: Any) -> list[Any]:
        with self.database.transaction() as connection:
            return list(connection.execute(query))

    def _page(self, table: sa.Table, filters: dict[str, Any], read: Callable[[Any], T]) -> Page[T]:
        given = {name: value for name, value in filters.items() if value is not None}
        limit, cursor = min(given.pop("limit", 100), MOST), given.pop("cursor", None)
        oldest_first = given.pop("order", "newest") == "oldest"
        (position,) = table.primary_key
        query, moment = (rows.ALERTS, table.c.opened_at) if table is t.alerts else (table.select(), table.c.at)
        # An alert's events are indexed by their time, which rises with their position.
        order = [moment, position] if table is t.events and "alert_id" in given else [position]
        query = query.order_by(*(each if oldest_first else each.desc() for each in order)).limit(limit + 1)
        if cursor is not None:
            if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
                raise Refused("cursor: expected the `next` of an earlier answer")
            query = query.where(position > int(cursor) if oldest_first else position < int(cursor))
        if "since" in given:
            query = query.where(moment >= given.pop("since"))
        if "until" in given:
            query = query.where(moment < given.pop("until"))
        found = self._all(query.where(*(_filter(table, name, value) for name, value in given.items())))
        following = str(found[limit - 1]._mapping[position]) if len(found) > limit else None
        return Page([read(row) for row in found[:limit]], following)
