"""From the engine's records to rows."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from msgspec.structs import astuple

from hushbell._spec.event import Event, Severity
from hushbell._spec.notification import Notification
from hushbell._spec.reason import NotFound, Reason, pack
from hushbell._state.codec import encode
from hushbell._state.journal import AuditRow, Changes, DeliveryRow, EventRow, StateRow
from hushbell._state.records import Record
from hushbell_app.store import schema as t

WITH_REPEATS = t.alerts.outerjoin(t.repeats, t.repeats.c.alert == t.alerts.c.number)
ALERTS = sa.select(
    *t.alerts.c["number", "doc"],
    *t.repeats.c["dedup_count", "last_seen", "ends_at"],
    *t.alerts.c["state", "source", "dedup_key", "severity", "opened_at"],
).select_from(WITH_REPEATS)

Values = tuple[Any, ...]
_LONGEST_NAME = 300


def alert_number(alert_id: str) -> int:
    if not re.fullmatch(r"a[1-9]\d{0,17}", alert_id, re.ASCII):
        raise NotFound('no alert "%(id)s"', id=alert_id[:64])
    return int(alert_id[1:])


def notification_number(notification_id: str) -> int:
    """0, which no notification has, for what is no id."""
    parts = re.fullmatch(r"n[0-9a-f]+-([0-9]{1,18})", notification_id)
    return int(parts[1]) if parts else 0


def alert_id(number: int | None) -> str | None:
    return None if number is None else f"a{number}"


def _number(alert_id: str | None) -> int | None:
    return int(alert_id[1:]) if alert_id and alert_id[1:].isdecimal() and len(alert_id) < 20 else None


def _json(value: object) -> str:
    return encode(value).decode()


def state_key(space: str, key: str) -> tuple[str, str]:
    return _short(space), _short(key)


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:_LONGEST_NAME]}#{hashlib.sha256(name.encode()).hexdigest()}"


def read_state(space: str, key: str, long_name: str | None, expires_at: float | None, doc: str) -> StateRow:
    if long_name:
        space, key = json.loads(long_name)
    return space, key, doc.encode(), expires_at


def _alert(a: Record) -> Values:
    held, gathering = a.held, a.gathering
    titles = _translated_titles(a)
    search = _words(a.id, a.title, a.type, a.source, a.source_ref, a.dedup_key, *titles, *a.tags.values(), a.body)
    return (
        *(a.number, a.state, a.source, a.dedup_key, a.rule, int(a.severity), int(a.acknowledged)),
        *(held and held.by, _number(held.on[0]) if held and held.on else None, gathering and gathering.id),
        *(
            a.opened_at,
            a.closed_at,
            search,
            _json(a),
            int(a.kind == "message" and a.severity < Severity.ERROR),
        ),
    )


def _state(space: str, key: str, doc: bytes, expires_at: float | None) -> Values:
    if len(space) <= _LONGEST_NAME >= len(key):
        return space, key, None, expires_at, doc.decode()
    return *state_key(space, key), json.dumps([space, key]), expires_at, doc.decode()


@lru_cache(maxsize=1024, typed=True)
def _why(reason: str) -> str | None:
    return _json(pack(reason)) if isinstance(reason, Reason) else None


@lru_cache(maxsize=1024, typed=True)
def _trail(*lines: str) -> str:
    return _json([pack(each) for each in lines])


def _words(*texts: str | None) -> str:
    """Return what a search looks through. It looks for single words, so a long text needs each only once."""
    text = " ".join(filter(None, texts)).casefold()
    return text if len(text) < 1000 else " ".join(dict.fromkeys(text.split()))


def _translated_titles(titled: Event | Record | None) -> list[str]:
    return [each.get("title", "") for each in titled.translations.values()] if titled and titled.translations else []


def _event(row: EventRow, translated: Mapping[str | None, Record]) -> Values:
    """An event without a title, such as a bare recovery, is found by its alert's."""
    e, r = row.event, row.receipt
    titles = _translated_titles(e if e.title else translated.get(r.alert_id))
    names = e.title or row.title, *titles, e.type, e.source_ref, e.source, r.dedup_key, r.by, r.reason
    return (
        *(row.at, e.source, r.verdict, str(r.reason), _number(r.alert_id), r.dedup_key, r.by, row.rule),
        *(
            _trail(*row.trail),
            _json(e),
            _why(r.reason),
            _words(*names, *e.tags.values(), e.body),
        ),
        int(row.derived),
    )


def _audit(r: AuditRow) -> Values:
    entry = r.at, r.kind, r.by, str(r.reason), _number(r.alert_id)
    return *entry, _json(r.detail), _why(r.reason), _words(r.kind, r.by, r.reason)


def _notification(sent: Notification) -> Values:
    kind = "edit" if sent.edits else "quiet" if sent.quiet else "ring"
    words = _words(sent.title, sent.channel, sent.body)
    return notification_number(sent.id), sent.at, sent.channel, "sending", _json(sent), kind, words


def _delivery(r: DeliveryRow) -> Values:
    return r.at, notification_number(r.notification_id), r.attempt, r.outcome, str(r.detail), _why(r.detail)


def writes(changes: Changes) -> Iterator[tuple[str, list[Values]]]:
    """Each of the store's statements, with its rows in the order of the table's columns."""
    journal = changes.journal
    yield "alerts", [_alert(alert) for alert in changes.alerts]
    yield "repeats", [(a.number, a.dedup_count, a.last_seen, a.ends_at) for a in changes.touched]
    yield "no_more_repeats", [(a.number,) for a in changes.alerts if a.state != "open" and a.dedup_count > 1]
    yield "state", [_state(*row) for row in changes.state]
    yield "forget", [state_key(*name) for name in changes.forgotten]
    translated: dict[str | None, Record] = {alert.id: alert for alert in changes.alerts if alert.translations}
    yield "events", [_event(row, translated) for row in journal.events]
    yield "spans", [astuple(span) for span in journal.spans]
    yield "actions", [(*astuple(row)[:-1], _json(row.body)) for row in journal.actions]
    yield "audit", [_audit(row) for row in journal.audit]
    yield "notifications", [_notification(each) for each in journal.notifications]
    sent = [(notification_number(each.id), each) for each in journal.notifications]
    yield "mentions", [(_number(alert.id), number, each.at) for number, each in sent for alert in each.alerts]
    yield "mentions", [(_number(alert), notification_number(post), at) for alert, post, at in journal.takeovers]
    yield "status", [(status, notification_number(name)) for name, status in journal.statuses.items()]
    yield "deliveries", [_delivery(row) for row in journal.deliveries]
    retried = (row for row in journal.deliveries if row.outcome == "sent" and row.attempt > 1)
    yield "arrived", [(row.at, notification_number(row.notification_id)) for row in retried]
    counts: Counter[Values] = Counter()
    for (hour, source, *rest), count in journal.tallies.items():
        counts[hour, source[:200], *rest] += count
    yield "tallies", [(*key, count) for key, count in counts.items()]
    yield "feedback", [(at, label, _number(alert)) for alert, (at, label) in journal.feedback.items() if label]
    yield "no_feedback", [(_number(alert),) for alert, (_, label) in journal.feedback.items() if not label]
    yield "pictures", [(each.id, at, each.content_type, each.data) for at, each in journal.pictures]
    yield "set_aside", [(at, row.place, row.doc.replace("\0", "\ufffd")) for at, row in journal.set_aside]
