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
    "notifications": ("q", "channel", "kind", "status"),
    "audit": ("q", "kind", "by"),
}


def _applying(visit: PageVisit, view: str) -> list[str]:
    """The filters that a view obeys. The others stay in the address, for the next tab."""
    names = list(_FILTERS[view])
    if "kind" in names and (visit.field("kind") in ("ring", "quiet", "edit")) != (view == "notifications"):
        names.remove("kind")
    return names


def _read(visit: PageVisit, view: str) -> dict[str, Any]:
    history = visit.hub.history
    filters: dict[str, Any] = {name: visit.field(name) or None for name in _applying(visit, view)}
    filters |= {"alert_id": visit.alert_id("alert"), "since": visit.moment("since"), "until": visit.moment("until")}
    filters |= {"state": "closed"} if view == "alerts" else {}
    found = getattr(history, view)(limit=PAGE, scan=SEARCHED, cursor=visit.cursor("before"), **filters)
    values = {"rows": found.items, "following": found.next, "full": len(found.items) == PAGE}
    if view == "alerts":
        values["rows"] = [alert.in_language(visit.language) for alert in found.items]
        values["heard"] = history.heard([alert.id for alert in found.items])
    elif view != "notifications":
        untitled = [row["alert_id"] for row in found.items if row["alert_id"] and not row.get("title")]
        named = history.alerts(alert_id=untitled, limit=PAGE)
        values["titles"] = {alert.id: alert.in_language(visit.language).title for alert in named.items}
    return values


async def page(visit: PageVisit) -> Response:
    view = visit.field("view") if visit.field("view") in _FILTERS else "events"
    return await visit.render(
        "history", view=view, applying=_applying(visit, view), **await visit.read(_read, visit, view)
    )
