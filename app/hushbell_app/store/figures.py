"""The read model's counts."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa

from hushbell._spec.event import Severity
from hushbell._spec.options import suggest
from hushbell._spec.reason import Refused
from hushbell_app.store import rows
from hushbell_app.store import schema as t
from hushbell_app.store.filters import A, conditions, time_column

_COUNTED: dict[str, tuple[sa.Table, Any]] = {
    "alerts": (t.alerts, sa.func.count()),
    "events": (t.events, sa.func.count()),
    "tallies": (t.tallies, sa.func.sum(t.tallies.c["count"])),
    "notifications": (t.notifications, sa.func.count()),
    "audit": (t.audit, sa.func.count()),
    "audited_alerts": (t.audit, sa.func.count(t.audit.c.alert.distinct())),
}
_READ: dict[str, Any] = {
    "severity": Severity,
    "held_on": rows.alert_id,
    "alert_id": rows.alert_id,
    "hour": int,
    "notice": bool,
}


def _group(table: sa.Table, name: str) -> Any:
    groups = {column.name: column for column in table.c if column.name not in ("doc", "search", "why")}
    extra: dict[str, Any] = {"hour": sa.cast(sa.func.floor(time_column(table) / 3600), sa.BigInteger)}
    if table is t.alerts:
        extra |= {"feedback": t.feedback.c.label, "held": A.held_by.is_not(None), "alert_id": A.number}
    if "alert" in groups:
        extra["alert_id"] = table.c.alert
    known = extra | groups
    if name not in known:
        raise Refused(
            'by: %(table)s cannot be counted by "%(name)s"%(hint)s',
            table=table.name,
            name=f"{name:.50}",
            hint=suggest(name, known),
        )
    return known[name].label(f"by_{name}")


def counts(connection: sa.Connection, of: str, by: Sequence[str], filters: Mapping[str, Any]) -> dict[Any, int]:
    if of not in _COUNTED:
        raise Refused('nothing called "%(of)s" can be counted%(hint)s', of=f"{of:.50}", hint=suggest(of, _COUNTED))
    table, figure = _COUNTED[of]
    by = [by] if isinstance(by, str) else by
    groups = [_group(table, name) for name in by]
    rows_of = table.outerjoin(t.feedback, t.feedback.c.alert == A.number) if "feedback" in by else table
    query = sa.select(*groups, figure).select_from(rows_of).where(*conditions(table, filters)).group_by(*groups)
    return {
        tuple(_READ[name](value) if name in _READ else value for name, value in zip(by, key, strict=True)): int(count)
        for *key, count in connection.execute(query)
        if count
    }


@cache
def activity(bars: int) -> Any:
    """Counting each bar as a range of the index needs no sorting, however many events an alert has."""
    since, step, e = sa.bindparam("since", type_=sa.Double), sa.bindparam("step", type_=sa.Double), t.events.c
    counted = (
        sa.select(sa.func.count())
        .where(e.alert == A.number, e.at >= since + bar * step, e.at < since + (bar + 1 + (bar == bars - 1)) * step)
        .scalar_subquery()
        for bar in range(bars)
    )
    return sa.select(A.number, *counted).where(A.number.in_(sa.bindparam("numbers", expanding=True)))
