"""Gotify's API for creating a message, and what its clients ask first."""

import re
import time
from functools import partial
from http import HTTPStatus
from typing import TYPE_CHECKING

from hushbell import Call, Input, Refused, Route, format_time, hookimpl
from hushbell_plugins.inputs._fields import Fields, message, text_at, text_of
from hushbell_plugins.inputs._wire import (
    HTTP_PRIORITY,
    any_case,
    content_type_of,
    is_structured,
    read_fields,
    read_headers,
    read_text,
    reply,
    submit,
)

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

_USUAL_PRIORITY = 5
_FROM_PRIORITY = ((10, "critical"), (8, "error"), (4, "warning"))


def _priority(sent: Fields) -> int:
    word = text_of(sent, "priority").strip()
    if word and not re.fullmatch(r"-?[0-9]{1,18}", word):
        raise Refused("priority: expected a whole number")
    return int(word) if word else _USUAL_PRIORITY


def _read(call: Call) -> Fields:
    """JSON or a form with a message. Any other body is the message itself, unless it is broken JSON."""
    declared = content_type_of(call.request).lower()
    try:
        sent = any_case(read_fields(call))
        if "message" in sent or not declared.startswith("text/plain"):
            return sent
    except Refused:
        if not declared.startswith("text/plain") and (is_structured(read_text(call)) or "multipart/" in declared):
            raise
    headers = {name.removeprefix("x-"): value for name, value in read_headers(call.request).items()}
    priority = headers.get("priority", "")
    given = {"title": headers.get("title"), "priority": "" if HTTP_PRIORITY.fullmatch(priority) else priority}
    return given | any_case(dict(call.request.query_params)) | {"message": read_text(call)}


async def create_message(call: Call) -> "Response":
    sent = _read(call)
    text, priority = text_of(sent, "message"), _priority(sent)
    if not text.strip():
        raise Refused("Field 'message' is required")
    severity = next((word for least, word in _FROM_PRIORITY if priority >= least), "info")
    extra = partial(text_at, sent, "extras", "client::notification")
    fields = message(
        text_of(sent, "title"), text, image=extra("bigImageUrl"), severity=severity, url=extra("click", "url")
    )
    event, receipt = await submit(call, fields | {"unrated": severity == "warning"}, "gotify")
    number = int(re.sub(r"\D", "", receipt.alert_id or "") or 0)
    shown = {"title": event.title, "message": text, "priority": priority}
    return reply({"id": number, "appid": 1, **shown, "date": format_time(time.time())})


async def health(call: Call) -> "Response":
    colour, status = ("green", 200) if call.hub.healthy() else ("red", 503)
    return reply({"health": colour, "database": colour}, status)


async def version(call: Call) -> Fields:
    """Gotify's command line asks this to see whether an address is a server."""
    return {"version": "hushbell", "commit": "", "buildDate": ""}


def _token(request: "Request", body: bytes) -> str | None:
    return request.headers.get("x-gotify-key")


def _error(status: int, cause: str) -> "Response":
    return reply({"error": HTTPStatus(status).phrase, "errorCode": status, "errorDescription": cause}, status)


@hookimpl
def hushbell_inputs() -> list[Input]:
    routes = [
        Route(["POST"], "/message", create_message, "Gotify: create a message", "ingest", _token, _error),
        Route(["GET"], "/health", health, "Gotify: health", "own"),
        Route(["GET"], "/version", version, "Gotify: version", "own"),
    ]
    return [Input("gotify", routes, prefix="/in/gotify")]
