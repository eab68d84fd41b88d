"""The open alerts, their indexes, and the only way to change one."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal, TypedDict, Unpack

from msgspec.structs import force_setattr

from hushbell._spec.alert import Alert, Gathering, Held
from hushbell._spec.event import Kind, Severity
from hushbell._spec.frozen import FrozenDict
from hushbell._spec.match import Match
from hushbell._spec.picture import Picture
from hushbell._state.finder import Finder
from hushbell._state.records import Enriched, Key, Queued, Record, Remarks, compact, shared, sharing

_OFTEN_EQUAL = ("timers", "notes", "opened_at", "last_seen", "ends_at", "told_at", "rung_at", "body")


class Change(TypedDict, total=False):
    """The fields of an alert that no index depends on."""

    body: str
    url: str
    runbook: str
    image: str
    picture: Picture | None
    translations: Mapping[str, Mapping[str, str]] | None
    kind: Kind
    severity: Severity
    sent_severity: Severity
    revision: int
    superseded: int
    changed: bool
    tags: Mapping[str, str]
    added_tags: Mapping[str, str]
    covered_tags: Mapping[str, str] | None
    rule: str
    added_channels: tuple[str, ...]
    gathering: Gathering | None
    enriched: Enriched | None
    notes: Mapping[str, Any]
    timers: Mapping[str, float]
    remarks: Remarks
    queued: Mapping[str, Queued]
    told_at: float | None
    rung_at: float | None
    withdrawn: Mapping[str, bool] | None
    relieved: tuple[str, ...]
    resolved_by: str | None
    told_severity: Severity | None
    summoned: Mapping[str, bool] | None
    escalated: bool
    escalate_to: tuple[str, ...]
    acknowledged: bool
    acknowledged_by: str | None
    acknowledged_at: float | None
    acknowledged_until: float | None
    acknowledged_severity: Severity | None
    opened_at: float
    recorded: tuple[int, float]
    state: Literal["resolved", "expired"]
    closed_at: float
    unreported: bool


def _with(mapping: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy with one key set; `None` removes it."""
    changed = {**mapping, key: value}
    if value is None:
        del changed[key]
    return changed


class _Index:
    """Alerts by a name. Most names have one alert, which then needs no dictionary of its own."""

    def __init__(self) -> None:
        self._listed: dict[str, Record | dict[str, Record]] = {}

    def get(self, name: str) -> Collection[Record]:
        listed = self._listed.get(name)
        return () if listed is None else listed.values() if isinstance(listed, dict) else (listed,)

    def latest(self, name: str) -> Record | None:
        listed = self._listed.get(name)
        return next(reversed(listed.values())) if isinstance(listed, dict) else listed

    def add(self, name: str, alert: Record) -> None:
        listed = self._listed.setdefault(name, alert)
        if isinstance(listed, dict):
            listed[alert.id] = alert
        elif listed is not alert:
            self._listed[name] = {listed.id: listed, alert.id: alert}

    def remove(self, name: str, alert: Record) -> None:
        listed = self._listed.get(name)
        if isinstance(listed, dict):
            listed.pop(alert.id, None)
        if listed is alert or listed == {}:
            del self._listed[name]


