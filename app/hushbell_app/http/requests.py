"""What every route shares: tokens, the size limit, and the shape of errors."""

import asyncio
import base64
import json
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from hushbell import (
    Actor,
    Call,
    Caller,
    HushbellError,
    NotFound,
    Reason,
    Refused,
    Role,
    Route,
    SettingsError,
    Unavailable,
)
from hushbell._runtime.service import Service
from hushbell._spec.event import MAX_REQUEST
from hushbell._spec.reason import as_text, reason_of
from hushbell_app import failures
from hushbell_app.http.protocol import ARRIVED

BODY_TIMEOUT = 30.0
MOST_BYTES_HELD = 8 * MAX_REQUEST
STRANGERS_SHARE = 2 * MAX_REQUEST

_TOO_LARGE = Reason("over the limit of 4 MiB a request")
_TOO_LATE = Reason("the request's body did not arrive in time")
_OVERLOADED = Reason("overloaded: too many requests are waiting")
_TOKEN_NEEDED = Reason("a valid token is needed: send it as `Authorization: Bearer TOKEN`")
_ROUTING: dict[str, str] = {each: each for each in (Reason("Not Found"), Reason("Method Not Allowed"))}  # Starlette's
_STATUSES = {failures.Crashed: 500, Unavailable: 503, NotFound: 404}
_encode = msgspec.json.Encoder(enc_hook=as_text).encode


def as_json(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(_encode(value), status, headers, "application/json")


def accepted_languages(request: Request) -> list[str]:
    """The tags of `Accept-Language`, the most wanted first."""
    weights = {}
    for part in request.headers.get("accept-language", "").split(",")[:20]:
        tag, _, weight = part.replace(" ", "").lower().partition(";q=")
        with suppress(ValueError):
            weights[tag] = float(weight or 1)
    return sorted((tag for tag in weights if weights[tag] > 0), key=lambda tag: -weights[tag])


def in_asked_language(service: Service, request: Request, text: str) -> str:
    """In the language of the query or of `Accept-Language`. The settings' has no say, since scripts read this too."""
    wishes = [request.query_params.get("language", ""), *accepted_languages(request)]
    locales = service.config.locales
    language = next(filter(None, map(locales.nearest, filter(None, wishes))), None)
    try:
        return locales.word(text, language) if language else text
    except SettingsError:  # a broken catalogue must not hide the error
        return text


def status_of(error: Exception) -> int:
    if isinstance(error, HTTPException):
        return error.status_code
    return next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 422)


def error_response(
    service: Service, request: Request, error: Exception, shape: Callable[[int, str], Response | None] | None = None
) -> Response:
    """A `shape` is that of another product, and gets the English."""
    status, cause = status_of(error), error.detail if isinstance(error, HTTPException) else reason_of(error)
    shaped = shape(400 if status == 422 else status, _encodable(cause)) if shape else None
    cause = _ROUTING.get(cause, cause) if isinstance(error, HTTPException) else cause
    response = shaped or as_json({"error": _encodable(in_asked_language(service, request, cause))}, status)
    if status == 503:
        response.headers["Retry-After"] = "5"
    if status == 401:
        response.headers["WWW-Authenticate"] = 'Bearer realm="hushbell", Basic realm="hushbell"'
    return response


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _header_token(request: Request) -> str | None:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return None
    return value.strip() if scheme.lower() == "bearer" else None


def actor_of(service: Service, request: Request) -> Actor | None:
    """The person or token, of any role, that the request's header names."""
    token = _header_token(request)
    return service.tokens.actor(token) if token else None


def _admitted(service: Service, token: str | None, role: Role) -> Caller:
    actor = service.tokens.actor(token) if token else None
    if actor is None:
        if token and service.identify(token):
            raise HTTPException(403, Reason("a source's token may only submit events"))
        raise HTTPException(401, _TOKEN_NEEDED)
    if not actor.may(role):
        raise HTTPException(
            403,
            Reason(
                "this needs the role %(role)s, and %(name)s is a %(own_role)s",
                role=role,
                name=actor.name,
                own_role=actor.role,
            ),
        )
    return Caller(None, actor.name)


def require(service: Service, request: Request, role: Role) -> Caller:
    """The caller, if the request's header names an actor with that role."""
    return _admitted(service, _header_token(request), role)


def _caller_in_head(service: Service, request: Request, route: Route) -> Caller | None:
    """Whom the header or the query names. A route for the administrator takes no token from the query."""
    token = _header_token(request)
    if route.access == "admin":
        if token and (service.tokens.actor(token) or service.identify(token)):
            return _caller(service, route, token)
    else:
        if token and (caller := service.identify(token)):
            return caller
        if (token := request.query_params.get("token")) and (caller := service.identify(token)):
            return caller
    return None if route.token else _caller(service, route, None)


def _caller(service: Service, route: Route, token: str | None) -> Caller | None:
    if route.access == "admin":
        return _admitted(service, token, route.role or "admin")
    caller = service.identify(token) if token else None
    if caller is None and route.access == "ingest":
        raise HTTPException(401, _TOKEN_NEEDED)
    return caller


