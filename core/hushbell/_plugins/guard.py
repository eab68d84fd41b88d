"""The one guard around every call into a plugin.

It turns whatever the plugin raises, and any result that fails its check, into a `PluginFailed` that names the plugin,
the method, the file and the line. The caller discards the call's effects and chooses the way on that tells more.
"""

import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from hushbell._spec.reason import Reason

Check = Callable[[Any], Any]

_CORE = str(Path(__file__).parents[1]) + "/"


class PluginFailed(Exception):
    """A call that failed. With `private`, its `cause` lacks the exception's text, which may hold a secret address."""

    def __init__(self, plugin: str, method: str, error: BaseException, function: object, private: bool = False) -> None:
        self.plugin, self.method, self.error = plugin, method, error
        text = "" if private else _text_of(error)
        file, line = _place(error, function)
        self.cause: str = Reason(
            "%(plugin)s.%(method)s raised %(error)s (%(file)s, line %(line)s)",
            plugin=plugin,
            method=method,
            error=f"{type(error).__name__}: {text}" if text else type(error).__name__,
            file=Path(file).name,
            line=line,
        )
        super().__init__(self.cause)


def guarded(
    plugin: str,
    method: str,
    function: Callable[..., Any],
    *arguments: Any,
    check: Check | None = None,
    private: bool = False,
) -> Any:
    """Call a plugin, and return what `check` makes of the result. Raises `PluginFailed`."""
    try:
        result = function(*arguments)
        return check(result) if check else result
    except (Exception, SystemExit) as error:
        raise PluginFailed(plugin, method, error, function, private) from None


async def guarded_coroutine(
    plugin: str, method: str, function: Callable[..., Awaitable[Any]], *arguments: Any, private: bool = False
) -> Any:
    """Await a plugin's coroutine. Raises `PluginFailed`."""
    try:
        return await function(*arguments)
    except (Exception, SystemExit) as error:
        raise PluginFailed(plugin, method, error, function, private) from None


def answer_or(default: Any, function: Callable[..., Any], *arguments: Any, check: Check = lambda it: it) -> Any:
    """Ask a plugin a question that has a safe answer, and return that default if the plugin fails."""
    try:
        return check(function(*arguments))
    except (Exception, SystemExit):
        return default


def _text_of(error: BaseException) -> str:
    return traceback.format_exception_only(error)[-1].partition(": ")[2].strip() or "".join(map(str, error.args[:1]))


def _place(error: BaseException, function: object) -> tuple[str, int]:
    """The last line run in the plugin's own folder, not in a library; for a bad result, the method's first line."""
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    outside = [frame for frame in frames if not frame[0].startswith(_CORE)]
    if outside:
        folder = Path(outside[0][0]).parent
        return next(frame for frame in reversed(outside) if Path(frame[0]).parent == folder)
    code = getattr(function, "__code__", None)
    return (code.co_filename, code.co_firstlineno) if code else frames[-1]
