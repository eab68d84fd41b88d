"""The `Context` that processors get. It checks each effect at once and applies it after the call."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from sys import intern
from typing import TYPE_CHECKING, Any, Literal

from hushbell._spec.alert import Alert, Gathering
from hushbell._spec.event import Event, Severity
from hushbell._spec.times import NEVER
from hushbell._state.codec import encode
from hushbell._state.memory import PluginState, storable, storable_key
from hushbell._state.records import Record, join_key

if TYPE_CHECKING:
    from hushbell._alerts.runner import Runner

_LATEST = 2.5e11  # anything later could not be written as a date


def seconds(moment: float | datetime) -> float:
    if not isinstance(moment, datetime):
        if not moment >= 0:
            raise ValueError(f"{moment} is not a time")
        return float(moment) if moment < _LATEST else NEVER
    if moment.tzinfo is None:
        raise ValueError("a datetime needs a time zone; start from ctx.local_now")
    return seconds(moment.timestamp())


def names(given: Collection[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def record(alert: Alert) -> Record:
    if not isinstance(alert, Record):
        raise TypeError(f"expected an alert from the context, not {type(alert).__name__}")
    return alert


class PluginContext:
    def __init__(self, name: str, runner: "Runner", rule: str, settings: Any) -> None:
        self._name, self._runner, self._world = name, runner, runner.world
        self.config = runner.world.config.settings
        self.state = PluginState(runner.world.memory, name)
        self.alerts = runner.world.alerts
        self.settings = settings
        self.rule = runner.world.router.rules[rule]

    @property
    def now(self) -> float:
        return self._world.now

    @property
    def local_now(self) -> datetime:
        return datetime.fromtimestamp(self._world.now, self.config.timezone)

    @property
    def event(self) -> Event | None:
        return self._runner.event

    @property
    def keep_alive(self) -> bool:
        return self._runner.keep_alive

    def note(self, alert: Alert) -> Any:
        notes = self._runner.notes
        if notes and alert.id in notes:
            return notes[alert.id]
        return alert.notes.get(self._name)  # type: ignore[attr-defined]

    def set_note(self, alert: Alert, value: Any) -> None:
        if value is None and self.note(alert) is None:
            return
        value = self._runner.notes[alert.id] = storable(value)
        self._later(self.alerts.put, record(alert), "notes", self._name, value)

    def route(self, alert: Alert, *, escalation: bool = False) -> Sequence[str]:
        router = self._world.router
        return router.escalation(record(alert)) if escalation else router.channels(record(alert))

    def last_word(self, alert: Alert) -> Literal["firing", "resolved"] | None:
        return self._runner.lifecycle.recoveries.last_word(record(alert).key)

    def set_timer(self, name: str, at: float, alert: Alert | None = None) -> None:
        due = max(seconds(at), self.now + 1) if self._runner.timer == name and at <= self.now else seconds(at)
        self._later(self._world.timers.set, intern(f"{self._name}/{storable_key(name)}"), due, alert and record(alert))

    def cancel_timer(self, name: str, alert: Alert | None = None) -> None:
        self._later(self._world.timers.cancel, f"{self._name}/{name}", alert and record(alert))

    def tag(self, alert: Alert, name: str, value: str | None) -> None:
        text = None if value is None else storable_key(value)
        self._later(self.alerts.tag, record(alert), storable_key(name), text)

    def set_severity(self, alert: Alert, severity: Severity) -> None:
        own, severity = record(alert), Severity(severity)
        if not own.escalated and own.severity != severity:
            self._later(lambda: self.alerts.change(own, severity=severity))

    def add_channels(self, alert: Alert, channels: Collection[str]) -> None:
        own = record(alert)
        unpaid = [name for name in self.config.expand(names(channels)) if not self.config.channels[name].paid]
        self._later(lambda: self.alerts.change(own, added_channels=tuple(sorted({*own.added_channels, *unpaid}))))

    def escalate(self, alert: Alert) -> None:
        self._later(self._runner.lifecycle.escalate, record(alert), self._name)

    def remark(self, alert: Alert, template: str, /, **values: Any) -> None:
        self._later(self.alerts.put, record(alert), "remarks", storable_key(template), values and storable(values))

    def rerun(self, alert: Alert) -> None:
        self._later(self._world.rerun, record(alert))

    def gather(self, alerts: Sequence[Alert], *, id: str, name: str, repeat: bool = False) -> None:
        gathering = Gathering(storable_key(f"{self._name}/{id}"), storable_key(name), self._name)
        members = [record(alert) for alert in alerts]

        def join() -> None:
            for member in members:
                self.alerts.change(member, gathering=gathering)
                self._world.rerun(member, repeat)

        self._later(join)

    def close(
        self, alert: Alert, reason: str, *, recovered: bool = True, remark: str | None = None, unreported: bool = False
    ) -> None:
        state = "resolved" if recovered else "expired"
        self._later(self._runner.lifecycle.close, record(alert), state, self._name, storable_key(reason), remark)

    def delay_recovery(self, alert: Alert, until: float) -> None:
        self._later(self._runner.lifecycle.recoveries.delay, record(alert), self._name, seconds(until))

    def release_recovery(self, source: str, dedup_key: str) -> None:
        self._later(self._runner.lifecycle.recoveries.release, join_key((source, dedup_key)), self._name)

    def submit(self, event: Event) -> None:
        if not isinstance(event, Event):
            raise TypeError(f"expected an Event, not {type(event).__name__}")
        encode(event)  # what cannot be stored must fail this call, not the commit
        self._later(self._world.submitted.append, event)

    def raise_alert(self, type: str, ref: str, title: str, body: str = "") -> None:
        self._later(self._world.raise_alert, *map(storable_key, (type, ref, title, body)))

    def clear_alert(self, type: str, ref: str) -> None:
        self._later(self._world.clear_alert, storable_key(type), storable_key(ref))

    def audit(self, kind: str, reason: str, alert: Alert | None = None, /, **detail: Any) -> None:
        entry = (storable_key(kind), self._name, storable_key(reason), record(alert) if alert else None)
        detail = storable(detail)
        self._later(lambda: self._world.audit(*entry, **detail))

    def _later(self, effect: Callable[..., object], *arguments: Any) -> None:
        self._runner.effects.append((effect, arguments))
