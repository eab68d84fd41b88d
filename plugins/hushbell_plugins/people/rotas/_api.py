"""The routes of rotas, covers and calendars."""

import asyncio
import json
import time
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from hushbell import Call, Hub, NotFound, Reason, Refused, Route
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas import _calendar
from hushbell_plugins.people.rotas._reading import WEEK, own_alerts, stored_timetables

Answer = dict[str, Any]


def _actor(call: Call) -> str:
    return call.caller.actor if call.caller else "operator"


def _rotas(hub: Hub, weeks: int) -> list[Answer]:
    now, items = time.time(), []
    for table in stored_timetables(hub).values():
        present = table.at(now)
        following = table.next_after(present)
        items.append(
            {
                "name": table.name,
                "now": present.to_json() if present.person else None,
                "next": following and following.to_json(),
                "shifts": [shift.to_json() for shift in table.between(now, now + weeks * WEEK) if shift.person],
                "covers": [cover.to_json() for cover in table.covers if cover.ends_at > now],
            }
        )
    return items


async def on_call(call: Call) -> Answer:
    weeks = call.request.query_params.get("weeks", "4")
    if weeks not in map(str, range(1, 53)):
        raise Refused(Reason("weeks: expected a whole number from 1 to 52"))
    hub, mine = call.hub, None
    if _actor(call) in people_in(hub.settings):
        alerts, _ = await asyncio.to_thread(own_alerts, hub, _actor(call))
        mine = [alert.to_json() for alert in alerts]
    return {"items": await asyncio.to_thread(_rotas, hub, int(weeks)), "next": None, "my_alerts": mine}


async def cover(call: Call) -> Response:
    try:
        body = json.loads(call.body)
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, Reason("the body is not valid JSON: %(cause)s", cause=error)) from None
    if not isinstance(body, dict):
        raise Refused(Reason("the body must be a JSON object"))
    return JSONResponse(await call.hub.act("cover", body, by=_actor(call)), 201)


async def end_cover(call: Call) -> Answer:
    return await call.hub.act("end_cover", {"id": call.request.path_params["cover_id"]}, by=_actor(call))


async def calendar_address(call: Call) -> Response:
    person = call.request.path_params["name"]
    url = await _calendar.new_address(call.hub, person, str(call.request.base_url), _actor(call))
    return JSONResponse({"person": person, "url": url}, 201, {"Cache-Control": "no-store"})


async def calendar(call: Call) -> Response:
    person = await asyncio.to_thread(_calendar.owner, call.hub, call.request.path_params["secret"])
    if person is None:
        raise NotFound(Reason("no calendar has this address"))
    written = await asyncio.to_thread(_calendar.shifts_of, call.hub, person, time.time())
    return Response(written, media_type="text/calendar", headers={"Cache-Control": "no-store"})


ROUTES = [
    Route(["GET"], "/api/v1/oncall", on_call, "Who is on call, now and later; takes weeks", role="viewer"),
    Route(["POST"], "/api/v1/covers", cover, "Put someone on call for a time", role="responder"),
    Route(["DELETE"], "/api/v1/covers/{cover_id}", end_cover, "End a cover", role="responder"),
    Route(["POST"], "/api/v1/people/{name}/calendar", calendar_address, "Make a person a new calendar address"),
    Route(["GET"], "/calendar/{secret}.ics", calendar, "A person's shifts, as iCalendar", access="own"),
]
