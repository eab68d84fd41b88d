"""Driving the engine on a virtual clock, with channels that only record."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol

from hushbell import Reason, unknown_name
from hushbell._config.config import Config
from hushbell._engine.engine import Engine
from hushbell._spec.event import Event, Receipt
from hushbell._spec.notification import Notification, Outcome, Retry, Sent
from hushbell._spec.reason import Refused, placed
from hushbell._spec.times import parse_duration
from hushbell._state.codec import encode
from hushbell._state.journal import Changes, Journal, Snapshot, StateRow
from hushbell._state.records import Record, decode_record


class Storage(Protocol):
    def loading(self) -> AbstractContextManager[Snapshot]: ...

    def commit(self, changes: Changes) -> None: ...


class ScratchStorage:
    """Keeps live state as the bytes that a database would, and no history."""

    def __init__(self) -> None:
        self._alerts: dict[str, bytes] = {}
        self._state: dict[tuple[str, str], StateRow] = {}

    def loading(self) -> AbstractContextManager[Snapshot]:
        return nullcontext(Snapshot(map(decode_record, self._alerts.values()), self._state.values()))

    def commit(self, changes: Changes) -> None:
        for alert in {each.id: each for each in (*changes.alerts, *changes.touched)}.values():
            if alert.state == "open":
                self._alerts[alert.id] = encode(alert)
            else:
                self._alerts.pop(alert.id, None)
        self._state |= {row[:2]: row for row in changes.state}
        for key in changes.forgotten:
            del self._state[key]


def _length(body: Mapping[str, Any]) -> float:
    try:
        return parse_duration(body.get("for"))
    except Refused as error:
        raise Refused(placed("for", error)) from None


class Simulation:
    """`on_journal` sees the history made, in pieces; `send` can stand in for the channels."""

    def __init__(
        self,
        config: Config,
        start: float,
        on_notification: Callable[[Notification], object],
        *,
        on_journal: Callable[[Journal], object] = lambda journal: None,
        send: Callable[[Notification], Outcome] = lambda notification: Sent(),
        storage: Storage | None = None,
        on_alerts: Callable[[list[Record]], object] = lambda changed: None,
        texts: bool = True,
    ) -> None:
        self._config, self._storage = config, storage or ScratchStorage()
        self._on_notification, self._on_journal, self._send = on_notification, on_journal, send
        self._on_alerts, self._texts = on_alerts, texts
        self._outages: dict[str, float] = {}
        self._steps = 0
        self.now = start
        self.engine = self._load()
        self._deliver()

    def run_until(self, moment: float) -> None:
        while (due := self.engine.next_due()) <= moment:
            self.now = max(self.now, due)
            self.engine.advance(self.now)
            self._deliver()
        self.now = max(self.now, moment)
        self.engine.advance(self.now)

    def submit(self, fields: Mapping[str, Any]) -> Receipt:
        return self.take(self._config.settings.event(fields))

    def take(self, event: Event) -> Receipt:
        receipt = self.engine.submit(event)
        self._deliver()
        return receipt

    def act(self, name: str, body: Mapping[str, Any]) -> dict[str, Any]:
        try:
            if name == "restart":
                self.commit()
                self.now += _length(body) if "for" in body else 0
                self._start_again()
            elif name == "clock_step":
                self.commit()
                step = str(body.get("by", "")).strip()
                self._step(_length({"for": step.lstrip("+-")}) * (-1 if step.startswith("-") else 1))
            elif name == "outage":
                self._outage(body)
            else:
                return self._act(name, body)
            return {}
        finally:
            self._deliver()

    def reload(self, config: Config) -> None:
        """As the server does: channels that wait are tried again at once."""
        self._config = config
        self.commit()
        self._start_again()
        self.engine.outcomes.retry_now()
        self._deliver()

    def commit(self) -> None:
        changes = self.engine.take_changes()
        self._storage.commit(changes)
        self._on_journal(changes.journal)
        self._on_alerts(changes.alerts)

    def _act(self, name: str, line: Mapping[str, Any]) -> dict[str, Any]:
        """Run an action of the engine. Its actor is the line's `by`, unless the action has a key of that name."""
        fields = self._config.actions[name].body.model_fields if name in self._config.actions else {}
        if "by" not in line or any((info.alias or each) == "by" for each, info in fields.items()):
            return self.engine.act(name, line)
        return self.engine.act(name, {key: value for key, value in line.items() if key != "by"}, str(line["by"]))

    def _start_again(self) -> None:
        self.engine = self._load()
        self.engine.advance(self.now)

    def _step(self, seconds: float) -> None:
        self.now += seconds
        self._outages = {channel: end + seconds for channel, end in self._outages.items()}
        self._start_again()

    def _load(self) -> Engine:
        with self._storage.loading() as snapshot:
            return Engine(self._config, snapshot, self.now, texts=self._texts)

    def _outage(self, body: Mapping[str, Any]) -> None:
        channel = str(body.get("channel", ""))
        if channel not in self._config.channels:
            raise Refused(unknown_name(Reason("channel"), channel, self._config.channels, "channel"))
        self._outages[channel] = max(self._outages.get(channel, 0), self.now + _length(body))

    def _deliver(self) -> None:
        while departures := self.engine.dispatch():
            for sent, attempt in departures:
                out = self._outages.get(sent.channel, 0) > self.now
                outcome = Retry(Reason("simulated outage")) if out else self._send(sent)
                if isinstance(outcome, Sent):
                    self._on_notification(sent)
                self.engine.finish(sent.channel, sent.id, attempt, outcome)
        self._steps += 1
        if self._steps % 2000 == 0:
            self.commit()
