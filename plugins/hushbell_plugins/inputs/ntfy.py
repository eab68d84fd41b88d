"""ntfy's API for publishing."""

import base64
import re
import time
from email.errors import MessageError
from email.header import decode_header, make_header
from functools import partial
from typing import TYPE_CHECKING

from hushbell import Call, Input, Refused, Route, hookimpl
from hushbell_plugins.inputs._fields import Fields, message, text_of
from hushbell_plugins.inputs._wire import any_case, parse, read_text, reply, submit

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

_SPELLINGS = {
    "title": ("x-title", "title", "t"),
    "message": ("x-message", "message", "m"),
    "priority": ("x-priority", "priority", "prio", "p"),
    "tags": ("x-tags", "tags", "tag", "ta"),
    "click": ("x-click", "click"),
    "attach": ("x-attach", "attach", "a"),
    "filename": ("x-filename", "filename", "file", "f"),
    "sequence_id": ("x-sequence-id", "sequence-id", "sid"),
}
_PRIORITIES = {"min": 1, "low": 2, "default": 3, "high": 4, "max": 5, "urgent": 5, "": 3, "0": 3}
_PRIORITIES |= {str(number): number for number in range(1, 6)}
_SEVERITIES = {1: "info", 2: "info", 3: "warning", 4: "error", 5: "critical"}
# Browsers and proxies add a Priority header of their own (RFC 9218).
_HTTP_PRIORITY = re.compile(r"u=\d.*|i")


def _header(request: "Request", name: str) -> str:
    value = request.headers.get(name, "").encode("latin-1").decode(errors="replace").strip()
    if name == "priority" and _HTTP_PRIORITY.fullmatch(value):
        return ""
    try:
        return str(make_header(decode_header(value))) if "=?" in value and len(value) < 8192 else value
    except (MessageError, LookupError, ValueError):
        return value


def _parameters(request: "Request") -> Fields:
    """Headers win over the query."""
    query = {name.lower(): value for name, value in request.query_params.items()}
    found = {
        key: next(filter(None, [*(_header(request, name) for name in names), *map(query.get, names)]), "")
        for key, names in _SPELLINGS.items()
    }
    return found | {"message": found["message"].replace("\\n", "\n")}


def _name(sent: Fields, key: str) -> str:
    name = text_of(sent, key)
    if not re.fullmatch(r"[-_A-Za-z0-9]{1,64}", name):
        raise Refused(f"{key}: expected 1 to 64 letters, digits, hyphens or underscores")
    return name


def _tag_list(value: object) -> list[str]:
    words = value.split(",") if isinstance(value, str) else value
    if not (isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise Refused("tags: expected a list of words")
    return [word.strip() for word in words if word.strip()]


def _text(sent: Fields, call: Call) -> str:
    """ntfy takes a body that is not text, or that comes with a file name and a message, for an attachment."""
    given, filename = text_of(sent, "message"), text_of(sent, "filename")
    body, text = call.body, read_text(call)
    if not ((body and given and filename) or ("\0" in text and "\ufffd" in text)):
        return text or given
    return f"{given}\n[{filename or 'attachment'}, {len(body)} bytes, not kept]"


async def _publish(call: Call, sent: Fields) -> "Response":
    topic, words = _name(sent, "topic"), _tag_list(sent["tags"])
    priority = _PRIORITIES.get(text_of(sent, "priority").strip().lower())
    if priority is None:
        raise Refused("priority: expected 1 to 5, or min, low, default, high, max or urgent")
    title, text = text_of(sent, "title"), text_of(sent, "message").strip()
    tags = {name: value or "true" for name, _, value in (word.partition("=") for word in words)}
    fields = message(
        title,
        text or ("" if title.strip() else "triggered"),
        severity=_SEVERITIES[priority],
        url=text_of(sent, "click") or text_of(sent, "attach"),
        tags=tags | {"topic": topic},
    )
    # The id in the answer also serves as a sequence id, as it does in ntfy.
    sequence = _name(sent, "sequence_id") if sent["sequence_id"] else fields["dedup_key"]
    await submit(call, fields | {"dedup_key": f"{topic}/{sequence}"}, "ntfy")
    shown = {"title": title, "message": text or "triggered", "priority": priority, "tags": words}
    return _answer("message", topic, sequence, {name: value for name, value in shown.items() if value})


def _answer(event: str, topic: str, sequence: str, more: Fields) -> "Response":
    now = int(time.time())
    head = {"id": sequence, "sequence_id": sequence, "time": now, "expires": now + 86400}
    return reply({**head, "event": event, "topic": topic, **more})


async def publish_json(call: Call) -> "Response":
    given = any_case(parse(read_text(call)))
    return await _publish(call, _parameters(call.request) | {name: value for name, value in given.items() if value})


async def publish(call: Call) -> "Response":
    sent = _parameters(call.request) | call.request.path_params
    return await _publish(call, sent | {"message": _text(sent, call)})


async def withdraw(call: Call) -> "Response":
    topic, sequence = (_name(call.request.path_params, key) for key in ("topic", "sequence_id"))
    await submit(call, {"dedup_key": f"{topic}/{sequence}", "resolved": True, "kind": "message"}, "ntfy")
    return _answer("message_delete" if call.request.method == "DELETE" else "message_clear", topic, sequence, {})


def _unpadded(text: str) -> str:
    return base64.urlsafe_b64decode(text.replace(" ", "+") + "==").decode()


def _token(request: "Request", body: bytes) -> str | None:
    """`?auth=` holds a whole Authorization header in base64."""
    try:
        scheme, _, value = _unpadded(request.query_params.get("auth", "")).strip().partition(" ")
        return _unpadded(value).partition(":")[2] if scheme.lower() == "basic" else value
    except ValueError:
        return None


def _error(status: int, cause: str) -> "Response":
    return reply({"code": status * 100 + (status != 400), "http": status, "error": cause}, status)


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = partial(Route, access="ingest", token=_token, error=_error)
    send, sequence = ["POST", "PUT"], "/{topic}/{sequence_id}"
    routes = [
        *(route(send, root, publish_json, "ntfy: publish as JSON") for root in ("", "/")),
        route(send, "/{topic}", publish, "ntfy: publish"),
        *(route(["GET"], f"/{{topic}}/{verb}", publish, "ntfy: publish") for verb in ("publish", "send", "trigger")),
        route(send, sequence, publish, "ntfy: update a message"),
        route(["DELETE"], sequence, withdraw, "ntfy: delete a message"),
        *(route(["PUT"], f"{sequence}/{verb}", withdraw, "ntfy: clear a message") for verb in ("clear", "read")),
    ]
    return [Input("ntfy", routes, prefix="/in/ntfy")]
