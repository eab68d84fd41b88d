"""Assembling the ASGI applications: the main one, and one for each input with a port of its own."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Any
from urllib.parse import unquote, urlsplit

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from hushbell import HushbellError, Refused, Route
from hushbell._runtime.service import Service
from hushbell_app import web
from hushbell_app.http import api, events
from hushbell_app.http.requests import as_json, endpoint, error_response, require_admin

Endpoint = Callable[[Request], Awaitable[Response]]


async def _error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        causes = (f"{each['loc'][-1]}: {each['msg'].removeprefix('Value error, ')}" for each in error.errors())
        error = Refused("; ".join(causes))
    return error_response(error)


def _base(service: Service) -> FastAPI:
    handlers: Any = dict.fromkeys((HushbellError, HTTPException, RequestValidationError), _error)
    app = FastAPI(title="Hushbell", version=version("hushbell"), openapi_url=None, exception_handlers=handlers)
    app.state.service = service
    return app


def _with_routes(app: FastAPI, service: Service, routes: Iterable[Route]) -> ASGIApp:
    """A post to a fixed path skips the framework's routing, which would cost more than the event does."""
    direct: dict[str, Endpoint] = {}
    for route in routes:
        handle = endpoint(service, route)
        extra = events.OPENAPI if route is events.ROUTE else {}
        if route.access != "own":
            extra = extra | {"security": [{"HTTPBearer": []}]}
        for method in route.methods:
            name = f"{method} {route.path}"
            app.add_api_route(
                route.path or "/",
                handle,
                methods=[method],
                summary=route.summary,
                operation_id=name,
                openapi_extra=extra | _parameters(route),
            )
        if "POST" in route.methods and "{" not in route.path:
            direct.setdefault(route.path, handle)

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        handle = direct.get(scope["path"]) if scope.get("method") == "POST" else None
        if handle is None:
            await app(scope, receive, send)
        else:
            await (await handle(Request(scope, receive)))(scope, receive, send)

    return dispatch


def _parameters(route: Route) -> dict[str, Any]:
    names = [part[1:-1].partition(":")[0] for part in route.path.split("/") if part.startswith("{")]
    listed = [{"name": name, "in": "path", "required": True, "schema": {"type": "string"}} for name in names]
    return {"parameters": listed} if listed else {}


def main_app(service: Service) -> ASGIApp:
    app = _base(service)

    async def admin(request: Request) -> None:
        require_admin(service, request)

    guarded = [Depends(HTTPBearer(auto_error=False)), Depends(admin)]

    @app.head("/healthz", include_in_schema=False)
    @app.get("/healthz", summary="Whether the writer, the store and every lane work")
    async def healthz() -> Response:
        problems = service.problems()
        role = "writer" if service.writer.engine else "follower"
        return (
            as_json({"status": "failing", "problems": problems}, 503)
            if problems
            else as_json({"status": "ok", "role": role})
        )

    @app.get("/metrics", summary="Metrics for Prometheus", dependencies=guarded)
    async def metrics() -> Response:
        return Response(service.observer.metrics(service.writer), media_type=CONTENT_TYPE_LATEST)

    @app.get("/openapi.json", summary="This description", dependencies=guarded)
    def openapi() -> Response:
        return as_json(app.openapi())

    app.include_router(api.router, dependencies=guarded)
    registry = service.config.registry
    inputs = [replace(r, path=each.prefix + r.path) for each in registry.all("inputs") for r in each.routes]
    dispatch = _with_routes(app, service, [events.ROUTE, *registry.all("routes"), *inputs])
    app.router.routes += web.page_routes(service)
    service.links = partial(web.links_for, service)
    paths = [api.router.prefix, *(getattr(route, "path", "") for route in app.routes)]
    return _under_public_path(dispatch, service, {_first_part(path) for path in paths})


def _first_part(path: str) -> str:
    return path[1:].partition("/")[0]


@lru_cache(maxsize=4)
def _public_path(url: str | None) -> str:
    return unquote(urlsplit(url or "").path)


def _under_public_path(app: ASGIApp, service: Service, own: set[str]) -> ASGIApp:
    """A proxy may pass on the path of `server.public_url` or take it off. `own` are the routes' first parts."""

    async def strip(scope: Scope, receive: Receive, send: Send) -> None:
        prefix, path, answer = _public_path(service.settings.server.public_url), scope["path"], app
        if prefix and path.startswith(f"{prefix}/") and _first_part(path[len(prefix) :]) in own:
            scope = {**scope, "path": path[len(prefix) :]}
        elif prefix == path and _first_part(path) not in own:
            answer = RedirectResponse(f"{prefix}/")
        await answer(scope, receive, send)

    return strip


def input_app(service: Service, name: str) -> ASGIApp:
    return _with_routes(_base(service), service, service.config.registry.named("inputs")[name].routes)
