"""`POST /api/v2/alerts`. Nearly every alert is a resend, so each label set is parsed once."""

import time
import weakref
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from msgspec.structs import replace
from pydantic import Field

from hushbell import NEVER, Call, Event, InputSettings, Refused, Settings, Wait
from hushbell_plugins.inputs._wire import read_text
from hushbell_plugins.inputs.alertmanager import _grafana, _labels, _wire
from hushbell_plugins.inputs.alertmanager._episodes import Episodes

if TYPE_CHECKING:
    from starlette.responses import Response

SOURCE = "prometheus"
RESOLVE_TIMEOUT = 300.0
MOST_SKEW = 30.0
LATE_COPIES = 60.0  # Prometheus gives a request 10 s, and never retries one


class ApiSettings(InputSettings):
    resolve_timeout: Wait = Field(default=RESOLVE_TIMEOUT, gt=0)


class _Posted(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    """An alert as Prometheus spells it. Any other field sends the batch the slower way, through `_wire.read`."""

    labels: msgspec.Raw = msgspec.Raw(b"null")
    annotations: msgspec.Raw = msgspec.Raw(b"null")
    starts_at: _wire.Moment = msgspec.field(default=None, name="startsAt")
    ends_at: _wire.Moment = msgspec.field(default=None, name="endsAt")
    url: str | None = msgspec.field(default=None, name="generatorURL")


_BATCH = msgspec.json.Decoder(list[_Posted])
_PAIRS: "msgspec.json.Decoder[_labels.Pairs | None]" = msgspec.json.Decoder(_labels.Pairs | None)


class Now(NamedTuple):
    """The wall clock, and one that never steps."""

    wall: float
    steady: float


@dataclass(slots=True)
class _Sending:
    """How one label set has been sent. `ends_at` is 0 unless it is firing with an end.

    `span` is how far away that end was, and `sent` when it came, on the steady clock. `ended` and `ended_sent` are
    the same two of a recovery. `fired` is the start of the latest episode that was seen firing.
    """

    episodes: Episodes = field(default_factory=Episodes)
    ends_at: float = 0
    span: float = 0
    sent: float = 0
    ended: float = 0
    ended_sent: float = 0
    fired: float | None = None

    def event(self, parsed: "_Known", start: float | None, end: float | None, now: Now, timeout: float) -> Event | None:
        """`None` for a late copy. An alert without an end may never be sent again, so it is never taken for one."""
        if end is None:
            self.ends_at, self.episodes = 0, Episodes()
            return parsed.event if timeout == NEVER else replace(parsed.event, ends_at=now.wall + timeout)
        # Prometheus keeps an alert's start when its clock steps back.
        if start is not None and end < start and start != self.episodes.latest:
            raise Refused("endsAt: it is before startsAt")
        left = self._left(end, now)
        if not left and start == self.episodes.latest != self.fired and self._end_keeps_step(end, now):
            left, self.episodes = RESOLVE_TIMEOUT, Episodes()
        if start is not None:
            if left:
                episodes = self.episodes.after_firing(start, now.steady, LATE_COPIES)
            else:
                episodes = self.episodes.after_recovery(start, end, now.steady)
            if episodes is None:
                return None
            self.episodes = episodes
        if not left:
            self.ended, self.ended_sent = end, now.steady
            return replace(parsed.event, resolved=True, unreported=parsed.unreported)
        self.ends_at, self.span, self.sent, self.fired = end, left, now.steady, start
        return replace(parsed.event, ends_at=now.wall + left)

    def _end_keeps_step(self, end: float, now: Now) -> bool:
        """Whether a past end moves on with time, as a firing's does from a slow clock. A recovery's stands still."""
        return self.ended < end and abs(end - self.ended - (now.steady - self.ended_sent)) < MOST_SKEW

    def _left(self, end: float, now: Now) -> float:
        """How long the sender asks for; 0 for a recovery."""
        left, moved = end - now.wall, end - self.ends_at
        # An end that keeps step with the time that has passed is a resend: it is our clock that has jumped ahead.
        if left < self.span / 2 and abs(moved - (now.steady - self.sent)) < min(self.span / 4, MOST_SKEW):
            return self.span
        # From a sender whose clock is ahead, a recovery is an end that has jumped back to about now.
        return 0 if left <= 0 or left < min(MOST_SKEW, -moved) else left


@dataclass(slots=True)
class _Known:
    """One label set: what its event was parsed from, the event, and whether an end would be no recovery."""

    annotations: bytes
    url: str | None
    settings: "weakref.ref[Settings]"
    event: Event
    unreported: bool
    size: int
    sending: _Sending


class LabelSets:
    """The latest event of each source and label set. When it is full, the oldest half goes."""

    def __init__(self, room: int = 24 * 2**20) -> None:
        self._known: dict[tuple[str | None, bytes], _Known] = {}
        self._room = room
        self.size = 0

    def events(self, call: Call, batch: list[_Posted], now: Now) -> tuple[list[Event], list[str]]:
        """A batch's events, without late copies, and what is wrong with the alerts that give none."""
        source, settings = call.caller.source if call.caller else None, weakref.ref(call.hub.settings)
        timeout = getattr(call.hub.settings.inputs.get("alertmanager"), "resolve_timeout", RESOLVE_TIMEOUT)
        events, mistakes = [], []
        for number, posted in enumerate(batch):
            key = (source, bytes(posted.labels))
            known = self._known.get(key)
            try:
                if (
                    known is None
                    or known.annotations != bytes(posted.annotations)
                    or known.url != posted.url
                    or known.settings is not settings
                ):
                    known = self._parse(call, posted, key, known)
                start, end = _wire.seconds(posted.starts_at, "startsAt"), _wire.seconds(posted.ends_at, "endsAt")
                if event := known.sending.event(known, start, end, now, timeout):
                    events.append(event)
            except Refused as refusal:
                mistakes.append(_labels.mistake(number, refusal))
        return events, mistakes

    def _parse(self, call: Call, posted: _Posted, key: tuple[str | None, bytes], old: _Known | None) -> _Known:
        raw = bytes(posted.annotations)
        labels = _labels.texts(_wire.decode(_PAIRS, key[1], _wire.LABELS))
        annotations = _labels.texts(_wire.decode(_PAIRS, raw, _wire.ANNOTATIONS))
        fields = _labels.event_fields(labels, annotations, posted.url or "", old.event.dedup_key if old else "")
        size = 800 + 120 * len(fields["tags"]) + 3 * (len(key[1]) + len(raw) + len(posted.url or ""))  # roughly
        event = call.event(fields, source=SOURCE, read_only=True)
        unreported = _grafana.is_unreported(labels, annotations)
        sending = old.sending if old else _Sending()
        known = _Known(raw, posted.url, weakref.ref(call.hub.settings), event, unreported, size, sending)
        self._known[key] = known
        self.size += size - (old.size if old else 0)
        while self.size > self._room:
            for oldest in list(self._known)[: len(self._known) // 2 + 1]:
                self.size -= self._known.pop(oldest).size
        return known


_PARSED = LabelSets()


def read_batch(call: Call) -> list[_Posted]:
    try:
        batch = _wire.decode(_BATCH, read_text(call), _wire.ALERTS)
    except Refused:
        batch = _wire.read(call, _BATCH, _wire.ALERTS)
    _labels.check_count(batch)
    return batch


async def post_alerts(call: Call) -> "Response":
    await _labels.submit(call, *_PARSED.events(call, read_batch(call), Now(time.time(), time.monotonic())))
    return _wire.accepted()
