"""The state that all parts of the engine share."""

from collections import deque
from typing import Any

from hushbell._config.config import Config
from hushbell._spec.event import OWN_SOURCE, Event, Severity
from hushbell._state.journal import AuditRow, Journal, Snapshot
from hushbell._state.memory import Memory
from hushbell._state.open_set import OpenSet
from hushbell._state.records import Record
from hushbell._state.routing import Router
from hushbell._state.timers import Timers


class World:
    def __init__(self, config: Config, snapshot: Snapshot, now: float) -> None:
        self.config = config
        self.router = Router(config)
        self.now = now
        self.memory = Memory(snapshot.state, now)
        self.alerts = OpenSet(snapshot.alerts)
        self.timers = Timers(self.memory, self.alerts)
        self.journal = Journal()
        self.submitted: deque[Event] = deque()
        self.reruns: dict[str, bool] = {}  # by alert id: whether to tell it though it has been told
        self.by_timers = False
        self._batch: int | None = None

    def count(self, name: str) -> int:
        """The next number of a durable sequence."""
        number: int = self.memory.get("_counters", name, 0) + 1
        self.memory.put("_counters", name, number)
        return number

    @property
    def batch(self) -> int:
        if self._batch is None:
            self._batch = self.count("serial")
        return self._batch

    def next_batch(self) -> None:
        """What is told from here on is a notification of its own, unless timers are firing."""
        if not self.by_timers:
            self._batch = None

    def rerun(self, alert: Record, repeat: bool = False) -> None:
        self.reruns[alert.id] = repeat or self.reruns.get(alert.id, False)

    def audit(self, kind: str, by: str, reason: str, alert: Record | None = None, /, **detail: Any) -> None:
        self.journal.audit.append(AuditRow(self.now, kind, by, reason, alert.id if alert else None, detail))

    def raise_alert(self, type: str, ref: str, title: str, body: str = "") -> None:
        self._own(type, ref, title=title, body=body)

    def clear_alert(self, type: str, ref: str) -> None:
        self._own(type, ref, resolved=True)

    def _own(self, type: str, ref: str, *, resolved: bool = False, **text: str) -> None:
        """Only a change of state makes an event, which is why own alerts cannot loop."""
        key = f"{OWN_SOURCE}/{type}/{ref}"[:1000]
        waiting = [event for event in self.submitted if event.source == OWN_SOURCE and event.dedup_key == key]
        is_open = not waiting[-1].resolved if waiting else self.alerts.by_key(OWN_SOURCE, key) is not None
        if is_open == resolved:
            fields = {"source": OWN_SOURCE, "type": type, "source_ref": ref[:1000], "dedup_key": key, **text}
            self.submitted.append(
                Event.parse(fields | {"severity": Severity.WARNING, "resolved": resolved}, kind="state")
            )
