"""Listing, previewing, creating and ending silences."""

import glob
from datetime import datetime
from typing import Any

import msgspec
from starlette.responses import Response

from hushbell import Match, Refused
from hushbell_app.web import open_alerts
from hushbell_app.web.open_alerts import OPEN, A
from hushbell_app.web.visit import Visit, off_loop

SAY_WHAT = "Say what to silence. For everything, choose the severity Critical."
_TEXTS = ("source", "type", "source_ref", "title")
_EXAMINED, _PREVIEWED, _LISTED = 500, 8, 100


def parse_tags(text: str) -> dict[str, str]:
    pairs = [part.partition("=") for part in text.replace("，", ",").split(",") if part.strip()]
    if not all(name.strip() and equals for name, equals, _ in pairs):
        raise Refused("tags: expected NAME=VALUE, with commas between several")
    return {name.strip(): value.strip() for name, _, value in pairs}


def _pattern(text: str) -> object:
    """Only the star is special: titles often hold brackets and question marks."""
    return {"glob": "*".join(map(glob.escape, text.split("*")))} if "*" in text else text


def _match(visit: Visit) -> dict[str, Any]:
    match: dict[str, Any] = {name: _pattern(visit.field(name)) for name in _TEXTS if visit.field(name)}
    if tags := parse_tags(visit.field("tags")):
        match["tags"] = {name: _pattern(value) for name, value in tags.items()}
    if visit.field("max_severity") in ("info", "warning", "error", "critical"):
        match["max_severity"] = visit.field("max_severity")
    return match


def _moment(visit: Visit, name: str) -> float:
    try:
        return datetime.fromisoformat(visit.field(name)).replace(tzinfo=visit.zone).timestamp()
    except (ValueError, OverflowError):
        raise Refused(f"{name}: expected a date and a time") from None


def _schedule(visit: Visit) -> dict[str, Any]:
    if visit.field("when") == "daily":
        days = visit.fields.getlist("weekdays") or None
        return {"daily": f"{visit.field('daily_from')}-{visit.field('daily_to')}", "weekdays": days}
    if visit.field("when") == "between":
        start = {"starts_at": _moment(visit, "starts_at")} if visit.field("starts_at") else {}
        return start | {"ends_at": _moment(visit, "ends_at")}
    return {"for": visit.field("for")}


def _preview(visit: Visit) -> dict[str, Any] | None:
    """SQL narrows the open set to alerts that hold the literal parts; the silence's own matching decides."""
    if not (fields := _match(visit)):
        return None
    match = Match.model_validate(fields)
    texts = [*(visit.field(name) for name in _TEXTS), *parse_tags(visit.field("tags")).values()]
    parts = [msgspec.json.encode(part).decode()[1:-1] for text in texts for part in text.split("*") if part]
    narrowed: list[Any] = [A.doc.contains(part[:200], autoescape=True) for part in parts[:20]]
    if isinstance(fields.get("source"), str):
        narrowed.insert(0, A.source == fields["source"])
    if match.max_severity:
        narrowed.append(A.severity <= match.max_severity.value)
    with visit.service.database.snapshot() as connection:
        examined = open_alerts.read(connection, OPEN, *narrowed, limit=_EXAMINED + 1)
    found = [alert for alert in examined[:_EXAMINED] if match.matches(alert)]
    return {"alerts": found[:_PREVIEWED], "count": len(found), "more": len(examined) > _EXAMINED}


async def page(visit: Visit, cause: str = "") -> Response:
    try:
        preview = await off_loop(_preview, visit)
    except Refused as refusal:
        preview, cause = None, str(refusal)
    items = (await visit.service.act("silences", {}))["items"]
    items.sort(key=lambda each: ("active", "pending", "ended").index(each["state"]))
    values = {"silences": items[:_LISTED], "total": len(items), "preview": preview, "cause": cause}
    return await visit.render("silences", 422 if cause else 200, **values)


async def create(visit: Visit) -> Response:
    try:
        if not (match := _match(visit)):
            raise Refused(visit.config.locales.translations(visit.language).gettext(SAY_WHAT))
        options = {"channels": visit.fields.getlist("channels") or None, "discard": bool(visit.field("discard"))}
        body = {"match": match, "comment": visit.field("comment"), **options, **_schedule(visit)}
        await visit.service.act("silence", body)
    except Refused as refusal:
        return await page(visit, str(refusal))
    return visit.redirect("silences", done="created")


async def end(visit: Visit) -> Response:
    await visit.service.act("end_silence", {"id": visit.field("silence")})
    return visit.redirect("silences", done="ended")