class OpenSet:
    def __init__(self, alerts: Iterable[Record]) -> None:
        self.by_id: dict[str, Record] = {}
        self._by_key: dict[str, dict[str, Record]] = {}  # the problems, by source and then by key
        self._messages: dict[str, _Index] = {}  # likewise
        self.by_digest: dict[str, Record] = {}  # the latest of each message
        self._twins: dict[Key, list[Record]] = {}
        self._finder = Finder(self.by_id)
        self.by_ref = _Index()
        self.by_title = _Index()
        self._held_on = _Index()
        self._watched: dict[str, Counter[tuple[str, ...] | None]] = {}  # by parent: the tags that its children watch
        self._dirty: dict[str, Record] = {}
        self._indexed: dict[str, Record] = {}  # the changed ones that the finder has seen
        self._touched: dict[str, Record] = {}
        for alert in sorted(sharing(map(compact, alerts), _OFTEN_EQUAL), key=lambda each: each.number):
            self._index(alert)

    def get(self, alert_id: str) -> Record | None:
        return self.by_id.get(alert_id)

    def at(self, key: Key) -> Record | None:
        source, dedup_key, number = key
        return self.by_id.get(f"a{number}") if number else self.problem(source, dedup_key)

    def problem(self, source: str, dedup_key: str) -> Record | None:
        """The alert that takes in every event of a key."""
        keys = self._by_key.get(source)
        return keys.get(dedup_key) if keys else None

    def latest_message(self, source: str, dedup_key: str) -> Record | None:
        keys = self._messages.get(source)
        return keys.latest(dedup_key) if keys else None

    def by_key(self, source: str, dedup_key: str) -> Record | None:
        return self.problem(source, dedup_key) or self.latest_message(source, dedup_key)

    def all_of(self, source: str, dedup_key: str) -> list[Record]:
        """A key's open messages, oldest first, and then its problem."""
        messages = self._messages[source].get(dedup_key) if source in self._messages else ()
        return [*messages, *filter(None, [self.problem(source, dedup_key)])]

    def in_any_source(self, dedup_key: str) -> list[Record]:
        return [alert for source in self._by_key.keys() | self._messages for alert in self.all_of(source, dedup_key)]

    def matching(self, match: Match) -> list[Record]:
        self._finder.changed(self._dirty.values())
        self._indexed |= self._dirty
        self._dirty = {}
        return self._finder.find(match)

    def is_watched(self, alert: Record, changed: Collection[str]) -> bool:
        """Whether a change to these tags matters to an alert that is held on this one."""
        return any(tags is None or any(tag in changed for tag in tags) for tags in self._watched.get(alert.id, ()))

    def held_on(self, alert: Alert) -> list[Record]:
        held = self._held_on.get(alert.id)
        return sorted(held, key=lambda each: each.number) if held else []

    def __iter__(self) -> Iterator[Record]:
        return iter(list(self.by_id.values()))

    def __len__(self) -> int:
        return len(self.by_id)

    def add(self, alert: Record) -> None:
        self._index(alert)
        self._dirty[alert.id] = alert

    def remove(self, alert: Record) -> None:
        self.hold(alert, None)
        del self.by_id[alert.id]
        self._unindex_key(alert)
        self.by_title.remove(alert.title, alert)
        self.by_ref.remove(alert.source_ref, alert)

    def change(self, alert: Record, **fields: Unpack[Change]) -> None:
        for name, value in fields.items():
            force_setattr(alert, name, value)
        self._dirty[alert.id] = alert

    def retitle(self, alert: Record, title: str) -> None:
        if title != alert.title:
            self.by_title.remove(alert.title, alert)
            force_setattr(alert, "title", title)
            self.by_title.add(title, alert)
            self._dirty[alert.id] = alert

    def rekey(self, alert: Record, **fields: str) -> None:
        """Change an alert's `source`, `dedup_key` or `digest`."""
        self._unindex_key(alert)
        for name, value in fields.items():
            force_setattr(alert, name, value)
        self._index_key(alert)
        self._dirty[alert.id] = alert

    def set_note(self, alert: Record, processor: str, value: Any) -> None:
        if alert.notes.get(processor) != value:
            force_setattr(alert, "notes", _with(alert.notes, processor, value))
            self._dirty[alert.id] = alert

    def set_timer(self, alert: Record, name: str, due: float | None) -> None:
        force_setattr(alert, "timers", _with(alert.timers, name, due))
        self._dirty[alert.id] = alert

    def remark(self, alert: Record, template: str, values: Mapping[str, Any]) -> None:
        if alert.remarks.get(template) != values:
            self.change(alert, remarks=_with(alert.remarks, template, values))

    def set_tags(self, alert: Record, sent: Mapping[str, str]) -> None:
        """The sender's tags, under those that processors have added."""
        covered = {name: sent[name] for name in alert.added_tags if name in sent} or None
        self.change(alert, tags=FrozenDict({**sent, **alert.added_tags}), covered_tags=covered)

    def tag(self, alert: Record, name: str, value: str | None) -> None:
        """Set a tag that outlasts later events, or take it back, which uncovers the sender's own."""
        if alert.added_tags.get(name) == value and (value is not None or name not in alert.tags):
            return
        covered = alert.covered_tags or {}
        under = covered.get(name) if name in alert.added_tags else value and alert.tags.get(name)
        self.change(
            alert,
            tags=FrozenDict(_with(alert.tags, name, under if value is None else value)),
            added_tags=shared(*_with(alert.added_tags, name, value).items()),
        )
        if covered or under is not None:
            self.change(alert, covered_tags=_with(covered, name, None if value is None else under) or None)

    def touch(self, alert: Record, now: float, ends_at: float | None, events: int = 1) -> None:
        force_setattr(alert, "dedup_count", alert.dedup_count + events)
        force_setattr(alert, "last_seen", now)
        force_setattr(alert, "ends_at", ends_at)
        self._touched[alert.id] = alert

    def hold(self, alert: Record, held: Held | None) -> None:
        if alert.held == held:
            return
        if alert.held:
            for other in alert.held.on:
                self._held_on.remove(other, alert)
                self._watched[other] -= Counter([alert.held._watching])
            for other in {each for each in alert.held.on if not self._watched[each]}:
                del self._watched[other]
        force_setattr(alert, "held", held)
        force_setattr(alert, "parent", held.on[0] if held and held.on else alert.parent)
        self._dirty[alert.id] = alert
        self._index_hold(alert)

    def waits_on(self, alert: Record, other: Record) -> bool:
        """Whether holds lead from one alert to the other."""
        seen, ahead = set(), [alert.id]
        while ahead:
            current = ahead.pop()
            if current == other.id:
                return True
            step = self.by_id.get(current)
            if current not in seen and step and step.held:
                seen.add(current)
                ahead += step.held.on
        return False

    def unsaved(self, alert_id: str) -> bool:
        return alert_id in self._dirty or alert_id in self._indexed or alert_id in self._touched

    def take_changes(self) -> tuple[list[Record], list[Record]]:
        self._finder.changed(self._dirty.values())
        dirty, touched = self._indexed | self._dirty, self._touched
        self._indexed, self._dirty, self._touched = {}, {}, {}
        return list(sharing(dirty.values(), ("timers", "notes", "body"))), list(touched.values())

    def _index(self, alert: Record) -> None:
        self.by_id[alert.id] = alert
        self._index_key(alert)
        self.by_title.add(alert.title, alert)
        if alert.source_ref:
            self.by_ref.add(alert.source_ref, alert)
        self._index_hold(alert)

    def _index_key(self, alert: Record) -> None:
        """Index an alert by its key.

        Only a damaged store has several open problems of one key. The earliest absorbs the events.
        """
        if alert.digest:
            self._messages.setdefault(alert.source, _Index()).add(alert.dedup_key, alert)
            self.by_digest[alert.digest] = alert
        elif self._by_key.setdefault(alert.source, {}).setdefault(alert.dedup_key, alert) is not alert:
            self._twins.setdefault(alert.key, []).append(alert)

    def _unindex_key(self, alert: Record) -> None:
        if alert.digest:
            self._messages[alert.source].remove(alert.dedup_key, alert)
            if self.by_digest.get(alert.digest) is alert:
                del self.by_digest[alert.digest]
            return
        twins = [each for each in self._twins.pop(alert.key, ()) if each is not alert]
        if self.problem(alert.source, alert.dedup_key) is alert:
            del self._by_key[alert.source][alert.dedup_key]
            if not self._by_key[alert.source]:
                del self._by_key[alert.source]
        for twin in twins:
            self._index_key(twin)

    def _index_hold(self, alert: Record) -> None:
        if alert.held:
            for other in alert.held.on:
                self._held_on.add(other, alert)
                self._watched.setdefault(other, Counter())[alert.held._watching] += 1


class OpenView:
    """The open set as the `OpenAlerts` protocol: its reads, and no way to change it."""

    def __init__(self, alerts: OpenSet) -> None:
        self.get, self.by_key, self.held_on, self.matching = alerts.get, alerts.by_key, alerts.held_on, alerts.matching
        self._by_ref, self._all = alerts.by_ref.get, alerts.by_id

    def by_ref(self, source_ref: str) -> Iterable[Record]:
        return self._by_ref(source_ref)

    def __iter__(self) -> Iterator[Record]:
        return iter(list(self._all.values()))

    def __len__(self) -> int:
        return len(self._all)
