"""Routes that only run an action."""

from collections.abc import Awaitable, Callable

from starlette.responses import JSONResponse, Response

from hushbell import Call


def actor_of(call: Call) -> str:
    return call.caller.actor if call.caller else "operator"


def acting(action: str, status: int = 200) -> Callable[[Call], Awaitable[Response]]:
    """Make a handler that runs an action on the request's JSON body and the parameters of its path."""

    async def handle(call: Call) -> Response:
        body = call.json() if call.request.method == "POST" else {}
        answer = await call.hub.act(action, body | call.request.path_params, by=actor_of(call))
        return JSONResponse(call.worded(answer), status)

    return handle
