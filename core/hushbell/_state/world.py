"""The state that all rooms of the engine share, and the cause that is passed down with each piece of work."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct

from hushbell._config.config import Config
from hushbell._plugins.guard import PluginFailed
from hushbell._spec.event import OWN_SOURCE, Event, Severity
from hushbell._spec.reason import Reason
from hushbell._state.errands import Errands
from hushbell._state.journal import ActionRow, AuditRow, EventRow, Journal, Snapshot
from hushbell._state.memory import Memory
from hushbell._state.open_set import OpenSet
from hushbell._state.records import Record
from hushbell._state.routing import Routing
from hushbell._state.timers import Timers

DISMISSED_FOR = 90 * 86400.0
_A_YEAR = 366 * 86400


def own_key(type: str, ref: str) -> str:
    return f"{OWN_SOURCE}/{type}/{ref}"[:1000]


class Batch(Struct, gc=False):
    """What is told in one batch leaves a channel as one notification. `World.number` numbers it when first needed.

    A `shared` batch, such as that of all the timers of one moment, also takes in what its work leads to.
    """

    shared: bool = False
    riders: bool = False
    number: int = 0

    def next(self) -> "Batch":
        return self if self.shared else Batch()


class Cause(Struct, frozen=True, gc=False):
    """An event, a timer, an actor's action, or with none of them an alert's second pass."""

    batch: Batch
    event: Event | None = None
    keep_alive: bool = False
    timer: str | None = None
    actor: str | None = None
    earlier: Record | None = None  # the closed alert whose problem the event continues


class World:
    """The whole state of an engine.

    `submitted` and `reruns` are the work that is left when an input has been handled.
    """

    def __init__(
        self, config: Config, snapshot: Snapshot, now: float, decoders: Mapping[str, Callable[[bytes], Any]], live: bool
    ) -> None:
        self.config = config
        self.now = now
        self.memory = Memory(snapshot.state, now, decoders, snapshot.damaged)
        self.alerts = OpenSet(snapshot.alerts)
        self.timers = Timers(self.memory, self.alerts)
        self.router = Routing(config, self.memory)
        self.journal = Journal()
        self.errands = Errands(live)
        self.submitted: deque[Event] = deque()
        self.reruns: dict[str, bool] = {}  # by alert id: whether to tell it though it has been told
        self._events_at = (now, 0)
        self._counted: dict[str, int] = {}
        self._mistakes: set[tuple[str, str]] = set()
        for name, highest in snapshot.numbers.items():
            if self.memory.get("_counters", name, 0) < highest:
                self.memory.put("_counters", name, highest)

    def count(self, name: str) -> int:
        """The next number of a durable sequence."""
        number = self._counted[name] = (self._counted.get(name) or self.memory.get("_counters", name, 0)) + 1
        return number

    def save_counts(self) -> None:
        for name, number in self._counted.items():
            self.memory.put("_counters", name, number)
        self._counted.clear()

    def number(self, batch: Batch) -> int:
        if not batch.number:
            batch.number = self.count("serial")
        return batch.number

    def renamed(self, kind: str) -> dict[str, str]:
        """Each former name of a channel or a source, with its present one."""
        return dict(self.memory.get("_renamed", kind, {}))

    def rerun(self, alert: Record, repeat: bool = False) -> None:
        self.reruns[alert.id] = repeat or self.reruns.get(alert.id, False)

    def audit(self, kind: str, by: str, reason: str, alert: Record | str | None = None, /, **detail: Any) -> None:
        """Write an audit entry. An alert that may have closed is given by its id."""
        alert_id = alert.id if isinstance(alert, Record) else alert
        self.journal.audit.append(AuditRow(self.now, kind, by, reason, alert_id, detail))

    def record_event(self, row: EventRow) -> None:
        self._events_at = (self.now, self._events_so_far() + 1)
        self.journal.events.append(row)

    def record_action(
        self, name: str, body: Mapping[str, Any], actor: str | None, alert: Record | None = None, until: float = 0
    ) -> None:
        """Keep an action for exports. It is kept as long as the history of its alert, or of the time `until`."""
        number, lasts_until = alert.number if alert else None, min(max(until, self.now), 2.5e11)
        self.journal.actions.append(ActionRow(self.now, self._events_so_far(), name, actor, number, lasts_until, body))

    def _events_so_far(self) -> int:
        at, count = self._events_at
        return count if at == self.now else 0

    def plugin_failed(self, failure: PluginFailed, alert: Record | None = None, **detail: Any) -> str:
        """Undo what the call wrote, and audit it. Returns the cause, fit for the store."""
        self.memory.roll_back()
        cause = self.config.redact(failure.cause)
        self.audit("pipeline_degraded", failure.plugin, cause, alert, plugin=failure.plugin, **detail)
        return cause

    def mistake(self, plugin: str, reason: Reason) -> None:
        """Name, once, something that a plugin can hardly have meant and that does no harm to go on from."""
        if (plugin, reason.message) not in self._mistakes:
            self._mistakes.add((plugin, reason.message))
            self.audit("plugin_mistake", plugin, self.config.redact(reason), plugin=plugin)

    def check_time(self, plugin: str, what: str, moment: float) -> None:
        """Point out a duration that was given in place of a time."""
        if 0 < moment < _A_YEAR < self.now - _A_YEAR:
            figures = {"plugin": plugin, "what": what, "value": f"{moment:g}"}
            self.mistake(
                plugin,
                Reason(
                    "%(plugin)s gave %(what)s the time %(value)s, which is in 1970; for a duration, add it to ctx.now",
                    **figures,
                ),
            )

    def check_names(self, plugin: str, method: str, names: Iterable[str]) -> None:
        for name in (each[:64] for each in names if not self.router.knows(each)):
            unknown = {"plugin": plugin, "method": method, "name": name}
            self.mistake(
                plugin, Reason('%(plugin)s gave %(method)s the unknown channel or group "%(name)s"', **unknown)
            )

    def raise_alert(self, type: str, ref: str, title: str, body: str = "") -> None:
        """Open one of Hushbell's own alerts, unless it is open. So they cannot loop."""
        if not self._is_open(own_key(type, ref)):
            self._submit_own(type, ref, title=title, body=body)

    def raise_anew(self, type: str, ref: str, title: str, body: str, severity: Severity = Severity.WARNING) -> None:
        """Open one of Hushbell's own alerts in place of the open one, so that it is news again."""
        self._submit_own(type, ref, title=title, body=body, severity=severity, anew=True)

    def clear_alert(self, type: str, ref: str) -> None:
        key = own_key(type, ref)
        if self.memory.delete("_dismissed", key) or self._is_open(key):
            self._submit_own(type, ref, resolved=True)

    def dismiss(self, alert: Record) -> None:
        """Remember an own alert that was closed by hand, so that its recovery is told when its cause ends."""
        self.memory.put("_dismissed", alert.dedup_key, self.now, self.now + DISMISSED_FOR)

    def dismissed_for(self, type: str, ref: str) -> float:
        """For how long an own alert has been put away by hand, or 0 if it is open or was never dismissed."""
        key = own_key(type, ref)
        return 0 if self._is_open(key) else float(self.now - self.memory.get("_dismissed", key, self.now))

    def _is_open(self, key: str) -> bool:
        waiting = [event for event in self.submitted if event.source == OWN_SOURCE and event.dedup_key == key]
        return not waiting[-1].resolved if waiting else self.alerts.by_key(OWN_SOURCE, key) is not None

    def _submit_own(self, type: str, ref: str, **more: Any) -> None:
        fields = {"source": OWN_SOURCE, "type": type, "source_ref": ref[:1000], "dedup_key": own_key(type, ref)}
        self.submitted.append(Event.parse(fields | more, kind="state"))
