"""The routes of silences."""

import asyncio
from functools import partial
from typing import Any

from starlette.responses import JSONResponse, Response

from hushbell import Call, NotFound, Refused, Route

Answer = dict[str, Any]

_STATES = ("active", "pending", "ended")


async def _act(call: Call, name: str, body: Answer) -> Answer:
    return await call.hub.act(name, body, by=call.caller.actor if call.caller else None)


async def _in_states(call: Call, states: tuple[str, ...]) -> list[Answer]:
    return [each for each in (await call.hub.act("silences", {}))["items"] if each["state"] in states]


async def silences(call: Call) -> Answer:
    state = call.request.query_params.get("state")
    if state not in (None, "all", *_STATES):
        raise Refused("state: Input should be 'active', 'pending', 'ended' or 'all'")
    wanted = _STATES[:2] if state is None else _STATES if state == "all" else (state,)
    return {"items": await _in_states(call, wanted), "next": None}


async def create(call: Call) -> Response:
    return JSONResponse(await _act(call, "silence", call.json()), 201)


async def silence_alert(call: Call) -> Answer:
    body, alert_id = call.json(), call.request.path_params["alert_id"]
    alert = await asyncio.to_thread(call.hub.history.alert, alert_id)
    if alert is None:
        raise NotFound('no alert "%(id)s"', id=alert_id[:64])
    length = {} if body.keys() & {"for", "ends_at", "daily", "weekdays"} else {"for": "1h"}
    return await _act(call, "silence", body | length | {"source": alert.source, "dedup_key": alert.dedup_key})


async def end(call: Call) -> Answer:
    return await _act(call, "end_silence", {"id": call.request.path_params["silence_id"]})


async def end_for_key(call: Call) -> Answer:
    key, source = (call.request.query_params.get(name) for name in ("dedup_key", "source"))
    if not key:
        raise Refused("dedup_key: name the key whose silences should end")
    ended = [
        await _act(call, "end_silence", {"id": each["id"]})
        for each in await _in_states(call, _STATES[:2])
        if each["origin"] == "operator" and each["match"].get("dedup_key") == key
        if source is None or each["match"].get("source", source) == source
    ]
    if not ended:
        raise NotFound('no silence has the dedup_key "%(key)s"', key=key[:100])
    return {"items": ended, "next": None}


def _takes(example: Answer) -> Answer:
    return {"requestBody": {"content": {"application/json": {"schema": {"type": "object"}, "example": example}}}}


def _query(**schemas: Answer) -> Answer:
    return {"parameters": [{"name": name, "in": "query", "schema": schema} for name, schema in schemas.items()]}


_PATH, _TEXT = "/api/v1/silences", {"type": "string"}
_LIST = _query(state=_TEXT | {"enum": [*_STATES, "all"]})
_CREATE = _takes({"match": {"source": "nvr"}, "for": "1h"}) | {"responses": {"201": {"description": "The silence"}}}
_change = partial(Route, role="responder")
ROUTES = [
    Route(["GET"], _PATH, silences, "List silences", role="viewer", openapi=_LIST),
    _change(["POST"], _PATH, create, "Create a silence", openapi=_CREATE),
    _change(
        ["DELETE"], _PATH, end_for_key, "End the silences of one key", openapi=_query(dedup_key=_TEXT, source=_TEXT)
    ),
    _change(["DELETE"], _PATH + "/{silence_id}", end, "End a silence"),
    _change(
        ["POST"],
        "/api/v1/alerts/{alert_id}/silence",
        silence_alert,
        "Silence an alert's key",
        openapi=_takes({"for": "1h"}),
    ),
]
