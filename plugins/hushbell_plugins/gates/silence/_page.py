"""The Silences page: listing, previewing, creating and ending silences."""

import glob
from datetime import datetime
from typing import Any

from starlette.responses import Response

from hushbell import Alert, Match, Reason, Refused, Severity, Visit, WebPage

_TEXTS = ("source", "type", "source_ref", "title")
_ROUNDS, _EXAMINED, _PREVIEWED, _LISTED = 4, 500, 8, 100


def _tags(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.replace("，", ",").split(",") if part.strip()]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise Refused(Reason("tags: expected NAME=VALUE, with commas between several"))
    return {name.strip(): value.strip() for name, _, value in pairs}


def _pattern(text: str) -> object:
    """Only the star is special: titles often hold brackets and question marks."""
    return {"glob": "*".join(map(glob.escape, text.split("*")))} if "*" in text else text


def _match(visit: Visit) -> dict[str, Any]:
    match: dict[str, Any] = {name: _pattern(visit.field(name)) for name in _TEXTS if visit.field(name)}
    if tags := _tags(visit.field("tags")):
        match["tags"] = {name: _pattern(value) for name, value in tags.items()}
    if visit.field("max_severity") in ("info", "warning", "error", "critical"):
        match["max_severity"] = visit.field("max_severity")
    return match


def _moment(visit: Visit, name: str) -> float:
    try:
        return datetime.fromisoformat(visit.field(name)).replace(tzinfo=visit.hub.settings.timezone).timestamp()
    except (ValueError, OverflowError):
        raise Refused(Reason("%(field)s: expected a date and a time", field=name)) from None


def _schedule(visit: Visit) -> dict[str, Any]:
    if visit.field("when") == "daily":
        days = visit.fields.getlist("weekdays") or None
        return {"daily": f"{visit.field('daily_from')}-{visit.field('daily_to')}", "weekdays": days}
    if visit.field("when") == "between":
        start = {"starts_at": _moment(visit, "starts_at")} if visit.field("starts_at") else {}
        return start | {"ends_at": _moment(visit, "ends_at")}
    return {"for": visit.field("for")}


def _preview(visit: Visit) -> dict[str, Any] | None:
    """A search narrows the open set to alerts that hold the literal parts; the silence's own matching decides."""
    if not (fields := _match(visit)):
        return None
    match = Match.model_validate(fields)
    texts = [*map(visit.field, ("source", "source_ref", "title")), *_tags(visit.field("tags")).values()]
    narrowed: dict[str, Any] = {
        "q": " ".join(word[:200] for word in " ".join(texts).replace("*", " ").split()),
        "source": fields["source"] if isinstance(fields.get("source"), str) else None,
        "severity": [each for each in Severity if each <= match.max_severity] if match.max_severity else None,
    }
    found: list[Alert] = []
    cursor = None
    for _ in range(_ROUNDS):
        page = visit.hub.history.alerts(state="open", order="worst", limit=_EXAMINED, cursor=cursor, **narrowed)
        found += filter(match.matches, page.items)
        if (cursor := page.next) is None or len(found) >= _EXAMINED:
            break
    shown = [alert.in_language(visit.language) for alert in found[:_PREVIEWED]]
    return {"alerts": shown, "count": len(found), "more": cursor is not None}


async def page(visit: Visit, cause: str = "") -> Response:
    try:
        preview = await visit.read(_preview, visit)
    except Refused as refusal:
        preview, cause = None, refusal.reason
    items = (await visit.hub.act("silences", {}))["items"]
    items.sort(key=lambda each: ("active", "pending", "ended").index(each["state"]))
    values = {"silences": items[:_LISTED], "total": len(items), "preview": preview, "cause": cause}
    return await visit.render("silences", 422 if cause else 200, **values)


async def create(visit: Visit) -> Response:
    try:
        if not (match := _match(visit)):
            raise Refused(Reason("Say what to silence. For everything, choose the severity Critical."))
        options = {"channels": visit.fields.getlist("channels") or None, "discard": bool(visit.field("discard"))}
        body = {"match": match, "comment": visit.field("comment"), **options, **_schedule(visit)}
        await visit.act("silence", body)
    except Refused as refusal:
        return await page(visit, refusal.reason)
    return visit.redirect("silences", done=Reason("The silence is created."))


async def end(visit: Visit) -> Response:
    await visit.act("end_silence", {"id": visit.field("silence")})
    return visit.redirect("silences", done=Reason("The silence has ended."))


PAGES = [
    WebPage("/silences", page, title=Reason("Silences"), icon="moon", position=40),
    WebPage("/silences", create, "POST", role="responder"),
    WebPage("/silences/end", end, "POST", role="responder"),
]
