"""A feed's entry, whatever the feed's format, and the item that it becomes."""

import hashlib
from html.parser import HTMLParser
from typing import NamedTuple
from urllib.parse import urljoin

from hushbell import Event, Severity

_BLOCKS = {"p", "br", "div", "li", "tr", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "pre"}
_UNSHOWN = {"script", "style"}


class Entry(NamedTuple):
    """Its texts are plain. `published` is its date as written, and `at` that of its publication or last change."""

    id: str
    title: str
    body: str
    link: str
    published: str
    at: float | None

    def as_item(self, base: str, severity: Severity) -> Event:
        title = " ".join(self.title.split()) or " ".join(self.body.split())[:100]
        # Feeds without ids often give all their items one link.
        name = self.id or _digest(self.link, title, self.published or ("" if self.link else self.body))
        fields = {
            "id": name if len(name) <= 500 else _digest(name),
            "title": title or self.link or name,
            "body": self.body,
            "url": _absolute(base, self.link),
            "at": self.at,
            "severity": severity,
        }
        return Event.parse(fields, kind="message")


def html_as_text(html: str) -> str:
    words = _Words()
    # A tag that never ends is dropped, as in a browser; `close` would retry it from each "<", in quadratic time.
    words.feed(f"{html}<br>")
    lines = (" ".join("".join(pieces).split()) for pieces in words.lines)
    return "\n".join(filter(None, lines))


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
        self.lines: list[list[str]] = [[]]
        self._hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in _UNSHOWN

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        if tag in _BLOCKS:
            self.lines.append([])

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self.lines[-1].append(data)

    def parse_marked_section(self, i: int, report: int = 1) -> int:
        """`<![x]>` is a comment to a browser; older Pythons raise on it."""
        return self.parse_bogus_comment(i)
