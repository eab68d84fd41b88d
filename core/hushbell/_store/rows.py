"""From the engine's records to rows, and back."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from msgspec.structs import force_setattr

from hushbell._spec.errors import NotFound
from hushbell._state.records import Changes, Record, StateRow, decode_record, encode
from hushbell._store import schema as t

WITH_REPEATS = t.alerts.outerjoin(t.repeats, t.repeats.c.alert == t.alerts.c.number)
ALERTS = sa.select(t.alerts.c.number, t.alerts.c.doc, *t.repeats.c["dedup_count", "last_seen", "ends_at"]).select_from(
    WITH_REPEATS
)

Values = tuple[Any, ...]
_LONGEST_NAME = 300


def alert_number(alert_id: str) -> int:
    if not re.fullmatch(r"a[1-9]\d{0,17}", alert_id, re.ASCII):
        raise NotFound(f'no alert "{alert_id:.64}"')
    return int(alert_id[1:])


def notification_number(notification_id: str) -> int:
    return int(notification_id.rpartition("-")[2])


def _number(alert_id: str | None) -> int | None:
    return int(alert_id[1:]) if alert_id else None


def _json(value: object) -> str:
    return encode(value).decode()


def read_alert(row: Sequence[Any]) -> Record:
    """A row of `ALERTS`. A keep-alive writes only to `repeats`, which is therefore newer than the document."""
    _, doc, dedup_count, last_seen, ends_at = row
    alert = decode_record(doc)
    if dedup_count is not None:
        force_setattr(alert, "dedup_count", dedup_count)
        force_setattr(alert, "last_seen", last_seen)
        force_setattr(alert, "ends_at", ends_at)
    return alert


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
    search = " ".join((a.id, a.title, a.source, a.source_ref, a.dedup_key, a.body[:200], *a.tags.values()))[:1000]
    return (
        *(a.number, a.state, a.source, a.dedup_key, a.rule, int(a.severity), int(a.acknowledged)),
        *(held and held.by, _number(held.on[0]) if held and held.on else None, gathering and gathering.id),
        *(a.opened_at, a.closed_at, search.lower(), _json(a)),
    )


def _state(space: str, key: str, doc: bytes, expires_at: float | None) -> Values:
    if len(space) <= _LONGEST_NAME >= len(key):
        return space, key, None, expires_at, doc.decode()
    return *state_key(space, key), json.dumps([space, key]), expires_at, doc.decode()


def writes(changes: Changes) -> Iterator[tuple[str, list[Values]]]:
    """Each of the store's statements, with its rows in the order of the table's columns."""
    journal = changes.journal
    yield "alerts", [_alert(alert) for alert in changes.alerts]
    yield "repeats", [(a.number, a.dedup_count, a.last_seen, a.ends_at) for a in changes.touched]
    yield "no_more_repeats", [(a.number,) for a in changes.alerts if a.state != "open" and a.dedup_count > 1]
    yield "state", [_state(*row) for row in changes.state]
    yield "forget", [state_key(*name) for name in changes.forgotten]
    yield (
        "events",
        [
            (
                *(row.at, row.event.source, row.receipt.verdict, row.receipt.reason, _number(row.receipt.alert_id)),
                *(row.receipt.dedup_key, row.receipt.by, row.rule, _json(row.trail), _json(row.event)),
            )
            for row in journal.events
        ],
    )
    yield "audit", [(r.at, r.kind, r.by, r.reason, _number(r.alert_id), _json(r.detail)) for r in journal.audit]
    sent = [(notification_number(each.id), each) for each in journal.notifications]
    yield "notifications", [(number, each.at, each.channel, "sending", _json(each)) for number, each in sent]
    yield "mentions", [(_number(alert.id), number, each.at) for number, each in sent for alert in each.alerts]
    yield "status", [(status, notification_number(name)) for name, status in journal.statuses.items()]
    yield (
        "deliveries",
        [(r.at, notification_number(r.notification_id), r.attempt, r.outcome, r.detail) for r in journal.deliveries],
    )
    counts: Counter[Values] = Counter()
    for (hour, source, *rest), count in journal.tallies.items():
        counts[hour, source[:200], *rest] += count
    yield "tallies", [(*key, count) for key, count in counts.items()]
    yield "feedback", [(at, label, _number(alert_id)) for alert_id, (at, label) in journal.feedback.items()]
