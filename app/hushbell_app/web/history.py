"""The history: events, closed alerts, notifications and the audit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa
from starlette.responses import Response

from hushbell import Event, Notification
from hushbell._state.records import decode_record
from hushbell._store import schema as t
from hushbell._store.rows import alert_number
from hushbell_app.web.visit import Visit, off_loop

PAGE = 50
# A search that finds little would read the whole table, so each page looks this far back and offers to go on.
SEARCHED = 100_000


class View(NamedTuple):
    table: sa.Table
    read: Callable[[str], Any]
    searched: tuple[str, ...]
    exact: tuple[str, ...]


VIEWS = {
    "events": View(t.events, msgspec.json.Decoder(Event).decode, ("doc",), ("source", "verdict", "by")),
    "alerts": View(t.alerts, decode_record, ("search",), ("source", "rule")),
    "notifications": View(t.notifications, msgspec.json.Decoder(Notification).decode, ("doc",), ("channel",)),
    "audit": View(t.audit, msgspec.json.decode, ("kind", "by", "reason"), ("kind", "by")),
}


def _filters(visit: Visit, view: View) -> list[Any]:
    c = view.table.c
    filters: list[Any] = [c[name] == visit.field(name) for name in view.exact if visit.field(name)]
    # SQLite's LIKE ignores letter case as it is, and lower() would double the cost.
    fits = sa.Column.icontains if visit.service.database.shared else sa.Column.contains
    for word in visit.field("q").lower().split()[:10]:
        filters.append(sa.or_(*(fits(c[name], word, autoescape=True) for name in view.searched)))
    if view.table is t.alerts:
        filters.append(c.state != "open")
    elif "alert" in c and visit.field("alert"):
        filters.append(c.alert == alert_number(visit.field("alert")))
    return filters


def _titles(connection: sa.Connection, numbers: list[int]) -> dict[int, str]:
    docs = connection.scalars(sa.select(t.alerts.c.doc).where(t.alerts.c.number.in_(numbers)))
    return {alert.number: alert.title for alert in map(decode_record, docs)}


def _read(visit: Visit, view: View) -> dict[str, Any]:
    (position,) = view.table.primary_key
    ends = sa.select(*(sa.select(end(position)).scalar_subquery() for end in (sa.func.min, sa.func.max)))
    with visit.service.database.snapshot() as connection:
        first, last = connection.execute(ends).one()
        before = visit.number("before") or (last or 0) + 1
        of_one = visit.field("alert") and "alert" in view.table.c
        floor = 0 if of_one else before - SEARCHED
        # An alert's events are indexed by their time, which rises with their position.
        order = [view.table.c.at.desc(), position.desc()] if of_one and view.table is t.events else [position.desc()]
        query = view.table.select().where(position < before, position >= floor, *_filters(visit, view))
        found = connection.execute(query.order_by(*order).limit(PAGE + 1)).all()
        titles = _titles(connection, [row.alert for row in found]) if view.table is t.audit else {}
    full = len(found) > PAGE
    following = found[PAGE - 1]._mapping[position] if full else floor if first and floor > first else 0
    rows = [(row, view.read(row.doc)) for row in found[:PAGE]]
    return {"rows": rows, "titles": titles, "following": following, "full": full}


async def page(visit: Visit) -> Response:
    name = visit.field("view") if visit.field("view") in VIEWS else "events"
    return await visit.render("history", view=name, **await off_loop(_read, visit, VIEWS[name]))
