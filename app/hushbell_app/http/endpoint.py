"""Serving a `Route`."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from hushbell import (
    Call,
    HushbellError,
    NotFound,
    Refused,
    Route,
    Unavailable,
)
from hushbell_app import failures
from hushbell_app.http.answers import as_json, error_response
from hushbell_app.http.bodies import BODIES
from hushbell_app.http.callers import caller_in_head, caller_with, token_in_head
from hushbell_app.limits import MAX_REQUEST

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service


def _answer(result: object) -> Response:
    return result if isinstance(result, Response) else as_json(result)


def _cause_to_note(error: Exception) -> str | None:
    """The cause, if the error means that what was sent could not be taken."""
    if isinstance(error, HTTPException):
        return error.detail if error.status_code in (400, 401, 403, 413, 415) else None
    return error.reason if isinstance(error, Refused) and not isinstance(error, NotFound) else None


def endpoint(service: "Service", plugin: str, route: Route) -> Callable[[Request], Awaitable[Response]]:
    """A plugin's route behind the token check, the size limit and the guard."""

    def shape(status: int, cause: str) -> Any:
        return route.error and failures.attempt(plugin, route.error, status, cause, check=failures.a_response)

    async def handle(request: Request) -> Response:
        body, caller = b"", None
        try:
            caller = caller_in_head(service, request, route)
            known = caller is not None or token_in_head(service, route, request)
            cut = route.cut_body
            if isinstance(cut, str):
                cut = known and request.headers.get("content-type", "").startswith(cut)
            body = await BODIES.read(request, known=known, cut=cut)
            start = body[:MAX_REQUEST]
            if caller is None and route.token:
                caller = caller_with(service, route, failures.call(plugin, route.token, request, start))
            call = Call(request, start, caller, service, cut=len(body) > MAX_REQUEST)
            response: Response = await failures.wait_for(plugin, route.handler, call, check=_answer)
            return response
        except (HushbellError, HTTPException) as error:
            if isinstance(error, Unavailable):
                service.observer.unavailable.inc()
            elif route.access == "ingest" and (cause := _cause_to_note(error)):
                source = (caller.source or request.query_params.get("source") or "default") if caller else None
                service.record_refusal(source, cause, f"{request.client.host if request.client else ''} {route.path}")
            return error_response(service, request, error, shape)
        finally:
            BODIES.held -= len(body)

    return handle
