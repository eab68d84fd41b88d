"""The pages' routes, and the guard in front of them."""

import hmac
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from hushbell import HushbellError
from hushbell._runtime.service import Service
from hushbell_app.http.requests import error_response, require_admin
from hushbell_app.web import alerts, channels, history, links, noise, rules, sign_in, signing, silences, sources, story
from hushbell_app.web.visit import Problem, Visit

Handler = Callable[[Visit], Awaitable[Response]]

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_OPEN: dict[str, Handler] = {
    "GET /sign-in": sign_in.page,
    "POST /sign-in": sign_in.submit,
    "GET /language": sign_in.choose_language,
    "GET /act/{signed}": links.confirm,
    "POST /act/{signed}": links.act,
}
_GUARDED: dict[str, Handler] = {
    "GET /": alerts.page,
    "POST /alerts": alerts.act,
    "GET /alerts/{id}": story.page,
    "GET /noise": noise.page,
    "GET /history": history.page,
    "GET /silences": silences.page,
    "POST /silences": silences.create,
    "POST /silences/end": silences.end,
    "GET /channels": channels.page,
    "POST /channels": channels.test,
    "GET /sources": sources.page,
    "GET /rules": rules.page,
    "POST /sign-out": sign_in.sign_out,
}


def _session(visit: Visit) -> str | None:
    with suppress(HTTPException):
        require_admin(visit.service, visit.request)
        return "token"
    cookie = visit.request.cookies.get(signing.cookie_name(visit.secret), "")
    session: str | None = signing.SESSION.read(visit.secret, cookie)
    return session


async def _answer(visit: Visit, handler: Handler, guarded: bool) -> Response:
    posted = visit.request.method == "POST"
    visit.session = _session(visit)
    await visit.read_fields()
    if guarded and visit.session is None:
        return visit.redirect("sign-in", back=visit.here) if visit.here else visit.redirect("sign-in")
    if posted and visit.request.headers.get("sec-fetch-site") in ("cross-site", "same-site"):
        raise Problem("forged", 403)
    if posted and guarded and not hmac.compare_digest(visit.field("csrf").encode(), visit.csrf.encode()):
        raise Problem("forged", 403)
    return await handler(visit)


def _route(service: Service, address: str, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        visit = Visit(service, request)
        try:
            response = await _answer(visit, handler, address in _GUARDED)
        except Problem as problem:
            response = await visit.render("problem", problem.status, name=problem.name, cause="")
        except (HushbellError, HTTPException) as error:
            cause = error.detail if isinstance(error, HTTPException) else str(error)
            response = await visit.render("problem", error_response(error).status_code, name="", cause=cause)
        response.headers.update(_HEADERS)
        return response

    method, path = address.split()
    return Route(path, endpoint, methods=[method], include_in_schema=False)


class _Static(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(_HEADERS | {"Cache-Control": "no-cache"})
        return response


def page_routes(service: Service) -> list[BaseRoute]:
    pages = [_route(service, address, handler) for address, handler in (_OPEN | _GUARDED).items()]
    return [*pages, Mount("/static", _Static(directory=Path(__file__).parent / "static"))]
