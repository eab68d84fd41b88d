"""The channels' health, and the test button."""

from typing import Any

from starlette.responses import Response

from hushbell import Refused
from hushbell_app.web.visit import PageVisit


async def page(visit: PageVisit, tested: dict[str, Any] | None = None) -> Response:
    return await visit.render("channels", channels=(await visit.hub.act("channels", {}))["items"], tested=tested)


async def test(visit: PageVisit) -> Response:
    name = visit.field("channel")
    try:
        outcome = await visit.hub.test_channel(name, by=visit.actor.name)
    except Refused as refusal:
        outcome = {"channel": name, "sent": False, "detail": refusal.reason}
    return await page(visit, outcome)
