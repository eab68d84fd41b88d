"""The `Context` that processors get. It checks each effect at once, and the effects apply after the call."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from sys import intern
from typing import Any, Literal, Protocol

from msgspec import Struct

from hushbell._alerts import enriching, summons
from hushbell._alerts.recoveries import Recoveries
from hushbell._delivery.items import Notice
from hushbell._delivery.outbox import Outbox
from hushbell._spec.actor import Actor
from hushbell._spec.alert import Alert, Gathering, Standing
from hushbell._spec.event import Event, Severity
from hushbell._spec.frozen import NOTHING
from hushbell._spec.reason import pack
from hushbell._spec.settings import Rule, Settings
from hushbell._state.open_set import OpenView
from hushbell._state.plugin_state import PluginState, copy_of, storable, storable_key, storable_text, storable_time
from hushbell._state.records import Enriched, Record
from hushbell._state.routing import Pointer
from hushbell._state.storable_events import storable_event
from hushbell._state.world import Cause, World

LONGEST_WAIT = 10.0  # for the answer to an errand


class Ending(Struct, frozen=True, gc=False):
    """How an alert closes. With `by`, that is audited."""

    state: Literal["resolved", "expired"]
    by: str = ""
    reason: str = ""
    remark: str | None = None
    unreported: bool = False
    values: Mapping[str, Any] = {}


class Effects(Protocol):
    """The effects that call processors in their turn. `Lifecycle` carries them out."""

    recoveries: Recoveries

    def close(self, alert: Record, ending: Ending, cause: Cause) -> list[str]: ...

    def take_over(self, alert: Record, channels: list[str], cause: Cause) -> None: ...


class Draft:
    """What the running call has asked for so far, and the parts of the engine that it will apply to."""

    def __init__(self, world: World, outbox: Outbox, lifecycle: Effects) -> None:
        self.world, self.outbox, self.lifecycle, self.alerts = world, outbox, lifecycle, OpenView(world.alerts)
        self.effects: list[tuple[Callable[..., object], tuple[Any, ...]]] = []
        self.notes: dict[str, Any] = {}
        self.unacknowledge: Callable[[Record, Cause, str], None]  # set by `Acknowledgements`, which is made later


def names(given: Collection[str]) -> list[str]:
    return [storable_key(each) for each in ([given] if isinstance(given, str) else given)]


def record(alert: Alert) -> Record:
    if not isinstance(alert, Record):
        raise TypeError(f"expected an alert from the context, not {type(alert).__name__}")
    return alert


class PluginContext(Struct, frozen=True):
    """The `Context` of one call. The collector must see it, or a plugin that keeps one would keep its whole engine."""

    settings: Any
    state: PluginState
    rule: Rule
    _name: str
    event: Event | None
    keep_alive: bool
    _cause: Cause
    _draft: Draft

    @property
    def now(self) -> float:
        return self._draft.world.now

    @property
    def local_now(self) -> datetime:
        return datetime.fromtimestamp(self.now, self.config.timezone)

    @property
    def config(self) -> Settings:
        return self._draft.world.config.settings

    @property
    def alerts(self) -> OpenView:
        return self._draft.alerts

    @property
    def actors(self) -> Mapping[str, Actor]:
        actors: Mapping[str, Actor] = self._draft.world.config.actors
        return actors

    @property
    def actor(self) -> str | None:
        return self._cause.actor

    @property
    def earlier(self) -> Alert | None:
        return self._cause.earlier

    @property
    def tips(self) -> PluginState:
        return PluginState(self._draft.world.memory, "_tips")

    @property
    def locales(self) -> Sequence[Path]:
        return tuple(self._draft.world.config.locales.folders)

    def renamed(self, kind: str) -> Mapping[str, str]:
        return self._draft.world.renamed(kind)

    def note(self, alert: Alert) -> Any:
        notes = self._draft.notes
        value = notes[alert.id] if notes and alert.id in notes else alert.notes.get(self._name)  # type: ignore[attr-defined]
        return value if value is None or type(value) is float else copy_of(value)

    def route(self, alert: Alert, *, escalation: bool = False) -> Sequence[str]:
        router = self._draft.world.router
        return router.escalate_to(record(alert)) if escalation else router.channels(record(alert))

    def addressees(self, alert: Alert) -> Sequence[str]:
        return list(dict.fromkeys(name for rule in self._draft.world.router.match(alert) for name in rule.channels))

    def expand(self, channels: Collection[str], *, escalation: bool = False) -> Sequence[str]:
        return self._draft.world.router.expand(names(channels), escalation=escalation)

    def queued(self, alert: Alert) -> Sequence[str]:
        return list(record(alert).queued)

    def summoned(self, alert: Alert) -> Sequence[str]:
        return list(record(alert).summoned or ())

    def standing(self, alert: Alert) -> Mapping[str, Standing]:
        return self._draft.outbox.standing(record(alert).key)

    def last_word(self, alert: Alert) -> Literal["firing", "resolved"] | None:
        firing = self._draft.outbox.last_word(record(alert).key)
        return None if firing is None else "firing" if firing else "resolved"

    def set_note(self, alert: Alert, value: Any) -> None:
        own, draft = record(alert), self._draft
        if draft.notes.get(own.id, own.notes.get(self._name)) != value:
            value = draft.notes[own.id] = storable(value)
            draft.effects.append((draft.world.alerts.set_note, (own, self._name, value)))

    def set_timer(self, name: str, at: float, alert: Alert | None = None) -> None:
        due, timer = self._time(at, "set_timer"), intern(f"{self._name}/{storable_key(name)}")
        if self._cause.timer == timer and due <= self.now:
            due = self.now + 1  # a timer that sets itself for now would spin the writer
        self._later(self._draft.world.timers.set, timer, due, None if alert is None else record(alert))

    def cancel_timer(self, name: str, alert: Alert | None = None) -> None:
        self._later(self._draft.world.timers.cancel, f"{self._name}/{name}", None if alert is None else record(alert))

    def tag(self, alert: Alert, name: str, value: str | None) -> None:
        text = None if value is None else storable_key(value)
        self._later(self._draft.world.alerts.tag, record(alert), storable_key(name), text)

    def set_severity(self, alert: Alert, severity: Severity) -> None:
        own, severity = record(alert), Severity(severity)
        if not own.escalated and own.severity != severity:
            self._later(lambda: self._draft.world.alerts.change(own, severity=severity))

    def add_channels(self, alert: Alert, channels: Collection[str]) -> None:
        own, world = record(alert), self._draft.world
        unpaid = world.router.unpaid(self._known(channels, "add_channels"))
        self._later(lambda: world.alerts.change(own, added_channels=tuple(sorted({*own.added_channels, *unpaid}))))

    def summon(self, alert: Alert, channels: Collection[str], *, escalated: bool = False) -> None:
        reached = self._known(channels, "summon", escalation=escalated)
        self._later(summons.summon, self._draft.world, record(alert), reached, bool(escalated))

    def escalate(self, alert: Alert) -> None:
        self._later(summons.escalate, self._draft.world, record(alert), self._name)

    def take_over(self, alert: Alert, channels: Collection[str]) -> None:
        self._later(self._draft.lifecycle.take_over, record(alert), names(channels), self._cause)

    def unacknowledge(self, alert: Alert, reason: str) -> None:
        self._later(self._draft.unacknowledge, record(alert), self._cause, storable_text(reason))

    def remark(self, alert: Alert, template: str, /, **values: Any) -> None:
        self._later(self._draft.world.alerts.remark, record(alert), storable_key(template), values and storable(values))

    def rerun(self, alert: Alert) -> None:
        self._later(self._draft.world.rerun, record(alert))

    def gather(self, alerts: Sequence[Alert], *, id: str, name: str, repeat: bool = False) -> None:
        gathering = Gathering(storable_key(f"{self._name}/{id}"), storable_key(name), self._name)
        members, world = [record(alert) for alert in alerts], self._draft.world

        def join() -> None:
            for member in members:
                world.alerts.change(member, gathering=gathering)
                world.rerun(member, bool(repeat))

        self._later(join)

    def close(
        self, alert: Alert, reason: str, *, recovered: bool = True, remark: str | None = None, unreported: bool = False
    ) -> None:
        state: Literal["resolved", "expired"] = "resolved" if recovered else "expired"
        ending = Ending(state, self._name, storable_text(reason), remark and storable_key(remark), bool(unreported))
        self._later(self._draft.lifecycle.close, record(alert), ending, self._cause)

    def delay_recovery(self, alert: Alert, until: float, *, channels: Collection[str] | None = None) -> None:
        delay = self._draft.lifecycle.recoveries.delay
        self._later(delay, record(alert), self._name, _only(channels), self._time(until, "delay_recovery"))

    def expect_refire(self, alert: Alert, until: float) -> None:
        self._later(self._draft.lifecycle.recoveries.expect_refire, record(alert), self._time(until, "expect_refire"))

    def release_recovery(self, source: str, dedup_key: str, *, channels: Collection[str] | None = None) -> None:
        key = storable_key(source), storable_key(dedup_key)
        self._later(self._draft.lifecycle.recoveries.release_all, *key, self._cause.batch, self._name, _only(channels))

    def notify(self, channels: Collection[str], template: str, /, **values: Any) -> None:
        router = self._draft.world.router
        reached = router.unpaid(self._known(channels, "notify"))
        notice = Notice(storable_key(template), storable(values), self._name)
        self._later(self._draft.outbox.queue_notice, notice, reached)

    def point(
        self, name: str, channels: Collection[str], *, escalate_to: Collection[str] = (), reason: str = ""
    ) -> None:
        if name not in self._draft.world.config.names:
            raise ValueError(f'no Directory has the name "{name}"')
        pointer = Pointer(tuple(names(channels)), tuple(names(escalate_to)), pack(storable_text(reason)))
        self._later(self._draft.world.router.point, name, pointer)

    def submit(self, event: Event) -> None:
        self._later(self._draft.world.submitted.append, storable_event(event, self._draft.world.config.locales))

    def ask(self, alert: Alert, request: Any, *, wait: float = 0) -> bool:
        errands, own = self._draft.world.errands, record(alert)
        if not errands.live:
            errands.skipped.add(self._name)
        elif asked := not self._cause.batch.riders:
            self._later(errands.start, self._name, own, request, self.now + min(LONGEST_WAIT, float(wait)))
        return errands.live and asked

    def enrich(
        self,
        alert: Alert,
        *,
        severity: Severity | None = None,
        tags: Mapping[str, str] = NOTHING,
        summaries: Sequence[tuple[str, str, bool]] = (),
    ) -> None:
        added = Enriched(
            alert.severity,
            None if severity is None else Severity(severity),
            {storable_key(name): storable_key(text) for name, text in tags.items()},
            tuple((storable_key(tag), storable_key(text), bool(by_model)) for tag, text, by_model in summaries),
        )
        self._later(enriching.enrich, self._draft.world, self._draft.outbox, record(alert), added, self._cause.batch)

    def raise_alert(self, type: str, ref: str, title: str, body: str = "") -> None:
        if len(storable_key(type)) not in range(1, 200):
            raise ValueError("an alert's type has 1 to 199 characters")
        self._later(self._draft.world.raise_alert, type, storable_key(ref), storable_text(title), storable_text(body))

    def clear_alert(self, type: str, ref: str) -> None:
        self._later(self._draft.world.clear_alert, storable_key(type), storable_key(ref))

    def audit(self, kind: str, reason: str, alert: Alert | None = None, /, *, by: str = "", **detail: Any) -> None:
        entry = storable_key(kind), storable_key(by or self._name), storable_text(reason)
        about = record(alert) if alert else None
        detail = storable({"actor": self.actor, **detail} if self.actor else detail)
        self._later(lambda: self._draft.world.audit(*entry, about, **detail))

    def record(self, action: str, body: Mapping[str, Any], *, until: float = 0) -> None:
        entry = storable_key(action), dict(storable(body)), self.actor, None, storable_time(until)
        self._later(self._draft.world.record_action, *entry)

    def _later(self, effect: Callable[..., object], *arguments: Any) -> None:
        self._draft.effects.append((effect, arguments))

    def _time(self, moment: float, method: str) -> float:
        seconds = storable_time(moment)
        self._draft.world.check_time(self._name, method, seconds)
        return seconds

    def _known(self, channels: Collection[str], method: str, *, escalation: bool = False) -> list[str]:
        world, given = self._draft.world, names(channels)
        world.check_names(self._name, method, given)
        return world.router.expand(given, escalation=escalation)


def _only(channels: Collection[str] | None) -> list[str] | None:
    return None if channels is None else names(channels)
