"""`POST /api/v1/events`: an object, an array, JSON Lines, plain text or a picture."""

import json
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from starlette.exceptions import HTTPException
from starlette.responses import Response

from hushbell import Call, Event, Reason, Receipt, Refused, Route, charset_of
from hushbell._spec.event import KINDS
from hushbell_app.http.answers import as_json, in_asked_language
from hushbell_app.limits import MAX_EVENTS

if TYPE_CHECKING:
    from hushbell_app.runtime.service import Service

_TEXTS = ("title", "type", "source", "source_ref", "dedup_key", "url", "id", "runbook", "image")
_FROM_QUERY = (*_TEXTS, "severity", "kind", "resolved", "replaces", "anew")
_READ = frozenset(Event.__struct_fields__)
_OTHER_NAMES = {
    "title": ("subject", "summary"),
    "url": ("link",),
    "body": ("message", "description", "text", "msg", "content", "details"),
}


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        return Refused("not valid JSON: %(error)s", error=error)


def _plain(text: str, call: Call) -> dict[str, str]:
    title, _, body = text.partition("\n")
    if call.request.query_params.get("title"):
        return {"body": text}
    return {"title": title[:200], "body": text if len(title) > 200 else body.strip()}


def _with_usual_names(entry: Any, call: Call) -> Any:
    """Return the entry with a title, body or link that came under another name, such as `message`, under ours."""
    if not isinstance(entry, dict) or _READ.issuperset(entry):
        return entry
    entry = dict(entry)
    for ours, others in _OTHER_NAMES.items():
        other = next((name for name in others if entry.get(name) and isinstance(entry[name], str)), None)
        if other and not entry.get(ours):
            entry[ours] = text = entry.pop(other)
            if ours == "body" and not (entry.get("title") or entry.get("type")):
                entry |= _plain(text, call)
    return entry


def _entries(call: Call) -> list[Any]:
    declared = call.request.headers.get("content-type", "").lower()
    if declared.startswith("image/"):
        return [{"upload": call.body}]
    text = call.body.decode(charset_of(declared), "replace").strip()
    if declared.startswith("multipart/"):
        raise HTTPException(415, Reason("a multipart form needs a mapping; here, send JSON or plain text"))
    # Text such as "[backup] done" is common, so a bracket means JSON only in front of an object.
    if not ("json" in declared or text.startswith("{") or text.removeprefix("[").lstrip().startswith(("{", "]"))):
        return [_plain(text, call)]
    value = _json(text)
    if not isinstance(value, Refused):
        return value if isinstance(value, list) else [value]
    lines = [line for line in text.split("\n") if line.strip()]
    entries = lines if len(lines) > MAX_EVENTS else [_json(line) for line in lines]
    if text.startswith("[") or (len(lines) <= MAX_EVENTS and not any(isinstance(each, dict) for each in entries)):
        if declared.startswith("text/plain") and '"' not in text:
            return [_plain(text, call)]
        raise HTTPException(400, Reason("the body is %(cause)s", cause=value.reason))
    return entries


def _parse(call: Call, entry: Any, defaults: dict[str, str]) -> Event | Receipt:
    try:
        if isinstance(entry, Refused):
            raise entry
        return call.event(defaults | entry) if isinstance(entry, dict) else Event.parse(entry)
    except Refused as refusal:
        fields = defaults | entry if isinstance(entry, dict) else defaults
        source = (call.caller and call.caller.source) or fields.get("source")
        cast("Service", call.hub).record_refusal(
            source if isinstance(source, str) and source else "default", refusal.reason
        )
        reason = refusal.reason
        return Receipt(
            None,
            None,
            "refused",
            None,
            reason if isinstance(reason, Reason) else reason.encode(errors="replace").decode(),
        )


def _shown(receipt: Receipt, entry: Any, call: Call, worded: bool) -> Receipt | dict[str, Any]:
    """Return the receipt with the names of the fields that were not read, and its reason in the asked language."""
    more: dict[str, Any] = {}
    if isinstance(entry, dict) and not _READ.issuperset(entry):
        more["unread"] = [name[:100].encode(errors="replace").decode() for name in entry if name not in _READ][:100]
    if worded:
        more["worded"] = {"reason": in_asked_language(cast("Service", call.hub), call.request, receipt.reason)}
    return receipt.to_json() | more if more else receipt


async def post_events(call: Call) -> Response:
    entries = _entries(call)
    if len(entries) > MAX_EVENTS:
        raise HTTPException(413, Reason("over the limit of %(most)s events a request", most=f"{MAX_EVENTS:,}"))
    query = call.request.query_params
    worded = "language" in query
    defaults = {name: value for name, value in query.items() if name in _FROM_QUERY}
    entries = [_with_usual_names(entry, call) for entry in entries]
    parsed = [_parse(call, entry, defaults) for entry in entries]
    events = [each for each in parsed if isinstance(each, Event)]
    taken = iter(await call.hub.submit(events) if events else ())
    receipts = [next(taken) if isinstance(each, Event) else each for each in parsed]
    refused = {n: each.reason for n, each in enumerate(receipts) if each.verdict == "refused"}
    shown = [_shown(each, entry, call, worded) for each, entry in zip(receipts, entries, strict=True)]
    if not refused:
        return as_json({"events": shown}, 202)
    word = partial(in_asked_language, cast("Service", call.hub), call.request)
    errors = [{"index": n, "error": word(reason)} for n, reason in refused.items()]
    if len(errors) < len(receipts):
        return as_json({"events": shown, "errors": errors}, 202)
    cause = (
        refused[0] if len(receipts) == 1 else Reason("every event was refused; at index 0: %(cause)s", cause=refused[0])
    )
    return as_json({"error": word(cause), "events": shown, "errors": errors}, 422)


_TEXT = {"type": "string"}
_EVENT = {
    "type": "object",
    "properties": {
        **dict.fromkeys((*_TEXTS, "body"), _TEXT),
        "severity": {"type": "string", "examples": ["info", "warning", "error", "critical"]},
        "kind": {"enum": list(KINDS)},
        "resolved": {"type": "boolean"},
        "unreported": {"type": "boolean"},
        "translations": {
            "type": "object",
            "additionalProperties": {"type": "object", "properties": {"title": _TEXT, "body": _TEXT}},
        },
        "tags": {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}},
        "at": {"type": ["string", "number"]},
        "ends_at": {"type": ["string", "number"]},
    },
}
_OPENAPI = {
    "requestBody": {
        "required": True,
        "content": {
            "application/json": {"schema": {"oneOf": [_EVENT, {"type": "array", "items": _EVENT}]}},
            "application/x-ndjson": {"schema": _TEXT},
            "text/plain": {"schema": _TEXT},
            "image/*": {"schema": {"type": "string", "format": "binary"}},
        },
    },
    "responses": {
        "202": {"description": "Stored. `events` has each one's alert_id, dedup_key, verdict, by and reason."},
        "422": {"description": "No event was valid. `errors` names each by its index."},
        "503": {"description": "Nothing was stored; try again."},
    },
}
ROUTE = Route(
    ["POST"], "/api/v1/events", post_events, "Submit events", access="ingest", openapi=_OPENAPI, cut_body="image/"
)
