"""The history: events, closed alerts, notifications and the audit."""

from typing import Any

from starlette.responses import Response

from hushbell_app.web.visit import PageVisit

PAGE = 50
# A search that finds little would read the whole table, so each page looks this far back and offers to go on.
SEARCHED = 100_000

_FILTERS = {  # by view
    "events": ("q", "source", "verdict", "by"),
    "alerts": ("q", "source", "rule"),
    "notifications": ("q", "channel"),
    "audit": ("q", "kind", "by"),
}


def _read(visit: PageVisit, view: str) -> dict[str, Any]:
    history = visit.hub.history
    filters = {name: visit.field(name) or None for name in _FILTERS[view]}
    filters |= {"state": "closed"} if view == "alerts" else {"alert_id": visit.alert_id("alert")}
    found = getattr(history, view)(limit=PAGE, scan=SEARCHED, cursor=visit.cursor("before"), **filters)
    values = {"rows": found.items, "following": found.next, "full": len(found.items) == PAGE}
    if view == "alerts":
        values["rows"] = [alert.in_language(visit.language) for alert in found.items]
        values["heard"] = history.heard([alert.id for alert in found.items])
    elif view == "audit":
        named = history.alerts(alert_id=[row["alert_id"] for row in found.items if row["alert_id"]], limit=PAGE)
        values["titles"] = {alert.id: alert.in_language(visit.language).title for alert in named.items}
    return values


async def page(visit: PageVisit) -> Response:
    view = visit.field("view") if visit.field("view") in _FILTERS else "events"
    return await visit.render("history", view=view, **await visit.read(_read, visit, view))
