"""What passes between the engine and the store: the history made, the changes to write, and the state to start from."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from msgspec import Struct

from hushbell._spec.event import Event, Receipt
from hushbell._spec.notification import Notification
from hushbell._spec.picture import Picture
from hushbell._state.records import Record

StateRow = tuple[str, str, bytes, float | None]  # namespace, key, JSON, expiry
Tally = tuple[int, str, str, str, str]  # hour, source, rule, verdict, by


class EventRow(Struct, gc=False):
    """An event and its verdict. `title` is its alert's, which a bare recovery lacks.

    It is `derived` if a replay makes it again by itself.
    """

    at: float
    event: Event
    receipt: Receipt
    rule: str | None
    trail: list[str]
    title: str = ""
    derived: bool = False


class KeepAliveSpan(Struct, frozen=True, gc=False):
    """An alert's keep-alives between two stored events: `times` of them, later than `after`, the last `at`."""

    at: float
    alert: int
    after: float
    times: int
    ends_after: float | None

    @classmethod
    def of(cls, alert: Record) -> "KeepAliveSpan | None":
        """The keep-alives since the alert's latest stored event."""
        count, after = alert.recorded or (1, alert.opened_at)
        if alert.dedup_count <= count or alert.kind != "state":
            return None
        ends_after = alert.ends_at and alert.ends_at - alert.last_seen
        return cls(alert.last_seen, alert.number, min(after, alert.last_seen), alert.dedup_count - count, ends_after)


class ActionRow(Struct, gc=False):
    """An action as a replay needs it. `place` is how many events of that moment came before it."""

    at: float
    place: int
    name: str
    actor: str | None
    alert: int | None
    lasts_until: float
    body: Mapping[str, Any]


class AuditRow(Struct, gc=False):
    at: float
    kind: str
    by: str
    reason: str
    alert_id: str | None
    detail: Mapping[str, Any]


class DeliveryRow(Struct, gc=False):
    at: float
    notification_id: str
    channel: str
    attempt: int
    outcome: Literal["sent", "retry", "broken", "rejected"]
    detail: str


class Damaged(Struct, frozen=True, gc=False):
    """A stored row that could not be read. With an `alert_id`, a stand-in has been made from its other columns."""

    place: str
    doc: str
    alert_id: str | None = None


@dataclass
class Journal:
    """History made since the last commit. `takeovers` has alerts, each with a post that it took over."""

    events: list[EventRow] = field(default_factory=list)
    spans: list[KeepAliveSpan] = field(default_factory=list)
    actions: list[ActionRow] = field(default_factory=list)
    audit: list[AuditRow] = field(default_factory=list)
    notifications: list[Notification] = field(default_factory=list)
    takeovers: list[tuple[str, str, float]] = field(default_factory=list)
    statuses: dict[str, str] = field(default_factory=dict)
    deliveries: list[DeliveryRow] = field(default_factory=list)
    feedback: dict[str, tuple[float, str | None]] = field(default_factory=dict)
    pictures: list[tuple[float, Picture]] = field(default_factory=list)
    set_aside: list[tuple[float, Damaged]] = field(default_factory=list)
    tallies: dict[Tally, int] = field(default_factory=lambda: defaultdict(int))


@dataclass
class Changes:
    """All that one transaction writes. An alert whose count and times alone have changed is only `touched`."""

    journal: Journal
    alerts: list[Record]
    touched: list[Record]
    state: list[StateRow]
    forgotten: list[tuple[str, str]]

    def __bool__(self) -> bool:
        return any((self.alerts, self.touched, self.state, self.forgotten, *vars(self.journal).values()))


@dataclass
class Snapshot:
    """All that memory is rebuilt from. `damaged` fills as `alerts` is read; `numbers` are the highest in use."""

    alerts: Iterable[Record] = ()
    state: Iterable[StateRow] = ()
    damaged: list[Damaged] = field(default_factory=list)
    numbers: Mapping[str, int] = field(default_factory=dict)
