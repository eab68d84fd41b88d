"""Making the app's own routes, whose handlers get their query checked and their answer worded."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any, cast

from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.concurrency import run_in_threadpool

from hushbell import Call, Caller, Reason, Refused, Role, Route, cause_of
from hushbell._spec.reason import placed

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service

Json = dict[str, Any]


class Query(BaseModel):
    """The values that a route takes from its address. Any others are ignored."""

    model_config = ConfigDict(defer_build=True)


class Worded(Query):
    """A query whose answer gains `worded` in the language that it names."""

    language: str | None = None


@dataclass(frozen=True)
class OwnRoute(Route):
    query: type[Query] = Query


def own(
    address: str, summary: str, role: Role | None = "viewer", query: type[Query] = Query, **openapi: Any
) -> Callable[[Callable[..., Any]], Route]:
    """Make a route, such as `GET /metrics`, of a function. With no `role`, it needs no token.

    The function gets the service, the call, and the query's values by name. One that is not async runs in a thread.
    """
    methods, path = address.split()

    def make(function: Callable[..., Any]) -> Route:
        handler, access = _handler(function, query), cast(Any, "admin" if role else "own")
        return OwnRoute(methods.split(","), path, handler, summary, access, role=role, openapi=openapi, query=query)

    return make


def example(**body: Any) -> Json:
    """Describe a JSON body for `/openapi.json`."""
    return {"content": {"application/json": {"schema": {"type": "object"}, "example": body}}}


def actor(call: Call) -> str:
    """Return the name of whoever calls a route that has a role."""
    return cast(Caller, call.caller).actor


def _handler(function: Callable[..., Any], query: type[Query]) -> Callable[[Call], Awaitable[Any]]:
    async def handle(call: Call) -> Any:
        hub, values = cast("Service", call.hub), _values(query, call)
        language = _known(hub, values.pop("language", None))

        def worded(answer: Any) -> Any:
            return hub.worded(answer, language) if language else answer

        if inspect.iscoroutinefunction(function):
            return worded(await function(hub, call, **values))
        return await run_in_threadpool(lambda: worded(function(hub, call, **values)))

    return handle


def _values(query: type[Query], call: Call) -> Json:
    try:
        return dict(query.model_validate(dict(call.request.query_params)))
    except ValidationError as error:
        causes = (placed(each["loc"][0], cause_of(each)) for each in error.errors())
        raise Refused(reduce(lambda a, b: Reason("%(first)s; %(rest)s", first=a, rest=b), causes)) from None


def _known(hub: "Service", language: str | None) -> str | None:
    locales = hub.config.locales
    if language is not None and locales.nearest(language) is None:
        figures = {"language": language[:40], "languages": ", ".join(locales.languages)}
        raise Refused('language: no translation for "%(language)s"; there are %(languages)s', **figures)
    return language
