"""From a reader's filters to SQL conditions."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import sqlalchemy as sa

from hushbell._spec.event import Severity
from hushbell._spec.options import suggest
from hushbell._spec.reason import NotFound, Refused, placed
from hushbell._spec.times import parse_time
from hushbell_app.store import rows
from hushbell_app.store import schema as t

A = t.alerts.c
OPEN = A.state == "open"
# Hides the index on `state` from SQLite's planner, where another index finds far fewer rows.
ALSO_OPEN = A.state.concat("") == "open"
STATUSES = {
    "new": sa.and_(A.acknowledged == 0, A.held_by.is_(None)),
    "held": A.held_by.is_not(None),
    "acknowledged": A.acknowledged == 1,
}
_NARROW = {"gathering", "held_on", "alert_id", "dedup_key"}
_COMMON = ("limit", "cursor", "order", "scan", "since", "until", "q", "alert_id")
_OWN = {"alerts": ("status", "alone", "feedback"), "notifications": ("id",), "audit": ("channel", "labels")}


def number_of(alert_id: str) -> int:
    """0, which no alert has, for what is no id."""
    try:
        return rows.alert_number(alert_id)
    except NotFound:
        return 0


def time_column(table: sa.Table) -> Any:
    return A.opened_at if table is t.alerts else table.c.hour * 3600 if table is t.tallies else table.c.at


def conditions(table: sa.Table, filters: Mapping[str, Any]) -> list[Any]:
    given = {name: value for name, value in filters.items() if value is not None}
    known = {*_COMMON, *_OWN.get(table.name, ()), *table.c.keys()} - {"doc", "search", "why"}
    for name in filters.keys() - (known - {"q", "alert_id"} if table is t.tallies else known):
        raise Refused(
            'unknown filter "%(name)s" for %(table)s%(hint)s',
            name=f"{name:.50}",
            table=table.name,
            hint=suggest(name, known),
        )
    found, labels = [], given.pop("labels", {})
    if "q" in given:
        found.append(_search(table, given.pop("q"), labels))
    if given.get("state") == "open" and given.keys() & _NARROW:
        del given["state"]
        found.append(ALSO_OPEN)
    return found + [_condition(table, name, value) for name, value in given.items()]


def _search(table: sa.Table, text: str, labels: Mapping[str, str]) -> Any:
    """Every word must occur. An audit entry also has the words of its alert, and of its kind's label."""

    def has(word: str) -> Any:
        own = table.c.search.contains(word, autoescape=True)
        if table is not t.audit:
            return own
        of_alert = sa.exists().where(A.number == table.c.alert, A.search.contains(word, autoescape=True))
        return sa.or_(own, table.c.kind.in_([kind for kind in labels if word in labels[kind].casefold()]), of_alert)

    return sa.false() if "\0" in text else sa.and_(sa.true(), *map(has, text.casefold().split()[:10]))


def _condition(table: sa.Table, name: str, value: Any) -> Any:
    values = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if any(isinstance(each, str) and "\0" in each for each in values):
        return sa.false()
    if name in ("since", "until"):
        return _period(table, name, _seconds(name, value))
    if table is t.audit and name == "channel":  # a wait is by `LIMITER:CHANNEL`
        return sa.or_(
            table.c.by == value, sa.func.substr(table.c.by, sa.func.length(table.c.by) - len(value)) == f":{value}"
        )
    if name == "alert_id":
        numbers = [number_of(each) for each in values]
        if table is t.notifications:
            return table.c.number.in_(sa.select(t.mentions.c.notification).where(t.mentions.c.alert.in_(numbers)))
        return _one_of(A.number if table is t.alerts else table.c.alert, numbers)
    if table is t.notifications and name == "id":
        return table.c.number.in_([rows.notification_number(each) for each in values])
    return _of_alerts(name, value, values) if table is t.alerts else _one_of(table.c[name], values)


def _of_alerts(name: str, value: Any, values: list[Any]) -> Any:
    if name == "state" and value == "closed":
        return A.state != "open"
    if name == "status":
        if value not in STATUSES:
            raise Refused("%(field)s: expected one of %(names)s", field="status", names=", ".join(STATUSES))
        return STATUSES[value]
    if name == "alone":
        return sa.and_(A.held_on.is_(None), A.gathering.is_(None)) if value else sa.true()
    if name == "feedback":
        marked = sa.select(t.feedback.c.alert)
        return (
            A.number.not_in(marked) if value == "unmarked" else A.number.in_(marked.where(t.feedback.c.label == value))
        )
    if name == "severity":
        values = [Severity.parse(each).value for each in values]
    if name == "notice":
        values = [int(bool(each)) for each in values]
    if name == "held_on":
        values = [number_of(each) if isinstance(each, str) else each for each in values]
    return _one_of(A[name], values)


def _one_of(column: Any, values: list[Any]) -> Any:
    return column == values[0] if len(values) == 1 else column.in_(values)


def _period(table: sa.Table, name: str, seconds: float) -> Any:
    if table is t.tallies:
        hour = int(max(min(seconds, 2**40), 0) // 3600)
        return table.c.hour >= hour if name == "since" else table.c.hour <= hour
    return time_column(table) >= seconds if name == "since" else time_column(table) < seconds


def _seconds(name: str, value: object) -> float:
    try:
        if isinstance(value, datetime) and value.tzinfo is None:
            raise Refused("a datetime needs a time zone")
        return value if isinstance(value, int | float) else parse_time(value)
    except Refused as error:
        raise Refused(placed(name, error)) from None
