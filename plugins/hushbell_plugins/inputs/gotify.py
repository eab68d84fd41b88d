"""Gotify's API for creating a message."""

import re
import time
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from hushbell import Call, Input, Refused, Route, format_time, hookimpl
from hushbell_plugins.inputs._fields import Fields, message, text_of
from hushbell_plugins.inputs._wire import any_case, read_fields, reply, submit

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


def _click(sent: Fields) -> str:
    value: Any = sent
    for name in ("extras", "client::notification", "click", "url"):
        value = value.get(name) if isinstance(value, dict) else None
    return value if isinstance(value, str) else ""


async def create_message(call: Call) -> "Response":
    sent = any_case(read_fields(call))
    text, priority = text_of(sent, "message"), _priority(sent)
    if not text.strip():
        raise Refused("Field 'message' is required")
    severity = next((word for least, word in _FROM_PRIORITY if priority >= least), "info")
    fields = message(text_of(sent, "title"), text, severity=severity, url=_click(sent))
    event, receipt = await submit(call, fields, "gotify")
    number = int(re.sub(r"\D", "", receipt.alert_id or "") or 0)
    shown = {"title": event.title, "message": text, "priority": priority}
    return reply({"id": number, "appid": 1, **shown, "date": format_time(time.time())})


def _token(request: "Request", body: bytes) -> str | None:
    return request.headers.get("x-gotify-key")


def _error(status: int, cause: str) -> "Response":
    return reply({"error": HTTPStatus(status).phrase, "errorCode": status, "errorDescription": cause}, status)


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = Route(["POST"], "/message", create_message, "Gotify: create a message", "ingest", _token, _error)
    return [Input("gotify", [route], prefix="/in/gotify")]
