"""`POST /api/v2/alerts`. Nearly every alert is a resend, so each label set is parsed once."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace
from pydantic import Field

from hushbell import NEVER, Call, Event, InputSettings, Refused, Wait
from hushbell_plugins.inputs.alertmanager import _labels, _wire

if TYPE_CHECKING:
    from starlette.responses import Response

SOURCE = "prometheus"
RESOLVE_TIMEOUT = 300.0
MOST_SKEW = 30.0


class ApiSettings(InputSettings):
    resolve_timeout: Wait = Field(default=RESOLVE_TIMEOUT, gt=0)


class _Posted(msgspec.Struct, gc=False):
    labels: msgspec.Raw = msgspec.Raw(b"null")
    annotations: msgspec.Raw = msgspec.Raw(b"null")
    starts_at: _wire.Moment = msgspec.field(default=None, name="startsAt")
    ends_at: _wire.Moment = msgspec.field(default=None, name="endsAt")
    url: str | None = msgspec.field(default=None, name="generatorURL")


_BATCH = msgspec.json.Decoder(list[_Posted])
_PAIRS: "msgspec.json.Decoder[_labels.Pairs | None]" = msgspec.json.Decoder(_labels.Pairs | None)


@dataclass(slots=True)
class _Known:
    annotations: bytes
    url: str | None
    event: Event
    size: int
    ends_at: float


class Parsed:
    """The latest event of each source and label set. When it is full, the oldest half goes."""

    def __init__(self, room: int = 24 * 2**20) -> None:
        self._known: dict[tuple[str | None, bytes], _Known] = {}
        self._room = room
        self.size = 0

    def event(self, call: Call, posted: _Posted, now: float, timeout: float) -> Event:
        key = (call.caller.source if call.caller else None, bytes(posted.labels))
        known = self._known.get(key)
        if known is None or known.annotations != bytes(posted.annotations) or known.url != posted.url:
            known = self._parse(call, posted, key, known)
        starts_at, ends_at = _wire.seconds(posted.starts_at, "startsAt"), _wire.seconds(posted.ends_at, "endsAt")
        if ends_at is None:
            known.ends_at = 0
            return known.event if timeout == NEVER else replace(known.event, ends_at=now + timeout)
        if starts_at is not None and ends_at < starts_at:
            raise Refused("endsAt: it is before startsAt")
        # From a sender whose clock is ahead, a recovery is an end that has jumped back to about now.
        left = ends_at - now
        if left <= 0 or (left < MOST_SKEW and left < known.ends_at - ends_at):
            return replace(known.event, resolved=True)
        known.ends_at = ends_at
        return replace(known.event, ends_at=ends_at)

    def _parse(self, call: Call, posted: _Posted, key: tuple[str | None, bytes], old: _Known | None) -> _Known:
        raw = bytes(posted.annotations)
        labels = _labels.texts(_wire.decode(_PAIRS, key[1], "labels as names and texts"))
        annotations = _labels.texts(_wire.decode(_PAIRS, raw, "annotations as names and texts"))
        fields = _labels.event_fields(labels, annotations, posted.url or "", old.event.dedup_key if old else "")
        size = 600 + 120 * len(fields["tags"]) + 3 * (len(key[1]) + len(raw) + len(posted.url or ""))  # roughly
        known = _Known(raw, posted.url, call.event(fields, source=SOURCE), size, old.ends_at if old else 0)
        self._known[key] = known
        self.size += size - (old.size if old else 0)
        while self.size > self._room:
            for oldest in list(self._known)[: len(self._known) // 2 + 1]:
                self.size -= self._known.pop(oldest).size
        return known


_PARSED = Parsed()


async def post_alerts(call: Call) -> "Response":
    batch = _wire.decode(_BATCH, call.body, "a JSON array of alerts")
    _labels.check_count(batch)
    timeout = getattr(call.hub.settings.inputs.get("alertmanager"), "resolve_timeout", RESOLVE_TIMEOUT)
    now, events, mistakes = time.time(), [], []
    for number, posted in enumerate(batch):
        try:
            events.append(_PARSED.event(call, posted, now, timeout))
        except Refused as refusal:
            mistakes.append(f"alert {number}: {refusal}")
    await _labels.submit(call, events, mistakes)
    return _wire.answer()
