"""From a machine's text to its fingerprint."""

import hashlib
import re
from itertools import islice
from typing import NamedTuple

from hushbell import Alert, Event
from hushbell_plugins.machines._masks import mask
from hushbell_plugins.machines.settings import FingerprintSettings, compiled

BODY_KEPT = 300
_TITLE_IN_KEY = 80
_MOST_MATCHES = 1000  # of one expression in one text: each search is linear, but there could be one per character
_PLAIN, _MASKED, _KEPT = b"pmk"
_RUNS = re.compile(b"p+|m+|k+")


class Print(NamedTuple):
    """The masked text that is compared. `body` is `None` where it is ignored."""

    title: str
    body: str | None

    @property
    def key(self) -> str:
        title = self.title
        if len(title) > _TITLE_IN_KEY:
            title = f"{title[:_TITLE_IN_KEY]}…{_digest(title)}"
        return title if self.body is None else f"{title}/{_digest(self.body)}"


def fingerprint(report: Event | Alert, settings: FingerprintSettings) -> Print:
    title = _masked(report.title or f"{report.source_ref} {report.type}", settings)[: settings.title_chars]
    return Print(title, None if settings.use == "title" else _masked(report.body, settings))


def as_state(event: Event, dedup_key: str) -> Event:
    """The event as its alert keeps it. The history still gets the whole body."""
    body = event.body if len(event.body) <= BODY_KEPT else event.body[: BODY_KEPT - 1] + "…"
    return event.replace(dedup_key=dedup_key, kind="state", body=body)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def _masked(text: str, settings: FingerprintSettings) -> str:
    if not (settings.masks or settings.keep):
        return mask(text).strip()
    roles = bytearray([_PLAIN]) * len(text)
    for role, patterns in ((_MASKED, settings.masks), (_KEPT, settings.keep)):
        for pattern in patterns:
            for found in islice(compiled(pattern).finditer(text), _MOST_MATCHES):
                start, end = found.span()
                roles[start:end] = bytes([role]) * (end - start)
    done: list[str] = []
    waiting: list[str] = []
    for run in _RUNS.finditer(roles):
        role, piece = roles[run.start()], text[run.start() : run.end()]
        if role == _KEPT:
            done += [mask("".join(waiting)), piece]
            waiting = []
        else:
            waiting.append(piece if role == _PLAIN else "#")
    return "".join([*done, mask("".join(waiting))]).strip()
