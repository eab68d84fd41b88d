"""Uptime Kuma's webhook. Its monitors can carry passwords, so only chosen fields are read."""

import re

from hushbell import Call, Input, Reason, Refused, Route, hookimpl
from hushbell_plugins.inputs._fields import Fields, message, text_of, time_or_none, without_credentials
from hushbell_plugins.inputs._wire import as_object, parse, plain_error, read_fields, submit

DOWN, UP, PENDING, MAINTENANCE = "0", "1", "2", "3"


def _part(sent: Fields, name: str) -> Fields:
    """A form or a query holds each object as JSON text."""
    value = sent.get(name) or {}
    return as_object(parse(value) if isinstance(value, str) else value, name)


def _tags(monitor: Fields) -> dict[str, str]:
    listed = monitor.get("tags")
    own = [tag for tag in listed if isinstance(tag, dict) and tag.get("name")] if isinstance(listed, list) else []
    tags = {text_of(tag, "name"): text_of(tag, "value") or "true" for tag in own}
    return {"monitor_type": text_of(monitor, "type"), **tags} if monitor.get("type") else tags


def _beat(heartbeat: Fields, monitor: Fields) -> Fields | None:
    status = text_of(heartbeat, "status")
    if status in (PENDING, MAINTENANCE):
        return None
    if status not in (DOWN, UP):
        raise Refused("heartbeat.status: expected 0 (down), 1 (up), 2 (pending) or 3 (maintenance)")
    number = text_of(monitor, "id") or text_of(heartbeat, "monitorID")
    if not number:
        raise Refused("monitor.id is missing")
    name, tags = text_of(monitor, "name") or f"Monitor {number}", _tags(monitor)
    shown = without_credentials(name) if text_of(monitor, "name") else Reason("Monitor %(number)s", number=number)
    path = text_of(monitor, "pathName")
    if path.endswith(f" / {name}"):
        shown, tags = without_credentials(path), {"group": path.removesuffix(f" / {name}"), **tags}
    address = re.match(r"https?://[^\s?#]+", text_of(monitor, "url"))
    return {
        "dedup_key": f"monitor/{number}",
        "kind": "state",
        "resolved": status == UP,
        # Kuma marks a change as important, and says nothing of one from maintenance to up.
        "anew": status == DOWN and heartbeat.get("important") in (True, "true", "1"),
        "type": "down",
        "source_ref": name,
        "title": Reason("%(name)s is up", name=shown) if status == UP else Reason("%(name)s is down", name=shown),
        "body": text_of(heartbeat, "msg"),
        "severity": tags.pop("severity", "error"),
        "tags": tags,
        "url": address and address[0],
        "at": time_or_none(heartbeat.get("time")),
    }


def _notice(sent: Fields) -> Fields:
    """A test, or a certificate or a domain that is about to expire."""
    text = text_of(sent, "msg")
    if not text.strip():
        raise Refused("give a heartbeat and a monitor, or a msg")
    return message("", text, severity="warning")


async def webhook(call: Call) -> Fields:
    sent = read_fields(call)
    if not sent.keys() & {"heartbeat", "msg"}:
        sent = _part(sent, "data")
    heartbeat = _part(sent, "heartbeat")
    fields = _beat(heartbeat, _part(sent, "monitor")) if heartbeat else _notice(sent)
    if fields is None:
        return {"events": []}
    _, receipt = await submit(call, fields, "uptime-kuma")
    return {"events": [receipt]}


@hookimpl
def hushbell_inputs() -> list[Input]:
    route = Route(["POST", "GET"], "", webhook, "Uptime Kuma's webhook", access="ingest", error=plain_error)
    return [Input("uptime-kuma", [route], prefix="/in/uptime-kuma")]
