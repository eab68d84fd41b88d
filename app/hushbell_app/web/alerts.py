"""The page of open alerts, and what operators do to alerts."""

import asyncio
from typing import Any

from starlette.responses import Response

from hushbell import Alert, Reason, Refused
from hushbell_app.web import cards
from hushbell_app.web.buttons import plugin_buttons
from hushbell_app.web.visit import PageVisit, Problem

MOST_AT_ONCE = 1000
_FILTERS = {"q": "q", "source": "source", "rule": "rule", "zone": "gathering", "severity": "severity"}
_MARKS = {"false_alarm": Reason("Marked as a false alarm."), "real": Reason("Marked as real.")}
_ACTIONS = ("ack", "resolve", "release")
_NOTHING = Reason("Nothing changed: no open alert was chosen.")


def _filters(visit: PageVisit) -> dict[str, Any]:
    filters: dict[str, Any] = {name: visit.field(field) for field, name in _FILTERS.items() if visit.field(field)}
    if visit.field("status") in ("new", "held", "acknowledged"):
        filters["status"] = visit.field("status")
    if under := visit.alert_id("under"):
        filters["held_on"] = under
    if visit.field("post"):
        filters["alert_id"] = visit.hub.history.mentioned(visit.field("post"))
    return filters


async def page(visit: PageVisit) -> Response:
    def read() -> dict[str, Any]:
        filters = _filters(visit)
        shown, following = cards.listing(visit, filters, visit.cursor("after"))
        counts = cards.counts(visit.hub.history)
        return {"cards": shown, "following": following, "counts": counts, "filtered": bool(filters)}

    return await visit.render("alerts", **await visit.read(read))


def _chosen(visit: PageVisit) -> list[Alert]:
    history, fields = visit.hub.history, visit.fields
    pages = [
        history.alerts(alert_id=fields.getlist("alert"), order="worst", limit=MOST_AT_ONCE),
        history.alerts(gathering=fields.getlist("zone"), state="open", order="worst", limit=MOST_AT_ONCE),
    ]
    found = {alert.id: alert for each in pages for alert in each.items}
    if len(found) > MOST_AT_ONCE or any(each.next for each in pages):
        raise Problem("too_many", 413)
    return list(found.values())


async def act(visit: PageVisit) -> Response:
    action, buttons = visit.field("do"), plugin_buttons(visit.config)
    if action not in (known := (*_ACTIONS, *buttons, *_MARKS)):
        raise Refused(f"do: expected one of {', '.join(known)}")
    alerts = await visit.read(_chosen, visit)
    ids = [alert.id for alert in alerts if alert.state == "open"]
    if action in _MARKS:
        visit.require("admin")
        await asyncio.gather(*(visit.act("feedback", {"alert_id": alert.id, "label": action}) for alert in alerts))
        done: str = _MARKS[action] if alerts else _NOTHING
    elif not ids:
        done = _NOTHING
    elif action in buttons:
        length = {"for": visit.field("for")} if buttons[action].timed and visit.field("for") else {}
        done = (await visit.act(action, {"alert_ids": ids, **length})).get("text") or Reason("Done.")
    else:
        done = _done(action, len((await visit.act(action, {"alert_ids": ids}))["items"]))
    return visit.redirect(visit.back, done=done)


def _done(action: str, count: int) -> str:
    if action == "release" or not count:
        return Reason("Released.") if count else _NOTHING
    if action == "ack":
        return Reason("Acknowledged 1 alert.") if count == 1 else Reason("Acknowledged %(n)s alerts.", n=count)
    return Reason("Resolved 1 alert.") if count == 1 else Reason("Resolved %(n)s alerts.", n=count)
