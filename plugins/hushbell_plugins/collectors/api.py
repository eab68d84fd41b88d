"""The routes of sources and their health."""

import asyncio
from datetime import date
from typing import Any

from hushbell import Call, Hub, Reason, Refused, Route, format_duration, hookimpl
from hushbell_plugins.collectors import _calls
from hushbell_plugins.collectors._report import OPEN
from hushbell_plugins.health._settings import zone_of

Answer = dict[str, Any]


async def sources(call: Call) -> Answer:
    return call.worded(await call.hub.act("sources", {}))


async def health(call: Call) -> Answer:
    query = call.request.query_params
    window = {name: query[name] for name in ("days", "source") if name in query}
    return call.worded(await call.hub.act("health", window))


async def accept(call: Call) -> Answer:
    return await call.hub.act("accept_gap", call.json(), by=call.caller.actor if call.caller else None)


async def backfill(call: Call) -> Answer:
    table = await call.hub.act("health", call.json())
    results = await asyncio.gather(*(_backfill_source(call.hub, row) for row in table["sources"]))
    return call.worded({"items": [item for items in results for item in items], "next": None})


async def _backfill_source(hub: Hub, row: Answer) -> list[Answer]:
    """A fetch that fails leaves its day open, to be tried again."""
    source = row["source"]
    results: list[Answer] = []
    for cell in row["days"]:
        if cell["status"] in OPEN:
            gap = {"source": source, "day": cell["day"]}
            try:
                answer = await hub.act("backfilled", gap | {"items": await _fetch(hub, source, cell["day"])})
                results.append(gap | {"status": answer["status"], "taken": answer["taken"], "error": None})
            except (_calls.CallFailed, Refused) as failure:
                cause = hub.redact(failure.reason)
                results.append(gap | {"status": cell["status"], "taken": 0, "error": cause})
    return results


async def _fetch(hub: Hub, source: str, day: str) -> list[Answer] | None:
    """A backfill and the regular listing obey each other's Retry-After."""
    if source not in hub.collectors:
        return None
    if wait := (await hub.act("collector_turn", {"source": source}))["wait"]:
        raise _calls.CallFailed(
            Reason("it is left alone for %(wait)s more (Retry-After)", wait=format_duration(round(wait)))
        )
    try:
        return await _calls.backfill(hub.collectors[source], date.fromisoformat(day), zone_of(hub.settings, source))
    except _calls.CallFailed as failure:
        if failure.retry_after:
            await hub.act("collected", {"source": source, **_calls.as_listing(failure, hub)})
        raise


@hookimpl
def hushbell_routes() -> list[Route]:
    return [
        Route(
            ["GET"],
            "/api/v1/sources",
            sources,
            "What each collected source offered, and what became of it",
            role="viewer",
        ),
        Route(
            ["GET"],
            "/api/v1/health",
            health,
            "Events by source and day, with gaps; takes days and source",
            role="viewer",
        ),
        Route(["POST"], "/api/v1/health/backfill", backfill, "Fetch the gap days, or mark them unrecoverable"),
        Route(["POST"], "/api/v1/health/accept", accept, "Accept the gap of a source and day"),
    ]
