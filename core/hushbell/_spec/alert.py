"""Alerts as plugins see them."""

from collections.abc import Mapping
from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from hushbell._spec.event import Kind, Severity
from hushbell._spec.picture import Picture
from hushbell._spec.reason import Packed, unpack
from hushbell._spec.text import nearest_language
from hushbell._spec.times import format_time

_ACKNOWLEDGED = ("acknowledged_at", "acknowledged_until")
_UNLISTED = ("changed", "rung_at", "added_tags")


class Held(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """The hold that an alert is under: by which processor in which phase, until when, and on which alerts."""

    by: str
    _reason: Packed = msgspec.field(name="reason")
    until: float | None = None
    on: tuple[str, ...] = ()
    phase: str = ""
    _watching: tuple[str, ...] | None = msgspec.field(default=None, name="watching")
    for_evidence: bool = False

    @property
    def reason(self) -> str:
        """Why it is held."""
        return unpack(self._reason)


class Gathering(msgspec.Struct, frozen=True, gc=False):
    """Alerts that are told as one, such as a zone event."""

    id: str
    name: str
    by: str


class Standing(msgspec.Struct, frozen=True, gc=False):
    """A "firing" that a channel has heard: of which alert, how severe, and whether an edit can tell its recovery."""

    alert_id: str
    severity: Severity
    editable: bool


class Alert(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One problem or one message, from its first event until it closes. Plugins change it through their context.

    `told_at` is when it last counted as told, and `rung_at` when that last made a sound.
    `added_tags` are those of its tags that processors set. `resolved_by` is the actor who closed it by hand.
    """

    id: str
    source: str
    dedup_key: str
    title: str
    severity: Severity
    kind: Kind
    opened_at: float
    last_seen: float
    type: str = ""
    source_ref: str = ""
    body: str = ""
    url: str = ""
    tags: Mapping[str, str] = {}
    dedup_count: int = 1
    ends_at: float | None = None
    rule: str = "default"
    state: Literal["open", "resolved", "expired"] = "open"
    closed_at: float | None = None
    held: Held | None = None
    gathering: Gathering | None = None
    acknowledged: bool = False
    escalated: bool = False
    told_at: float | None = None
    told_severity: Severity | None = None
    changed: bool = False
    acknowledged_by: str | None = None
    acknowledged_at: float | None = None
    acknowledged_until: float | None = None
    unreported: bool = False
    runbook: str = ""
    image: str = ""
    picture: Picture | None = None
    translations: Mapping[str, Mapping[str, str]] | None = None
    rung_at: float | None = None
    resolved_by: str | None = None
    added_tags: Mapping[str, str] = {}

    @property
    def worsened(self) -> bool:
        """It has been told, and is now more severe than that."""
        return self.told_severity is not None and self.severity > self.told_severity

    @property
    def is_news(self) -> bool:
        """Telling it would be no repeat: it is untold, has worsened, or is a message that has been reworded."""
        return self.told_severity is None or self.severity > self.told_severity or self.changed

    @property
    def silenced(self) -> bool:
        """It is held because an operator asked for quiet."""
        return self.held is not None and self.held.phase == "mute"

    @property
    def state_key(self) -> str:
        """Its source and key as one text, under which a plugin can keep what outlasts this alert."""
        return ascii((self.source, self.dedup_key))

    def in_language(self, language: str) -> Self:
        """The alert with its title and body in a language, where it has them."""
        if not (self.translations and (tag := nearest_language(language, self.translations))):
            return self
        texts = self.translations[tag]
        return replace(self, title=texts.get("title") or self.title, body=texts.get("body") or self.body)

    def to_json(self) -> dict[str, Any]:
        """The alert as the API lists it."""
        fields = {name: getattr(self, name) for name in Alert.__struct_fields__ if name not in _UNLISTED}
        for name in ("opened_at", "last_seen", "ends_at", "closed_at", "told_at", *_ACKNOWLEDGED):
            fields[name] = None if fields[name] is None else format_time(fields[name])
        held = self.held
        return fields | {
            "severity": str(self.severity),
            "told_severity": self.told_severity and str(self.told_severity),
            "tags": dict(self.tags),
            "translations": {tag: dict(texts) for tag, texts in (self.translations or {}).items()},
            "picture": self.picture and self.picture.id,
            "recurrences": self.dedup_count - 1,
            "gathering": self.gathering and {"id": self.gathering.id, "name": self.gathering.name},
            "held": held
            and {"by": held.by, "reason": held.reason, "until": held.until and format_time(held.until), "on": held.on},
        }


class Errand(msgspec.Struct, frozen=True):
    """I/O that the processor `by` asked for with `ctx.ask`. `alert` is a copy from that moment."""

    by: str
    alert: Alert
    request: Any
