"""The routes about people and their sign-in links."""

import time
from typing import TYPE_CHECKING

from starlette.responses import Response

from hushbell import Call, Refused, format_time
from hushbell_app.http.answers import as_json
from hushbell_app.http.own import Json, actor, example, own
from hushbell_app.web.credentials import LINK, issue_link
from hushbell_app.web.people import people_of

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service


@own("GET /api/v1/people", "List people with their roles and channels")
async def people(hub: "Service", call: Call) -> Json:
    return {"items": [{"name": p.name, "role": p.role, "channels": p.channels} for p in people_of(hub)], "next": None}


@own(
    "POST /api/v1/sign-in-links",
    "Make a link that signs in once: a person, or else the administrator",
    "admin",
    requestBody=example(person="ana"),
    responses={"201": {"description": "The link, and when it expires"}},
)
async def sign_in_links(hub: "Service", call: Call) -> Response:
    body = call.json()
    if body.keys() - {"person"}:  # a misspelt key must not give the administrator's link
        raise Refused('the body takes only "person"')
    person = body.get("person")
    url = await issue_link(hub, call.request, person, actor(call))
    link = {"person": person, "url": url, "expires_at": format_time(int(time.time()) + LINK.lifetime(person))}
    return as_json(link, 201, {"Cache-Control": "no-store"})
