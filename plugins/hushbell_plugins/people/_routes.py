"""Routes that only run an action."""

import json
from collections.abc import Awaitable, Callable

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from hushbell import Call, Reason, Refused


def actor_of(call: Call) -> str:
    return call.caller.actor if call.caller else "operator"


def acting(action: str, status: int = 200) -> Callable[[Call], Awaitable[Response]]:
    """Make a handler that runs an action on the request's JSON body and the parameters of its path."""

    async def handle(call: Call) -> Response:
        try:
            body = json.loads(call.body) if call.request.method == "POST" else {}
        except (ValueError, RecursionError) as error:
            raise HTTPException(400, Reason("the body is not valid JSON: %(cause)s", cause=error)) from None
        if not isinstance(body, dict):
            raise Refused("the body must be a JSON object")
        answer = await call.hub.act(action, body | call.request.path_params, by=actor_of(call))
        return JSONResponse(call.worded(answer), status)

    return handle
