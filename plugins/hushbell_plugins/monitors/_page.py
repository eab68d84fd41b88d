"""Correcting a problem whose end was not recognised, and the offer on Sources."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from hushbell import Alert, NotFound, PagePart, Reason, Visit, WebPage
from hushbell_plugins.monitors._offers import listed_in
from hushbell_plugins.monitors._pairs import suggested
from hushbell_plugins.monitors._processor import MonitorSource

if TYPE_CHECKING:
    from starlette.responses import Response

_LOOKED_AT, _LISTED = 200, 10

Values = dict[str, dict[str, Any]]


def _candidates(visit: Visit, alerts: Sequence[Alert]) -> Values:
    """For a problem that was read: the source's later messages, or after one was chosen, the line that pairs them."""
    history, found = visit.hub.history, Values()
    for alert in (each for each in alerts if each.dedup_key.startswith(("text:", "pair:"))):
        if chosen := history.alert(visit.field("ended_by")):
            found[alert.id] = {
                "messages": [],
                "line": suggested((alert.title, alert.body), (chosen.title, chosen.body)),
            }
        elif alert.state == "open":
            later = history.alerts(source=alert.source, since=alert.opened_at, limit=_LOOKED_AT).items
            words = set(alert.title.casefold().split())
            messages = [each for each in later if each.kind == "message"]
            messages.sort(key=lambda each: -len(words.intersection(f"{each.title} {each.body}".casefold().split())))
            found |= {alert.id: {"messages": messages[:_LISTED], "line": ""}} if messages else {}
    return found


async def _ended(visit: Visit) -> "Response":
    message = await visit.read(visit.hub.history.alert, visit.field("message"))
    if message is None:
        raise NotFound('no alert "%(id)s"', id=visit.field("message")[:64])
    comment = visit.hub.word(Reason('ended by the message "%(title)s"', title=message.title), visit.language)
    answer = await visit.act("resolve", {"alert_id": visit.field("alert"), "comment": str(comment)})
    return visit.redirect(f"alerts/{answer['id']}", ended_by=message.id, done=Reason("Resolved."))


def _offers(visit: Visit, alerts: Sequence[Alert]) -> Values:
    rows = listed_in(visit.hub.history.state("monitors", "offers"))
    rows = [row for row in rows if not visit.hub.settings.source(row["source"], MonitorSource).monitor]
    return {"": {"offers": rows}} if rows else {}


PAGES: list[WebPage | PagePart] = [
    PagePart("section", "monitor_ending", _candidates),
    PagePart("sources", "monitor_offers", _offers),
    WebPage("/monitors/ended", _ended, "POST", role="responder"),
]
