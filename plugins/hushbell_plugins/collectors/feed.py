"""The collector of RSS and Atom feeds."""

import asyncio
import calendar
import hashlib
import io
from collections.abc import Mapping
from html.parser import HTMLParser
from typing import Any
from urllib.parse import urljoin

from hushbell import Collected, Collector, Event, Severity, hookimpl
from hushbell_plugins.collectors._calls import Failed, check_count
from hushbell_plugins.collectors._web import Reply, WebSettings, session

_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_BLOCKS = {"p", "br", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"}


class FeedSettings(WebSettings):
    severity: Severity = Severity.INFO


class Feed(Collector[FeedSettings]):
    name = "feed"
    Settings = FeedSettings

    async def collect(self, cursor: Mapping[str, Any]) -> Collected:
        url = self.settings.url.get_secret_value()
        address = hashlib.sha256(url.encode()).hexdigest()[:8]
        known = cursor if cursor.get("address") == address else {}
        async with session(url, self.settings.headers, self.settings.max_bytes) as web:
            reply = await web.get(url, {header: known[name] for name, header in _CONDITIONS.items() if name in known})
        if reply.response.status_code == 304:
            return Collected(cursor=cursor, unchanged=True)
        headers = reply.response.headers
        validators = {name: headers[name] for name in _CONDITIONS if name in headers and headers[name].isascii()}
        return Collected(await asyncio.to_thread(self._read, reply), {"address": address, **validators})

    def _read(self, reply: Reply) -> list[Event]:
        import feedparser

        # Given text or bytes, feedparser would try them as an address and as a file name.
        content_type = {"content-type": reply.response.headers.get("content-type", "application/xml")}
        feed = feedparser.parse(io.BytesIO(reply.content), response_headers=content_type)
        if not feed.get("version"):
            raise Failed("the answer is not an RSS or Atom feed")
        if (
            not feed.entries
            and feed.bozo
            and not isinstance(feed.bozo_exception, feedparser.ThingsNobodyCaresAboutButMe)
        ):
            raise Failed("the feed is not well-formed XML")
        check_count(len(feed.entries))
        base = str(reply.response.url.copy_with(userinfo=b"", query=None))
        return [self._item(entry, base) for entry in reversed(feed.entries)]

    def _item(self, entry: Any, base: str) -> Event:
        body = _text(dict.get(entry, "summary_detail") or (entry.get("content") or [{}])[0])
        link = entry.get("link", "")
        title = " ".join(_text(entry.get("title_detail") or {}).split()) or " ".join(body.split())[:100]
        # Feeds without ids often give all their items one link.
        name = entry.get("id") or _digest(link, title, entry.get("published") or ("" if link else body))
        published = dict.get(entry, "published_parsed") or dict.get(entry, "updated_parsed")
        fields = {
            "id": name if len(name) <= 500 else _digest(name),
            "title": title or link or name,
            "body": body,
            "url": _absolute(base, link),
            "at": calendar.timegm(published) if published and 1970 <= published[0] < 9000 else None,
            "severity": self.settings.severity,
        }
        return Event.parse(fields, kind="message")


def _absolute(base: str, link: str) -> str:
    try:
        url = urljoin(base, link) if link else ""
    except ValueError:
        return ""
    return url if url.startswith(("http://", "https://")) else ""


def _digest(*parts: str) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


class _Words(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines = [""]

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in _BLOCKS:
            self.lines.append("")

    def handle_data(self, data: str) -> None:
        self.lines[-1] += data


def _text(detail: Mapping[str, Any]) -> str:
    value = str(detail.get("value", ""))
    if "html" not in detail.get("type", ""):
        return value.strip()
    words = _Words()
    words.feed(value)
    words.close()
    return "\n".join(" ".join(line.split()) for line in words.lines if line.strip())


@hookimpl
def hushbell_collectors() -> list[type[Collector[Any]]]:
    return [Feed]
