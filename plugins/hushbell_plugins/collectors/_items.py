"""From the JSON of an API or a command to items."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime, tzinfo
from email.utils import parsedate_to_datetime
from typing import Any

from hushbell import Event, Reason, Refused
from hushbell_plugins.collectors._calls import CallFailed, check_count

UNREADABLE_TITLE = Reason("An item cannot be read")
_MILLISECONDS_FROM = 1e11  # as seconds, this is the year 5138


def read_items(records: Sequence[tuple[str, Any]], zone: tzinfo) -> list[Event]:
    """Each record is its place, for messages, and its fields.

    One bad record must neither block the others nor vanish, so it becomes an item that says so. If all are bad,
    the source or its mapping is broken.
    """
    check_count(len(records))
    items: list[Event] = []
    unreadable: dict[str, Event] = {}
    causes = []
    for place, fields in records:
        try:
            items.append(_item(fields, zone))
        except Refused as refusal:
            causes.append(Reason("%(place)s: %(cause)s", place=place, cause=refusal.reason))
            item = _unreadable(fields, causes[-1])
            unreadable.setdefault(item.id, item)
    if causes and not items:
        raise CallFailed(causes[0])
    return [*items, *unreadable.values()]


def _item(fields: Any, zone: tzinfo) -> Event:
    if not isinstance(fields, dict):
        raise Refused("it is not a JSON object")
    if fields.get("at") not in (None, ""):
        fields = fields | {"at": _moment(fields["at"], zone)}
    return Event.parse(fields, kind="message")


def _unreadable(fields: Any, cause: str) -> Event:
    title = fields.get("title") if isinstance(fields, dict) else None
    name = hashlib.sha256(repr(fields).encode(errors="replace")).hexdigest()[:24]
    body = Reason("%(first)s\n%(rest)s", first=cause, rest=title) if isinstance(title, str) else cause
    return Event.parse({"id": f"unreadable-{name}", "type": "unreadable", "title": UNREADABLE_TITLE, "body": body})


def _moment(value: object, zone: tzinfo) -> str:
    """A date, or a time without an offset, is local to the source: as UTC it could count for the wrong day."""
    text = str(value).strip()
    if re.fullmatch(r"\d+(\.\d*)?", text) and len(text) not in (8, 14):
        return f"{float(text) / 1000:.3f}" if float(text) >= _MILLISECONDS_FROM else text
    iso = re.sub(r"^(\d{4})[-/.](\d\d?)[-/.](\d\d?)", lambda m: f"{m[1]}-{m[2]:0>2}-{m[3]:0>2}", text.upper())
    for parse, spelling in (
        (datetime.fromisoformat, re.sub(r"^(\d{8})(\d{6})$", r"\1T\2", iso)),
        (
            parsedate_to_datetime,
            text.replace("-0000", "+0000"),
        ),
    ):
        try:
            moment = parse(spelling)
        except (ValueError, OverflowError):
            continue
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).isoformat()
    raise Refused('at: expected a time such as "2026-01-05T12:00:00Z", not "%(text)s"', text=text[:40])
