"""The history: events, closed alerts, notifications and the audit."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from hushbell import Alert, Reason, Refused, parse_time
from hushbell_app.web import cards
from hushbell_app.web.templating import arrival, entry_labels
from hushbell_app.web.visit import PageVisit

PAGE = 50
# A search that finds little would read the whole table, so each page looks this far back and offers to go on.
SEARCHED = 100_000
_OFFERED = 200  # sources

_FILTERS = {  # by view
    "events": ("q", "source", "verdict", "by"),
    "alerts": ("q", "source", "rule"),
    "notifications": ("q", "channel", "kind", "status"),
    "audit": ("q", "kind", "by", "channel"),
}


def _applying(visit: PageVisit, view: str) -> list[str]:
    """The filters that a view obeys. The others stay in the address, for the next tab."""
    names = list(_FILTERS[view])
    if "kind" in names and (visit.field("kind") in ("ring", "quiet", "edit")) != (view == "notifications"):
        names.remove("kind")
    return names


def _period(visit: PageVisit) -> dict[str, float | None]:
    since, until = visit.moment("since", Reason("Start")), visit.moment("until", Reason("End"))
    if since and until and until <= since:
        raise Refused("End: it must be later than the start.")
    return {"since": since, "until": until}


def _sources(visit: PageVisit) -> list[str]:
    """List the busiest sources by name, with the chosen one."""
    counts = visit.hub.history.counts("tallies", ["source"])
    busiest = [source for (source,) in sorted(counts, key=lambda key: -counts[key])[:_OFFERED]]
    return sorted({*busiest, visit.field("source")} - {""}, key=str.casefold)


def _kept_alive(visit: PageVisit, since: float | None, until: float | None) -> list[Alert]:
    """List the chosen source's problems that were repeated in a period. Such repeats leave no events."""
    chosen: Any = {"source": visit.field("source"), "until": until, "limit": PAGE, "scan": SEARCHED}
    found = {
        alert.id: alert
        for state in ("open", "closed")
        for alert in visit.hub.history.alerts(state=state, **chosen).items
    }
    repeated = (alert for alert in found.values() if alert.kind == "state" and alert.dedup_count > 1)
    return [alert.in_language(visit.language) for alert in repeated if alert.last_seen >= (since or 0)]


def _read(visit: PageVisit, view: str, period: Mapping[str, float | None]) -> dict[str, Any]:
    history = visit.hub.history
    filters: dict[str, Any] = {name: visit.field(name) or None for name in _applying(visit, view)}
    filters |= {"alert_id": visit.alert_id("alert"), **period}
    filters |= {"labels": entry_labels(visit.config, visit.language)} if view == "audit" else {}
    filters |= {"state": "closed"} if view == "alerts" else {}
    found = getattr(history, view)(limit=PAGE, scan=SEARCHED, cursor=visit.cursor("before"), **filters)
    values = {"rows": found.items, "following": found.next, "full": len(found.items) == PAGE}
    if view == "alerts":
        values["rows"] = [alert.in_language(visit.language) for alert in found.items]
        values["heard"] = history.heard([alert.id for alert in found.items])
        values["covers"] = cards.covers(history, found.items)
    elif view == "notifications":
        values["rows"] = sorted(found.items, key=lambda row: parse_time(arrival(row)), reverse=True)
    else:
        untitled = [row["alert_id"] for row in found.items if row["alert_id"] and not row.get("title")]
        named = history.alerts(alert_id=untitled, limit=PAGE)
        values["titles"] = {alert.id: alert.in_language(visit.language).title for alert in named.items}
    return values


async def page(visit: PageVisit) -> Response:
    view = visit.field("view") if visit.field("view") in _FILTERS else "events"
    values: dict[str, Any] = {
        "view": view,
        "applying": _applying(visit, view),
        "sources": await visit.read(_sources, visit),
    }
    try:
        period = _period(visit)
    except Refused as refusal:
        return await visit.render("history", 422, cause=refusal.reason, since=None, until=None, **values)
    values |= period | await visit.read(_read, visit, view, period)
    only_source = visit.field("source") and not any(map(visit.field, ("q", "verdict", "by", "alert", "before")))
    kept_alive = await visit.read(_kept_alive, visit, *period.values()) if view == "events" and only_source else []
    return await visit.render("history", cause="", kept_alive=kept_alive, **values)
