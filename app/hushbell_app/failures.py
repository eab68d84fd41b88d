"""Calls from the server into plugins' routes and pages. They go through the core's guard, and a failure is logged."""

from collections.abc import Awaitable, Callable
from typing import Any

import structlog
from starlette.exceptions import HTTPException
from starlette.responses import Response

from hushbell import HushbellError
from hushbell._plugins.guard import Check, PluginFailed, guarded, guarded_coroutine

log = structlog.get_logger()


class Crashed(HushbellError):
    """A plugin's failure as a client sees it. Only the log has the cause, which may hold what is not the client's."""


def call(plugin: str, function: Callable[..., Any], *arguments: Any, check: Check = lambda result: result) -> Any:
    """What `check` makes of the function's result. A refusal passes through; any other failure raises `Crashed`."""
    try:
        result = guarded(plugin, _name(function), function, *arguments)
    except PluginFailed as failure:
        raise _for_client(failure) from None
    return _checked(plugin, function, result, check)


async def wait_for(plugin: str, function: Callable[..., Awaitable[Any]], *arguments: Any, check: Check) -> Any:
    """`call` for a coroutine."""
    try:
        result = await guarded_coroutine(plugin, _name(function), function, *arguments)
    except PluginFailed as failure:
        raise _for_client(failure) from None
    return _checked(plugin, function, result, check)


def attempt(plugin: str, function: Callable[..., Any], *arguments: Any, check: Check) -> Any:
    """`call` for what an answer can do without. It gives `None` after any failure, a refusal included."""
    try:
        return _checked(plugin, function, guarded(plugin, _name(function), function, *arguments), check)
    except PluginFailed as failure:
        _logged(failure)
    except Crashed:
        pass
    return None


def a_response(result: object) -> Response:
    """The check for what must be a response."""
    if not isinstance(result, Response):
        raise TypeError(f"expected a response, not {type(result).__name__}")
    return result


def _checked(plugin: str, function: object, result: object, check: Check) -> Any:
    try:
        return check(result)
    except Exception as error:  # without its traceback, the guard names the function that gave the result
        raise _logged(PluginFailed(plugin, _name(function), error.with_traceback(None), function)) from None


def _name(function: object) -> str:
    return str(getattr(getattr(function, "func", function), "__name__", type(function).__name__))


def _for_client(failure: PluginFailed) -> BaseException:
    return failure.error if isinstance(failure.error, HushbellError | HTTPException) else _logged(failure)


def _logged(failure: PluginFailed) -> Crashed:
    log.error("a plugin failed", cause=str(failure.cause))
    return Crashed('the plugin "%(plugin)s" failed; the server\'s log says where', plugin=failure.plugin)
