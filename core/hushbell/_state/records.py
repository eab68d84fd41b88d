"""An alert as the engine keeps it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from sys import intern
from typing import Any

from msgspec import Struct, field
from msgspec.structs import force_setattr, replace

from hushbell._spec.alert import Alert
from hushbell._spec.event import Severity
from hushbell._spec.frozen import NOTHING, FrozenDict, ParsedTags, freeze
from hushbell._state.codec import decoder

# What a channel has one last word about: a source, a dedup_key, and for a message its alert's number, or else 0.
Key = tuple[str, str, int]
Remarks = Mapping[str, Mapping[str, Any]]


class Queued(Struct, frozen=True, array_like=True, gc=False):
    """How an alert stood when it was last queued for a channel. Whether that has arrived is another fact, `Heard`."""

    severity: Severity
    revision: int
    marked: bool


class Enriched(Struct, frozen=True, omit_defaults=True, gc=False):
    """What enrichers were allowed to change. It is laid over the alert only in routes and notifications."""

    for_severity: Severity
    severity: Severity | None = None
    tags: Mapping[str, str] = {}
    summaries: tuple[tuple[str, str, bool], ...] = ()  # language, text, whether by a model


class Record(Alert, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """An alert with what only the engine sees. `OpenSet` changes it; its mappings are replaced, never changed."""

    number: int
    sent_severity: Severity
    digest: str = ""  # of all that a message says and shows; empty if its key alone says which events are its own
    superseded: int = 0  # how many of a message's events had words that an update has replaced
    revision: int = 0  # of a message's words
    queued: Mapping[str, Queued] = field(name="told", default_factory=dict)
    covered_tags: Mapping[str, str] | None = None  # the sender's values under `added_tags`
    added_channels: tuple[str, ...] = ()
    escalate_to: tuple[str, ...] = ()
    summoned: Mapping[str, bool] | None = None  # the channels to ring at its next pass, and whether with the mark
    withdrawn: Mapping[str, bool] | None = None  # likewise, the rings that its acknowledgement called off
    relieved: tuple[str, ...] = ()  # channels that are owed a quiet word when it next rings others
    acknowledged_severity: Severity | None = None
    remarks: Mapping[str, Mapping[str, Any]] = {}
    notes: Mapping[str, Any] = {}
    timers: Mapping[str, float] = {}
    enriched: Enriched | None = None
    recorded: tuple[int, float] | None = None  # its count and the time at its latest stored event, if not its first
    parent: str | None = None  # the alert that it was last held on
    episode: int = 1  # counts the alerts of its key since a recovery was last told
    first_opened_at: float | None = None  # of the first of them

    @property
    def key(self) -> Key:
        return self.source, self.dedup_key, self.number if self.digest else 0

    @property
    def own_severity(self) -> Severity:
        """Its severity, without the rise that an escalation gave it."""
        return self.sent_severity if self.escalated else self.severity

    @property
    def is_taken(self) -> bool:
        """It is acknowledged, and no worse than it was then."""
        return self.acknowledged and self.own_severity <= (self.acknowledged_severity or self.severity)


decode_record = decoder(Record)


@lru_cache(maxsize=1000)
def shared(*pairs: tuple[str, Any]) -> Mapping[str, Any]:
    """One read-only mapping for all the alerts that have it."""
    return FrozenDict(pairs) if pairs else NOTHING


def interned(tags: Mapping[str, str]) -> Mapping[str, str]:
    if not tags or type(tags) is ParsedTags:
        return tags or NOTHING
    return FrozenDict({intern(name): intern(text) if type(text) is str else str(text) for name, text in tags.items()})


def compact(alert: Record) -> Record:
    """Make a freshly decoded alert read-only, and share what it has in common with most others."""
    force_setattr(alert, "remarks", alert.remarks or NOTHING)
    force_setattr(alert, "notes", alert.notes or NOTHING)
    force_setattr(alert, "added_tags", shared(*alert.added_tags.items()))
    force_setattr(alert, "queued", shared(*alert.queued.items()))
    force_setattr(alert, "timers", {intern(name): due for name, due in alert.timers.items()})
    force_setattr(alert, "tags", interned(alert.tags))
    if alert.translations:
        force_setattr(alert, "translations", freeze(alert.translations))
    for name in ("source", "type", "source_ref", "rule"):
        force_setattr(alert, name, intern(getattr(alert, name)))
    return alert


def sharing(alerts: Iterable[Record], fields: Sequence[str]) -> Iterator[Record]:
    """Yield the alerts, with one shared value wherever a field equals that of the one before."""
    before: Record | None = None
    for alert in alerts:
        if before is not None:
            for name in fields:
                if (value := getattr(before, name)) == getattr(alert, name):
                    if type(value) is dict:
                        value = FrozenDict(value)
                        force_setattr(before, name, value)
                    force_setattr(alert, name, value)
        before = alert
        yield alert


def brief(alert: Record) -> Record:
    """As much of a closed alert as its recovery needs."""
    return replace(alert, body="", notes={}, queued={}, enriched=None, gathering=None)


def rekeyed(alert: Record | None, moved: Callable[[Key], Key]) -> Record | None:
    """Return a closed alert under the key that `moved` gives it."""
    return alert and replace(alert, source=moved(alert.key)[0], dedup_key=moved(alert.key)[1])


def renamed(by_channel: Mapping[str, Any], old: str, new: str) -> dict[str, Any]:
    return {new if name == old else name: value for name, value in by_channel.items()}


def as_shown(alert: Record) -> Record:
    """The alert with its enrichment laid over it, unless it has worsened or escalated since."""
    enriched = alert.enriched
    if enriched is None:
        return alert
    tags = {**enriched.tags, **alert.tags}
    lowered = enriched.severity
    if lowered and lowered < alert.severity <= enriched.for_severity and not alert.escalated:
        return replace(alert, severity=lowered, tags=tags | {"ai_severity_from": str(alert.severity)})
    return replace(alert, tags=tags)


@lru_cache(maxsize=64)
def join_key(key: Key) -> str:
    source, dedup_key, number = key
    return f"{len(source)}{f'#{number}' if number else ''}:{source}/{dedup_key}"


def split_key(joined: str) -> Key:
    head, _, rest = joined.partition(":")
    length, _, number = head.partition("#")
    return rest[: int(length)], rest[int(length) + 1 :], int(number or 0)
