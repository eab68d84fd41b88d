"""Durable timers. An alert's are stored with it and end with it."""

import heapq

from hushbell._spec.times import NEVER
from hushbell._state.memory import Memory
from hushbell._state.open_set import OpenSet
from hushbell._state.records import Record

_Entry = tuple[float, int, str, str]  # due, the alert's number, name, the alert's id


class Timers:
    """A name is `OWNER/NAME`. Cancelled entries stay in the heap until they surface or it is rebuilt."""

    def __init__(self, memory: Memory, alerts: OpenSet) -> None:
        self._memory, self._alerts = memory, alerts
        self._heap: list[_Entry] = []
        self.rebuild()

    def set(self, name: str, due: float, alert: Record | None = None) -> None:
        if due == NEVER:
            self.cancel(name, alert)
            return
        if due == (alert.timers.get(name) if alert else self._memory.get("_timers", name)):
            return
        if alert:
            self._alerts.set_timer(alert, name, due)
        else:
            self._memory.put("_timers", name, due)
        heapq.heappush(self._heap, (due, alert.number, name, alert.id) if alert else (due, 0, name, ""))
        if len(self._heap) > self._limit:
            self.rebuild()

    def cancel(self, name: str, alert: Record | None = None) -> None:
        if alert is None:
            self._memory.delete("_timers", name)
        elif name in alert.timers:
            self._alerts.set_timer(alert, name, None)

    def any_due(self, now: float) -> bool:
        return bool(self._heap) and self._heap[0][0] <= now and self.next_due() <= now

    def next_due(self) -> float:
        heap = self._heap
        while heap and not self._stands(heap[0]):
            heapq.heappop(heap)
        return heap[0][0] if heap else NEVER

    def pop(self) -> tuple[str, Record | None]:
        """Take the timer that `any_due` has just found."""
        _, _, name, alert_id = heapq.heappop(self._heap)
        alert = self._alerts.get(alert_id)
        self.cancel(name, alert)
        return name, alert

    def _stands(self, entry: _Entry) -> bool:
        due, _, name, alert_id = entry
        if not alert_id:
            return bool(self._memory.get("_timers", name) == due)
        alert = self._alerts.by_id.get(alert_id)
        return alert is not None and alert.timers.get(name) == due

    def rebuild(self) -> None:
        self._heap = [(due, 0, name, "") for name, due in self._memory.items("_timers")]
        self._heap += [(due, a.number, name, a.id) for a in self._alerts for name, due in a.timers.items()]
        heapq.heapify(self._heap)
        self._limit = 2 * len(self._heap) + 10_000
