"""The read model on SQL."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import sqlalchemy as sa

from hushbell._spec.alert import Alert
from hushbell._spec.picture import Picture
from hushbell._spec.reason import Reason, Refused, unpack
from hushbell._spec.times import format_time
from hushbell._state.codec import decode, decode_json
from hushbell._state.records import Record, decode_record, join_key
from hushbell_app.spec.history import Page, Row
from hushbell_app.store import export, figures, reading, rows
from hushbell_app.store import schema as t
from hushbell_app.store.database import Database
from hushbell_app.store.filters import ALSO_OPEN, A, conditions, number_of

T = TypeVar("T")
MOST = 1000
_IN_STORY = 200
_STEP = 2**48  # a cursor of the order `worst` is the severity times this, plus the alert's number


def _readable(read: Callable[[Any], T], found: Iterable[Any]) -> Iterator[T]:
    """One damaged row must not take its listing with it."""
    for row in found:
        with suppress(ValueError):
            yield read(row)


def _position(cursor: object) -> int:
    if not (isinstance(cursor, str) and cursor.isascii() and cursor.isdigit() and len(cursor) < 19):
        raise Refused("cursor: expected the `next` of an earlier answer")
    return int(cursor)


def _limit(limit: object) -> int:
    if not isinstance(limit, int) or limit < 1:
        raise Refused("limit: expected a whole number above 0")
    return min(limit, MOST)


class SqlHistory:
    """The `History` protocol."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def alert(self, alert_id: str) -> Record | None:
        found = self._all(rows.ALERTS.where(A.number == number_of(alert_id)))
        return reading.alert(found[0]) if found else None

    def alerts(self, **filters: Any) -> Page[Alert]:
        if filters.get("order") not in ("worst", "random"):
            return self._page(t.alerts, filters, reading.alert)
        order, limit = filters.pop("order"), _limit(filters.pop("limit", 100))
        cursor, wanted = filters.pop("cursor", None), conditions(t.alerts, filters)
        if order == "random":
            sample = sa.select(A.number).where(*wanted).order_by(sa.func.random()).limit(limit)
            return Page([reading.alert(row) for row in self._all(rows.ALERTS.where(A.number.in_(sample)))], None)
        if cursor is not None:
            wanted.append(sa.tuple_(A.severity, A.number) < divmod(_position(cursor), _STEP))
        return self._worst_first(wanted, limit)

    def gatherings(self, *, limit: int = 100, cursor: str | None = None) -> Page[Alert]:
        worst = sa.func.max(sa.cast(A.severity, sa.BigInteger) * _STEP + A.number)
        query = sa.select(worst).where(A.gathering.is_not(None), ALSO_OPEN, A.held_on.is_(None)).group_by(A.gathering)
        if cursor is not None:
            query = query.having(worst < _position(cursor))
        ranks = self._all(query.order_by(worst.desc()).limit(_limit(limit) + 1))
        return self._worst_first([A.number.in_([rank % _STEP for (rank,) in ranks])], _limit(limit))

    def cursor_after(self, alert: Alert) -> str:
        return str(alert.severity * _STEP + number_of(alert.id))

    def events(self, **filters: Any) -> Page[Row]:
        return self._page(t.events, filters, reading.event)

    def audit(self, **filters: Any) -> Page[Row]:
        return self._page(t.audit, filters, reading.audit)

    def notifications(self, **filters: Any) -> Page[Row]:
        page = self._page(t.notifications, filters, reading.notification)
        by_number = {rows.notification_number(each["id"]): each for each in page.items}
        query = t.deliveries.select().where(t.deliveries.c.notification.in_(by_number)).order_by(t.deliveries.c.id)
        for number, attempt in _readable(lambda row: (row.notification, reading.delivery(row)), self._all(query)):
            by_number[number]["deliveries"].append(attempt)
        if wanted := filters.get("id"):  # after a restore, another notification may have the number
            ids = [wanted] if isinstance(wanted, str) else wanted
            return Page([each for each in page.items if each["id"] in ids], page.next)
        return page

    def story(self, alert_id: str) -> Row | None:
        alert = self.alert(alert_id)
        if alert is None:
            return None
        events = self.events(alert_id=alert_id, limit=_IN_STORY)
        first = self.events(alert_id=alert_id, limit=1, order="oldest").items if events.next else []
        notifications = self.notifications(alert_id=alert_id, limit=_IN_STORY).items[::-1]
        if events.items and alert.state == "resolved" and not alert.resolved_by:
            last = events.items[0]  # a processor may have read a message as the recovery
            last["ended_it"] = last["kind"] != alert.kind and last["received_at"] == format_time(alert.closed_at or 0)
        return alert.to_json() | {
            "feedback": self.marks([alert_id]).get(alert_id),
            "told": {
                each["channel"]: mention["severity"]
                for each in notifications
                for mention in each["alerts"]
                if each["status"] == "sent" and (mention["source"], mention["dedup_key"]) == alert.key[:2]
                if not alert.digest or mention["id"] == alert.id
                if mention["state"] == "firing"
            },
            "events": [*first, *reversed(events.items)],
            "more_events": events.next is not None,
            "audit": self.audit(alert_id=alert_id, limit=_IN_STORY).items[::-1],
            "notifications": notifications,
            "timers": [
                {"by": name.partition("/")[0].lstrip("_"), "name": name.partition("/")[2], "at": format_time(due)}
                for name, due in sorted(alert.timers.items(), key=lambda timer: timer[1])
            ],
            "queued": list(self._queued(alert)),
        }

    def counts(self, of: str, by: Sequence[str] = (), **filters: Any) -> dict[tuple[Any, ...], int]:
        with self._database.transaction() as connection:
            return figures.counts(connection, of, by, filters)

    def activity(self, alert_ids: Collection[str], since: float, until: float, bars: int) -> dict[str, list[int]]:
        bars = max(1, min(bars, 100))
        values = {"numbers": list(map(number_of, alert_ids)), "since": since, "step": (until - since) / bars}
        return {f"a{number}": counts for number, *counts in self._all(figures.activity(bars), values)}

    def heard(self, alert_ids: Collection[str]) -> dict[str, list[str]]:
        m, n = t.mentions.c, t.notifications.c
        query = sa.select(m.alert, n.channel).where(m.alert.in_(list(map(number_of, alert_ids))))
        found = defaultdict(list)
        for number, channel in self._all(query.where(m.notification == n.number, n.status == "sent").distinct()):
            found[f"a{number}"].append(channel)
        return {alert_id: sorted(channels) for alert_id, channels in found.items()}

    def queued(self, alerts: Collection[Alert]) -> dict[str, list[str]]:
        keys = [rows.state_key("", join_key(alert.key))[1] for alert in alerts if isinstance(alert, Record)]
        spaces = [f"_outbox/{channel}" for channel in self.state("_lanes")]
        query = sa.select(t.state.c.space, t.state.c.doc).where(t.state.c.space.in_(spaces), t.state.c.key.in_(keys))
        items = list(_readable(lambda row: (row.space.partition("/")[2], decode(row.doc)), self._all(query)))
        items += [(channel, item) for channel, flight in self.state("_flights").items() for item in flight["items"]]
        found, ids = defaultdict(set), {alert.id for alert in alerts}
        for channel, item in items:
            if item.get("alert_id") in ids and not item.get("update"):
                found[item["alert_id"]].add(channel)
        return {alert_id: sorted(channels) for alert_id, channels in found.items()}

    def mentioned(self, notification_id: str) -> list[str]:
        m, n, number = t.mentions.c, t.notifications.c, rows.notification_number(notification_id)
        same = n.doc.startswith(f'{{"id":"{notification_id}"', autoescape=True) if number else sa.false()
        query = sa.select(m.alert).where(m.notification == number, n.number == number, same).order_by(m.alert)
        return [f"a{alert}" for (alert,) in self._all(query)]

    def marks(self, alert_ids: Collection[str]) -> dict[str, str]:
        c = t.feedback.c
        found = self._all(sa.select(c.alert, c.label).where(c.alert.in_(list(map(number_of, alert_ids)))))
        return {f"a{number}": label for number, label in found}

    def export(self, since: float | None = None, until: float | None = None) -> Iterator[Row]:
        with self._database.snapshot() as connection:
            yield from export.lines(connection, since, until or time.time())

    def tallies(self, since: float, until: float) -> list[Row]:
        names = ("source", "rule", "verdict", "by")
        found = self.counts("tallies", names, since=since, until=until)
        return [dict(zip(names, key, strict=True), count=count) for key, count in sorted(found.items())]

    def feedback(self, limit: int = 5000) -> list[Row]:
        def read(row: Any) -> Row:
            return decode_record(row.doc).to_json() | {"feedback": row.label, "feedback_at": format_time(row.at)}

        return list(_readable(read, self._all(t.feedback.select().order_by(t.feedback.c.at.desc()).limit(limit))))

    def picture(self, picture_id: str) -> Picture | None:
        found = self._all(t.pictures.select().where(t.pictures.c.digest == picture_id)) if picture_id.isalnum() else []
        return Picture(picture_id, found[0].content_type, bytes(found[0].data)) if found else None

    def state(self, processor: str, part: str | None = None, key: str | None = None) -> dict[str, Any]:
        space, short = rows.state_key(processor if part is None else f"{processor}/{part}", key or "")
        query = t.state.select().where(t.state.c.space == space, sa.true() if key is None else t.state.c.key == short)
        stored = _readable(lambda row: rows.read_state(*row), self._all(query))
        live = (row for row in stored if row[3] is None or row[3] > time.time())
        return dict(_readable(lambda row: (row[1], decode_json(row[2])), live))

    def restored_at(self) -> float | None:
        return self.state(t.RESTORED["space"]).get(t.RESTORED["key"])

    def note(self, processor: str, alert: Alert) -> Any:
        return alert.notes.get(processor) if isinstance(alert, Record) else None

    def _queued(self, alert: Record) -> Iterator[Row]:
        for channel, lane in self.state("_lanes").items():
            for item in self.state("_outbox", channel, join_key(alert.key)).values():
                if item.get("alert_id") == alert.id:
                    until = lane.get("wait_until") or 0
                    waits = until > time.time()
                    yield {
                        "channel": channel,
                        "state": "resolved" if item.get("recovery") else "firing",
                        "until": format_time(until) if waits else None,
                        "reason": unpack(lane.get("wait_reason", "")) if waits else Reason("it is next in line"),
                    }

    def _all(self, query: Any, values: Mapping[str, Any] | None = None) -> list[Any]:
        with self._database.transaction() as connection:
            return list(connection.execute(query, values))

    def _worst_first(self, wanted: list[Any], limit: int) -> Page[Alert]:
        query = rows.ALERTS.where(*wanted).order_by(A.severity.desc(), A.number.desc()).limit(limit + 1)
        found = [reading.alert(row) for row in self._all(query)]
        return Page(found[:limit], self.cursor_after(found[limit - 1]) if len(found) > limit else None)

    def _page(self, table: sa.Table, filters: dict[str, Any], read: Callable[[Any], T]) -> Page[T]:
        paging = {name: filters[name] for name in ("limit", "cursor", "order", "scan") if filters.get(name) is not None}
        wanted = conditions(table, {name: value for name, value in filters.items() if name not in paging})
        limit, order = _limit(paging.get("limit", 100)), paging.get("order", "newest")
        if order not in ("newest", "oldest"):
            raise Refused("order: expected newest or oldest")
        (position,) = table.primary_key
        start, beyond = _position(paging["cursor"]) if "cursor" in paging else None, None
        if start is not None:
            wanted.append(position > start if order == "oldest" else position < start)
        if "scan" in paging and order == "newest" and not filters.get("alert_id"):
            floor, beyond = self._window(table, filters, start, paging["scan"])
            wanted.append(position >= floor)
        # An alert's events are indexed by their time, which rises with their position.
        keys = [table.c.at, position] if table is t.events and filters.get("alert_id") else [position]
        query = (rows.ALERTS if table is t.alerts else table.select()).where(*wanted)
        found = self._all(query.order_by(*(k if order == "oldest" else k.desc() for k in keys)).limit(limit + 1))
        following = str(found[limit - 1]._mapping[position]) if len(found) > limit else beyond
        return Page(list(_readable(read, found[:limit])), following)

    def _window(self, table: sa.Table, filters: dict[str, Any], start: int | None, size: int) -> tuple[int, str | None]:
        """The lowest position that a scan reads, and the cursor that goes on from there if there are older rows."""
        (position,) = table.primary_key
        period = conditions(table, {name: filters.get(name) for name in ("since", "until")})
        by = position if table is t.alerts or not period else table.c.at
        ends = [sa.select(position).where(*period).order_by(each).limit(1) for each in (by, by.desc())]
        first, last = self._all(sa.select(*(end.scalar_subquery() for end in ends)))[0]
        floor = (start or (last or 0) + 1) - size
        return (floor, str(floor)) if first and floor > first else (0, None)
