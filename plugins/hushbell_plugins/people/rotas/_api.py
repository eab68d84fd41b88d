"""The routes of rotas, covers, absences and calendars."""

import asyncio
import time
from typing import Any

from starlette.responses import JSONResponse, Response

from hushbell import Call, Hub, NotFound, Refused, Route
from hushbell_plugins.people._routes import acting, actor_of
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas import _calendar
from hushbell_plugins.people.rotas._reading import own_alerts, stored_book
from hushbell_plugins.people.rotas._settings import WEEK
from hushbell_plugins.people.rotas._timetable import Timetable

Answer = dict[str, Any]


def _rota(table: Timetable, now: float, weeks: int) -> Answer:
    present = table.at(now)
    following = table.next_after(present)
    return {
        "name": table.name,
        "now": present.to_json() if present.person else None,
        "next": following and following.to_json(),
        "shifts": [shift.to_json() for shift in table.between(now, now + weeks * WEEK) if shift.person],
        "covers": [
            cover.to_json() | {"overridden": not any(table.in_force(cover, now))}
            for cover in table.covers
            if cover.ends_at > now
        ],
    }


def _listing(hub: Hub, weeks: int, actor: str) -> Answer:
    now, book = time.time(), stored_book(hub)
    is_person = actor in people_in(hub.settings)
    return {
        "items": [_rota(table, now, weeks) for table in book.timetables().values()],
        "next": None,
        "absences": [each.to_json() for each in sorted(book.absences, key=lambda a: a.starts_at) if each.ends_at > now],
        "my_alerts": [alert.to_json() for alert in own_alerts(hub, actor)[0]] if is_person else None,
    }


async def on_call(call: Call) -> Answer:
    weeks = call.request.query_params.get("weeks", "4")
    if weeks not in map(str, range(1, 53)):
        raise Refused("weeks: expected a whole number from 1 to 52")
    return await asyncio.to_thread(_listing, call.hub, int(weeks), actor_of(call))


async def calendar_address(call: Call) -> Response:
    person = call.request.path_params["name"]
    url = await _calendar.new_address(call.hub, person, str(call.request.base_url), actor_of(call))
    return JSONResponse({"person": person, "url": url}, 201, {"Cache-Control": "no-store"})


async def calendar(call: Call) -> Response:
    person = await asyncio.to_thread(_calendar.owner, call.hub, call.request.path_params["secret"])
    if person is None:
        raise NotFound("no calendar has this address")
    language = call.request.query_params.get("language", "")[:35] or _calendar.language_of(call.hub, person)
    written = await asyncio.to_thread(_calendar.shifts_of, call.hub, person, time.time(), language)
    return Response(written, media_type="text/calendar", headers={"Cache-Control": "no-store"})


ROUTES = [
    Route(["GET"], "/api/v1/oncall", on_call, "Who is on call, now and later; takes weeks", role="viewer"),
    Route(["POST"], "/api/v1/covers", acting("cover", 201), "Put someone on call for a time", role="responder"),
    Route(["DELETE"], "/api/v1/covers/{id}", acting("end_cover"), "End a cover", role="responder"),
    Route(["POST"], "/api/v1/swaps", acting("swap", 201), "Swap two people's shifts", role="responder"),
    Route(["POST"], "/api/v1/absences", acting("away", 201), "Say that someone is away for a time", role="responder"),
    Route(["DELETE"], "/api/v1/absences/{id}", acting("end_away"), "End an absence", role="responder"),
    Route(["POST"], "/api/v1/people/{name}/calendar", calendar_address, "Make a person a new calendar address"),
    Route(["GET"], "/calendar/{secret}.ics", calendar, "A person's shifts, as iCalendar", access="own"),
]
