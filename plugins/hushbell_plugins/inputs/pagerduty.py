"""PagerDuty's Events API v2. The routing key is the token."""

import json
import uuid
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hushbell import Call, Input, InputSettings, NotFound, Refused, Route, hookimpl
from hushbell_plugins.inputs._fields import (
    Fields,
    message,
    storable,
    text_at,
    text_of,
    time_or_none,
    without_credentials,
)
from hushbell_plugins.inputs._wire import as_object, content_type_of, decode, parse, reply, submit

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

SOURCE = "pagerduty"


class PagerDutySettings(InputSettings):
    source_is_device: bool = False


def _read(request: "Request", body: bytes) -> Fields:
    return as_object(parse(decode(body, content_type_of(request))))


def _details(payload: Fields) -> str:
    def written(value: object) -> str:
        return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    details = without_credentials(payload.get("custom_details") or "")
    if not isinstance(details, dict):
        return written(details)
    return "\n".join(f"{name}: {written(value)}" for name, value in details.items() if value not in (None, ""))


def _link(sent: Fields) -> str:
    return text_at(sent, "links", 0, "href") or text_of(sent, "client_url")


def _payload(sent: Fields) -> Fields:
    payload = as_object(sent.get("payload"), "payload")
    if not text_of(payload, "summary").strip():
        raise Refused("'payload.summary' is missing or blank")
    return payload


def _trigger(sent: Fields, call: Call) -> Fields:
    """`payload.source` is often the monitoring system. As `source_ref`, it would give all its alerts one cooldown."""
    payload = _payload(sent)
    origin = text_of(payload, "source")[:1000]
    is_device = getattr(call.hub.settings.inputs.get("pagerduty"), "source_is_device", False)
    named = "" if is_device or origin in ("", sent.get("client")) else f"source: {origin}"
    return {
        "title": text_of(payload, "summary"),
        "body": f"{named}\n{_details(payload)}".strip(),
        "type": text_of(payload, "class"),
        "source_ref": origin if is_device else "",
        "severity": text_of(payload, "severity") or "error",
        "tags": {name: value for name in ("source", "component", "group") if (value := text_of(payload, name))},
        "image": text_at(sent, "images", 0, "src"),
        "url": _link(sent),
        "at": time_or_none(payload.get("timestamp")),
    }


async def _acknowledge(call: Call, key: str) -> None:
    target = call.event(storable({"dedup_key": key, "resolved": True}), source=SOURCE)
    with suppress(NotFound):
        await call.hub.act("ack", {"source": target.source, "dedup_key": target.dedup_key})


async def enqueue(call: Call) -> "Response":
    sent = _read(call.request, call.body)
    action, key = text_of(sent, "event_action").lower(), text_of(sent, "dedup_key")
    if action not in ("trigger", "acknowledge", "resolve"):
        raise Refused("'event_action' must be trigger, acknowledge or resolve")
    if not key and action != "trigger":
        raise Refused("'dedup_key' is needed to %(action)s", action=action)
    key = key or uuid.uuid4().hex
    if action == "acknowledge":
        await _acknowledge(call, key)
    else:
        fields = _trigger(sent, call) if action == "trigger" else {"resolved": True}
        await submit(call, fields | {"dedup_key": key, "kind": "state"}, SOURCE)
    return reply({"status": "success", "message": "Event processed", "dedup_key": key}, 202)


async def enqueue_change(call: Call) -> "Response":
    sent = _read(call.request, call.body)
    payload = _payload(sent)
    tags = {"source": origin} if (origin := text_of(payload, "source")) else {}
    fields = message(
        text_of(payload, "summary"), _details(payload), type="change", severity="info", url=_link(sent), tags=tags
    )
    await submit(call, fields, SOURCE)
    return reply({"status": "success", "message": "Change event processed"}, 202)


def _token(request: "Request", body: bytes) -> str | None:
    return text_of(_read(request, body), "routing_key") or request.headers.get("x-routing-key")


def _error(status: int, cause: str) -> "Response":
    if status == 401:
        cause = "'routing_key' must be a token that Hushbell knows"
    if status == 503:
        return reply({"status": "unavailable", "message": "Try again later", "errors": [cause]}, status)
    return reply({"status": "invalid event", "message": "Event object is invalid", "errors": [cause]}, status)


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = partial(Route, ["POST"], access="ingest", token=_token, error=_error)
    routes = [
        route("/v2/enqueue", enqueue, "PagerDuty: trigger, acknowledge or resolve"),
        route("/v2/change/enqueue", enqueue_change, "PagerDuty: a change event"),
    ]
    return [Input("pagerduty", routes, prefix="/in/pagerduty", settings=PagerDutySettings)]
