"""Structured logs on standard error: JSON Lines, or text on a terminal."""

import json
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog
from structlog.typing import EventDict

from hushbell import Settings, printable

_LIBRARIES = ("httpx", "httpcore", "urllib3", "apprise", "alembic", "uvicorn")


class _Stderr:
    """A log that cannot be written, as on a full disk, must not stop the writer."""

    def msg(self, line: str) -> None:
        with suppress(OSError, ValueError):
            sys.stderr.write(line + "\n")

    debug = info = warning = error = critical = msg


class _FromLogging(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say = structlog.get_logger().error if record.levelno >= logging.ERROR else structlog.get_logger().warning
        say(record.getMessage().strip(), logger=record.name, exc_info=record.exc_info)


def _as_text(_: Any, __: str, entry: EventDict) -> str:
    head = f"{entry.pop('at')[11:19]} {entry.pop('level'):7} {entry.pop('event')}"
    trace = entry.pop("exception", None)
    pairs = " ".join(f"{name}={value!r}" for name, value in entry.items() if value not in (None, ""))
    return printable(f"{head}  {pairs}" + (f"\n{trace}" if trace else ""))


def configure(settings: Settings, scrub: Callable[[str], str]) -> None:
    """`scrub` takes the settings' secrets out of what plugins and libraries say."""
    server = settings.server
    as_text = server.log_format == "text" or (server.log_format == "auto" and sys.stderr.isatty())

    def hide(_: Any, __: str, entry: EventDict) -> EventDict:
        if "cause" in entry or "exception" in entry or "logger" in entry:
            return {name: scrub(value) if isinstance(value, str) else value for name, value in entry.items()}
        return entry

    encode = json.JSONEncoder(default=str).encode
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", utc=not as_text, key="at"),
            structlog.processors.format_exc_info,
            hide,
            _as_text if as_text else lambda _, __, entry: encode(entry),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(server.log_level),
        logger_factory=lambda *_: _Stderr(),
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_FromLogging()], force=True)
    for name in _LIBRARIES:
        logging.getLogger(name).setLevel(logging.WARNING)
