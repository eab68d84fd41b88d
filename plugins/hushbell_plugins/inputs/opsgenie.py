"""Opsgenie's alert API. An alert is a state, and its alias is the key."""

import asyncio
import uuid
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from hushbell import Call, Event, Input, NotFound, Reason, Refused, Route, hookimpl
from hushbell_plugins.inputs._chat import scalar
from hushbell_plugins.inputs._fields import Fields, headed, storable, text_at, text_of
from hushbell_plugins.inputs._html import maybe_html
from hushbell_plugins.inputs._wire import any_case, read_fields, reply, submit

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

SOURCE = "opsgenie"
_SEVERITIES = {"P1": "critical", "P2": "error", "P3": "warning", "P4": "info", "P5": "info"}
_MOST_TAGS = 90


def _words(message: str, description: str) -> Fields:
    """Return a title and a body. A message that is only the description, cut short, gives way to it."""
    cut = message.endswith(("...", "…")) and description.startswith(message.rstrip(".…"))
    title = "" if cut or message == description else " ".join(maybe_html(message).text.split())
    return headed(title, maybe_html(description).text)


def _severity(sent: Fields) -> str:
    word = text_of(sent, "priority").strip()
    return _SEVERITIES.get(word.upper(), word)


def _tags(sent: Fields) -> dict[str, str]:
    """Return the details and the tags. `site:attic` is the tag `site`, and a bare word has the value `true`."""
    listed, details = sent.get("tags"), sent.get("details")
    pairs = (scalar(each).partition(":") for each in (listed if isinstance(listed, list) else ()))
    tags = {name.strip(): value.strip() or "true" for name, _, value in pairs}
    tags |= {name: scalar(value) for name, value in details.items()} if isinstance(details, dict) else {}
    return dict(islice(((name, value) for name, value in tags.items() if name and value), _MOST_TAGS))


def _accepted(request_id: str = "") -> "Response":
    return reply({"result": "Request will be processed", "took": 0, "requestId": request_id or str(uuid.uuid4())}, 202)


async def create(call: Call) -> "Response":
    sent, request_id = any_case(read_fields(call)), str(uuid.uuid4())
    message, description = text_of(sent, "message").strip(), text_of(sent, "description").strip()
    if not (message or description):
        raise Refused("%(field)s: expected text", field="message")
    links = text_at(sent, "details", "url"), text_of(sent, "source"), maybe_html(description).link
    fields = {
        **_words(message, description),
        "dedup_key": text_of(sent, "alias").strip() or request_id,
        "kind": "state",
        "source_ref": text_of(sent, "entity"),
        "severity": _severity(sent),
        "tags": _tags(sent),
        "url": next((each for each in links if each.startswith(("http://", "https://"))), ""),
    }
    await submit(call, fields, SOURCE)
    return _accepted(request_id)


def _recovery(call: Call) -> Fields:
    return {"dedup_key": call.request.path_params["alias"].strip(), "kind": "state", "resolved": True}


def _target(call: Call) -> Event:
    """Return an event with the source and the key that the address names."""
    return call.event(storable(_recovery(call)), source=SOURCE)


async def close(call: Call) -> "Response":
    await submit(call, _recovery(call), SOURCE)
    return _accepted()


async def act(action: str, call: Call) -> "Response":
    """Acknowledge, take that back, or add a note. As at Opsgenie, an unknown alias is no error."""
    target, note = _target(call), storable({"note": text_of(any_case(read_fields(call)), "note").strip()})["note"]
    if action == "note" and not note:
        raise Refused("%(field)s: expected text", field="note")
    words = {"text": note[:4000]} if action == "note" else {"comment": note[:1000]}
    with suppress(NotFound):
        await call.hub.act(action, {"source": target.source, "dedup_key": target.dedup_key, **words})
    return _accepted()


async def update(name: str, call: Call) -> "Response":
    """Change the message, the description or the priority of an open alert."""
    sent, target = any_case(read_fields(call)), _target(call)
    find = partial(call.hub.history.alerts, state="open", source=target.source, dedup_key=target.dedup_key, limit=1)
    for alert in (await asyncio.to_thread(find)).items:
        before = {"title": alert.title, "body": alert.body, "severity": str(alert.severity)}
        given = {"message": alert.title, "description": alert.body, name: text_of(sent, name).strip()}
        after = _words(given["message"] or alert.title, given["description"])
        after["severity"] = _severity(given) or before["severity"]
        if after != before:
            same = {"dedup_key": alert.dedup_key, "kind": "state", "source_ref": alert.source_ref}
            await submit(call, after | same, SOURCE)
    return _accepted()


def _token(request: "Request", body: bytes) -> str | None:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip() if scheme.lower() == "geniekey" else request.query_params.get("apiKey")


def _error(status: int, cause: str) -> "Response":
    if status == 401:
        cause = Reason("a valid token is needed: send it as `Authorization: GenieKey TOKEN`")
    return reply({"message": cause, "took": 0, "requestId": str(uuid.uuid4())}, status)


@hookimpl
def hushbell_inputs() -> list[Input]:
    route, one = partial(Route, access="ingest", token=_token, error=_error), "/v2/alerts/{alias:path}"
    routes = [
        route(["POST"], "/v2/alerts", create, "Opsgenie: create an alert"),
        route(["POST"], f"{one}/close", close, "Opsgenie: close an alert"),
        route(["DELETE"], one, close, "Opsgenie: delete an alert"),
        route(["POST"], f"{one}/acknowledge", partial(act, "ack"), "Opsgenie: acknowledge an alert"),
        route(["POST"], f"{one}/unacknowledge", partial(act, "unack"), "Opsgenie: take an acknowledgement back"),
        route(["POST"], f"{one}/notes", partial(act, "note"), "Opsgenie: add a note"),
        *(
            route(["PUT", "POST"], f"{one}/{name}", partial(update, name), f"Opsgenie: change an alert's {name}")
            for name in ("message", "description", "priority")
        ),
    ]
    return [Input("opsgenie", routes, prefix="/in/opsgenie")]
