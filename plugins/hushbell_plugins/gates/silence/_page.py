"""The Silences page: listing, previewing, creating, ending and restoring silences."""

import glob
from typing import Any

from starlette.responses import Response

from hushbell import Alert, Match, Reason, Refused, Severity, Visit, WebPage
from hushbell_plugins.gates.silence._when import chosen_times, period

_TEXTS = ("source", "type", "source_ref", "title")
_LONGEST_COMMENT = 1000
_ROUNDS, _EXAMINED, _PREVIEWED, _LISTED = 4, 500, 8, 100


def _pattern(text: str) -> object:
    """Only the star is special: titles often hold brackets and question marks."""
    return {"glob": "*".join(map(glob.escape, text.split("*")))} if "*" in text else text


def _match(visit: Visit) -> dict[str, Any]:
    match: dict[str, Any] = {name: _pattern(visit.field(name)) for name in _TEXTS if visit.field(name)}
    if tags := visit.tags("tags"):
        match["tags"] = {name: _pattern(value) for name, value in tags.items()}
    if visit.field("max_severity") in ("info", "warning", "error", "critical"):
        match["max_severity"] = visit.field("max_severity")
    return match


def _preview(visit: Visit) -> dict[str, Any] | None:
    """A search narrows the open set to alerts that hold the literal parts; the silence's own matching decides."""
    if not (fields := _match(visit)):
        return None
    match = Match.model_validate(fields)
    texts = [*map(visit.field, ("source", "source_ref", "title")), *visit.tags("tags").values()]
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
    return await visit.render("silences", 422 if cause else 200, period=period(visit), **values)


async def create(visit: Visit) -> Response:
    try:
        if not (match := _match(visit)):
            raise Refused("Say what to silence. For everything, choose the severity Critical.")
        if len(visit.field("comment")) > _LONGEST_COMMENT:
            raise Refused("Comment: that is over the limit of %(count)s characters.", count=_LONGEST_COMMENT)
        if not all(visit.hub.settings.expand([name]) for name in visit.fields.getlist("channels")):
            raise Refused("Only on these channels: one of them has left the settings. Choose again.")
        options = {"channels": visit.fields.getlist("channels") or None, "discard": bool(visit.field("discard"))}
        body = {"match": match, "comment": visit.field("comment"), **options, **chosen_times(visit)}
        await visit.act("silence", body | {"created_by": visit.actor.name[:200]})
    except Refused as refusal:
        return await page(visit, refusal.reason)
    return visit.redirect("silences", done=Reason("The silence is created."))


async def change(visit: Visit) -> Response:
    """End a silence, skip one of its stretches, or take either back."""
    silence, wanted = {"id": visit.field("silence")}, visit.field("do")
    if wanted == "resume":
        await visit.act("resume_silence", silence)
        return visit.redirect("silences", done=Reason("The silence is back."))
    changed = await visit.act("skip_silence" if wanted == "skip" else "end_silence", silence)
    done = Reason("The silence has ended.")
    if changed["state"] != "ended":
        done = Reason("Skipped. The silence goes on after %(time)s.", time=changed["starts_at"])
    undo = ("silences/end", {"do": "resume", "silence": changed["id"]}) if changed["resumable"] else None
    return visit.redirect("silences", done=done, undo=undo)


PAGES = [
    WebPage("/silences", page, title=Reason("Silences"), icon="moon", position=40),
    WebPage("/silences", create, "POST", role="responder"),
    WebPage("/silences/end", change, "POST", role="responder"),
]
