"""The channels' health, and the test button."""

from typing import Any

from starlette.responses import Response

from hushbell import Refused
from hushbell_app.web.visit import Visit


async def page(visit: Visit, tested: dict[str, Any] | None = None) -> Response:
    return await visit.render("channels", channels=(await visit.service.act("channels", {}))["items"], tested=tested)


async def test(visit: Visit) -> Response:
    name = visit.field("channel")
    try:
        outcome = await visit.service.test_channel(name)
    except Refused as refusal:
        outcome = {"channel": name, "sent": False, "detail": str(refusal)}
    return await page(visit, outcome)
