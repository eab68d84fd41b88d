"""JSON Feed, versions 1 and 1.1, as the entries that RSS and Atom give."""

import json
from typing import Any

from hushbell import Reason, Refused, parse_time
from hushbell_plugins.collectors._calls import CallFailed, check_count
from hushbell_plugins.collectors._entries import Entry, html_as_text


def read_json_feed(text: str) -> list[Entry]:
    try:
        feed = json.loads(text)
    except (ValueError, RecursionError):
        raise CallFailed(Reason("the feed is not well-formed JSON")) from None
    if "jsonfeed.org/version/" not in _text(feed, "version") or not isinstance(feed.get("items"), list):
        raise CallFailed(Reason('the answer is JSON, but no JSON Feed; for an API, use type = "http"'))
    check_count(len(feed["items"]))
    return [_entry(item if isinstance(item, dict) else {"content_text": json.dumps(item)}) for item in feed["items"]]


def _entry(item: dict[str, Any]) -> Entry:
    """The format would have an item without an id discarded. It is kept, as one of RSS is."""
    return Entry(
        id=_text(item, "id"),
        title=_text(item, "title"),
        body=_text(item, "summary") or _text(item, "content_text") or html_as_text(_text(item, "content_html")),
        link=_text(item, "url") or _text(item, "external_url"),
        published=_text(item, "date_published"),
        at=_moment(_text(item, "date_published")) or _moment(_text(item, "date_modified")),
    )


def _text(fields: dict[str, Any], name: str) -> str:
    value = fields.get(name)
    return str(value).strip() if isinstance(value, str | int | float) else ""


def _moment(text: str) -> float | None:
    try:
        return parse_time(text)
    except Refused:
        return None
