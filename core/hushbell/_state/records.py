"""What the engine keeps, and the changes that it hands to the store."""

from collections.abc import Mapping
from functools import lru_cache
from sys import intern
from typing import Any

from msgspec import Struct
from msgspec.structs import force_setattr

from hushbell._spec.alert import Alert
from hushbell._spec.event import Severity
from hushbell._spec.notification import Notification
from hushbell._state.codec import decoder

Key = tuple[str, str]
Remarks = Mapping[str, Mapping[str, Any]]


class Enriched(Struct, frozen=True, omit_defaults=True, gc=False):
    """What enrichers were allowed to change. It is laid over the alert only in routes and notifications."""

    for_severity: Severity
    severity: Severity | None = None
    tags: Mapping[str, str] = {}
    summaries: tuple[tuple[str, str, bool], ...] = ()  # language, text, whether by a model


class Record(Alert, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """An alert with what only the engine sees. Its mappings are replaced, never changed in place."""

    number: int
    sent_severity: Severity
    revision: int = 0
    told: Mapping[str, tuple[Severity, int, bool]] = {}  # by channel: severity, revision, escalated
    added_tags: Mapping[str, str] = {}
    added_channels: tuple[str, ...] = ()
    escalate_to: tuple[str, ...] = ()
    remarks: Mapping[str, Mapping[str, Any]] = {}
    notes: Mapping[str, Any] = {}
    timers: Mapping[str, float] = {}
    enriched: Enriched | None = None

    @property
    def key(self) -> Key:
        return self.source, self.dedup_key


@lru_cache(maxsize=1000)
def shared(*pairs: tuple[str, Any]) -> Mapping[str, Any]:
    """One mapping for all the alerts that have it, which is safe because none is changed in place."""
    return dict(pairs)


NOTHING = shared()


def interned(tags: Mapping[str, str]) -> Mapping[str, str]:
    return {intern(name): intern(text) for name, text in tags.items()} if tags else NOTHING


def compact(alert: Record) -> Record:
    """Share what a freshly decoded alert has in common with most others."""
    force_setattr(alert, "remarks", alert.remarks or NOTHING)
    force_setattr(alert, "notes", alert.notes or NOTHING)
    force_setattr(alert, "added_tags", shared(*alert.added_tags.items()))
    force_setattr(alert, "told", shared(*alert.told.items()))
    force_setattr(alert, "timers", {intern(name): due for name, due in alert.timers.items()})
    force_setattr(alert, "tags", interned(alert.tags))
    for name in ("source", "type", "source_ref", "rule"):
        force_setattr(alert, name, intern(getattr(alert, name)))
    return alert


class Item(Struct, omit_defaults=True, gc=False):
    """One key's latest word, waiting for one channel. Items with the same `batch` leave together."""

    serial: int
    batch: int
    queued_at: float
    source: str
    dedup_key: str
    alert_id: str
    severity: Severity
    closed: Record | None = None
    recovery: bool = False
    escalated: bool = False
    remarks: Remarks = {}
    not_before: float = 0
    rejections: int = 0
    copied: bool = False

    @property
    def key(self) -> Key:
        return self.source, self.dedup_key


class Flight(Struct, gc=False):
    """A notification whose sending has begun and not yet succeeded."""

    notification: Notification
    items: list[Item]
    attempts: int = 0
    active: bool = False


class Lane(Struct, omit_defaults=True, gc=False):
    """A channel's health, and the reason why it waits."""

    flight: Flight | None = None
    failures: int = 0
    down: bool = False
    wait_until: float = 0
    waits_for: str = ""
    wait_reason: str = ""
    alarm: str | None = None
    catching_up: bool = False
    last_error: str | None = None
    last_sent: float | None = None


class Words(Struct, gc=False):
    """What each channel was last told about one source and key: (firing, the item's serial, the alert's id)."""

    channels: dict[str, tuple[bool, int, str]]
    expired: Record | None = None


decode_record = decoder(Record)


def join_key(key: Key) -> str:
    return f"{len(key[0])}:{key[0]}/{key[1]}"