class Bodies:
    """Reads request bodies, and refuses more when too many bytes are being held.

    Strangers, who have shown no token yet, have a share of their own while their bodies arrive. When it is full, the
    largest upload in it gives way, so stalled ones cannot keep out a form, or a sender whose token is in the body.
    """

    def __init__(self) -> None:
        self.held = 0
        self._strangers: dict[asyncio.Timeout, int] = {}
        self._held_for_strangers = 0

    async def read(self, request: Request, *, known: bool = False, cut: bool = False) -> bytes:
        """The caller takes the length off `held` when it is done with the body.

        With `cut`, a body over the limit is not refused: what has arrived by then is returned.
        """
        length = int(request.headers.get("content-length", -1))
        if length > MAX_REQUEST and not cut:
            raise HTTPException(413, _TOO_LARGE)
        if ARRIVED in request.scope and 0 <= length <= min(MAX_REQUEST, MOST_BYTES_HELD - self.held):
            return await self._take(request)
        parts, size, deadline = [], 0, asyncio.timeout(BODY_TIMEOUT)
        if not known:
            self._strangers[deadline] = 0
        try:
            async with deadline:
                async for part in request.stream():
                    parts.append(part)
                    size += len(part)
                    if known:
                        self.held += len(part)
                    else:
                        self._hold_for_stranger(deadline, len(part))
                    if size > MAX_REQUEST:
                        if cut:
                            break
                        raise HTTPException(413, _TOO_LARGE)
                    if self.held + (0 if known else size) > MOST_BYTES_HELD:
                        raise Unavailable(_OVERLOADED)
        except (TimeoutError, ClientDisconnect):
            if not known and deadline not in self._strangers:
                raise Unavailable(_OVERLOADED) from None
            raise HTTPException(408, _TOO_LATE) from None
        finally:
            self.held -= size if known else 0
            self._held_for_strangers -= self._strangers.pop(deadline, 0)
        self.held += size
        body = b"".join(parts)
        request._body = body[:MAX_REQUEST]  # so that a handler can still ask for request.form()
        return body

    async def _take(self, request: Request) -> bytes:
        """A body that has arrived needs no deadline, which would cost as much as its event."""
        message = await request.receive()
        if message["type"] != "http.request":
            raise HTTPException(408, _TOO_LATE)
        body = request._body = bytes(message["body"])
        self.held += len(body)
        return body

    def _hold_for_stranger(self, upload: asyncio.Timeout, size: int) -> None:
        if upload not in self._strangers:
            raise Unavailable(_OVERLOADED)
        self._strangers[upload] += size
        self._held_for_strangers += size
        while self._held_for_strangers > STRANGERS_SHARE:
            largest = max(self._strangers, key=self._strangers.__getitem__)
            self._held_for_strangers -= self._strangers.pop(largest)
            if not largest.expired():
                largest.reschedule(0)


BODIES = Bodies()


async def read_object(request: Request) -> dict[str, Any]:
    body = await BODIES.read(request, known=True)
    BODIES.held -= len(body)
    try:
        value = json.loads(body.decode("utf-8-sig") or "{}")
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, Reason("the body is not valid JSON: %(cause)s", cause=error)) from None
    if not isinstance(value, dict):
        raise Refused(Reason("the body must be a JSON object"))
    return value


def _token_in_head(service: Service, route: Route, request: Request) -> bool:
    """Whether the route's own `token` finds a valid one without the body. One that needs the body may raise."""
    try:
        token = route.token(request, b"") if route.token else None
        return bool(token and service.identify(token))
    except Exception:
        return False


def _answer(result: object) -> Response:
    return result if isinstance(result, Response) else as_json(result)


def _unreadable(error: Exception) -> str | None:
    """The cause, if the error means that what was sent could not be taken."""
    if isinstance(error, HTTPException):
        return error.detail if error.status_code in (400, 413, 415) else None
    return error.reason if isinstance(error, Refused) and not isinstance(error, NotFound) else None


def endpoint(service: Service, plugin: str, route: Route) -> Callable[[Request], Awaitable[Response]]:
    """A plugin's route behind the token check, the size limit and the guard."""

    def shape(status: int, cause: str) -> Any:
        return route.error and failures.attempt(plugin, route.error, status, cause, check=failures.a_response)

    async def handle(request: Request) -> Response:
        body, caller = b"", None
        try:
            caller = _caller_in_head(service, request, route)
            known = caller is not None or _token_in_head(service, route, request)
            body = await BODIES.read(request, known=known, cut=route.cut_body)
            start = body[:MAX_REQUEST]
            if caller is None and route.token:
                caller = _caller(service, route, failures.call(plugin, route.token, request, start))
            call = Call(request, start, caller, service, cut=len(body) > MAX_REQUEST)
            response: Response = await failures.wait_for(plugin, route.handler, call, check=_answer)
            return response
        except (HushbellError, HTTPException) as error:
            if isinstance(error, Unavailable):
                service.observer.unavailable.inc()
            elif caller and route.access == "ingest" and (cause := _unreadable(error)):
                service.record_refusal(caller.source or request.query_params.get("source") or "default", cause)
            return error_response(service, request, error, shape)
        finally:
            BODIES.held -= len(body)

    return handle
