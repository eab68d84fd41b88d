"""The sources' health by day, and their collectors."""

from typing import Any

from starlette.responses import Response

from hushbell import Refused
from hushbell_app.web.visit import Visit

DAYS = 14
_SHOWN = 100


async def _ask(visit: Visit, action: str, body: dict[str, Any]) -> dict[str, Any]:
    """Both actions come from plugins, which may be switched off."""
    try:
        return await visit.service.act(action, body)
    except Refused as refusal:
        return {"cause": str(refusal)}


async def page(visit: Visit) -> Response:
    health = await _ask(visit, "health", {"days": DAYS})
    collectors = [each for each in (await _ask(visit, "sources", {})).get("items", ()) if each["collector"]]
    found = [each for each in health.get("sources", ()) if visit.field("q").lower() in each["source"].lower()]
    found.sort(key=lambda each: ({"ok": 1, "unwatched": 2}.get(each["state"], 0), each["ok"]))
    values = {"days": health.get("days", ()), "cause": health.get("cause", ""), "collectors": collectors}
    return await visit.render("sources", sources=found[:_SHOWN], total=len(found), **values)
