"""The open alerts, their indexes, and the only way to change one."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from msgspec.structs import force_setattr

from hushbell._spec.alert import Alert, Held
from hushbell._state.records import Key, Record, compact, shared


class _Index:
    """Alerts by a name. Most names have one alert, which then needs no dictionary of its own."""

    def __init__(self) -> None:
        self._listed: dict[str, Record | dict[str, Record]] = {}

    def get(self, name: str) -> Collection[Record]:
        listed = self._listed.get(name)
        return () if listed is None else listed.values() if isinstance(listed, dict) else (listed,)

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
        self._by_key: dict[str, dict[str, Record]] = {}  # by source, then by key
        self._twins: dict[Key, list[Record]] = {}
        self._by_ref = _Index()
        self._held_on = _Index()
        self._dirty: dict[str, Record] = {}
        self._touched: dict[str, Record] = {}
        for alert in sorted(map(compact, alerts), key=lambda each: each.number):
            self._index(alert)

    def get(self, alert_id: str) -> Record | None:
        return self.by_id.get(alert_id)

    def by_key(self, source: str, dedup_key: str) -> Record | None:
        keys = self._by_key.get(source)
        return keys.get(dedup_key) if keys else None

    def by_ref(self, source_ref: str) -> Iterable[Record]:
        return self._by_ref.get(source_ref)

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
        twins = [each for each in self._twins.pop(alert.key, ()) if each is not alert]
        if self.by_key(alert.source, alert.dedup_key) is alert:
            del self._by_key[alert.source][alert.dedup_key]
            if not self._by_key[alert.source]:
                del self._by_key[alert.source]
        for twin in twins:
            self._index_key(twin)
        self._by_ref.remove(alert.source_ref, alert)

    def change(self, alert: Record, **fields: Any) -> None:
        for name, value in fields.items():
            force_setattr(alert, name, value)
        self._dirty[alert.id] = alert

    def put(self, alert: Record, field: str, key: str, value: Any) -> None:
        """Set one key of one of the alert's mappings; `None` removes it."""
        mapping = getattr(alert, field)
        if mapping.get(key) != value:
            mapping = {**mapping, key: value}
            if value is None:
                del mapping[key]
            force_setattr(alert, field, mapping)
            self._dirty[alert.id] = alert

    def tag(self, alert: Record, name: str, value: str | None) -> None:
        """Set or remove a tag that outlasts later events."""
        self.put(alert, "tags", name, value)
        self.put(alert, "added_tags", name, value)
        force_setattr(alert, "added_tags", shared(*alert.added_tags.items()))

    def touch(self, alert: Record, now: float, ends_at: float | None) -> None:
        force_setattr(alert, "dedup_count", alert.dedup_count + 1)
        force_setattr(alert, "last_seen", now)
        force_setattr(alert, "ends_at", ends_at)
        self._touched[alert.id] = alert

    def hold(self, alert: Record, held: Held | None) -> None:
        if alert.held == held:
            return
        for other in alert.held.on if alert.held else ():
            self._held_on.remove(other, alert)
        self.change(alert, held=held)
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
        return alert_id in self._dirty or alert_id in self._touched

    def take_changes(self) -> tuple[list[Record], list[Record]]:
        dirty, touched, self._dirty, self._touched = self._dirty, self._touched, {}, {}
        return list(dirty.values()), list(touched.values())

    def _index(self, alert: Record) -> None:
        self.by_id[alert.id] = alert
        self._index_key(alert)
        if alert.source_ref:
            self._by_ref.add(alert.source_ref, alert)
        self._index_hold(alert)

    def _index_key(self, alert: Record) -> None:
        """Only a damaged store has several open alerts of one key. The earliest absorbs the events."""
        if self._by_key.setdefault(alert.source, {}).setdefault(alert.dedup_key, alert) is not alert:
            self._twins.setdefault(alert.key, []).append(alert)

    def _index_hold(self, alert: Record) -> None:
        for other in alert.held.on if alert.held else ():
            self._held_on.add(other, alert)
