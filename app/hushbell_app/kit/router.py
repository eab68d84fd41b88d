"""The real engine on a virtual clock, for tests."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from hushbell._config.config import Config
from hushbell._spec.alert import Alert
from hushbell._spec.event import Receipt
from hushbell._spec.notification import Notification, Outcome, Sent
from hushbell._spec.reason import SettingsError
from hushbell._spec.times import parse_duration, parse_time
from hushbell._state.journal import Journal
from hushbell_app.offline.scenario import START
from hushbell_app.offline.simulation import Simulation


class VirtualClock:
    """Starts on Monday 2026-01-05 at 12:00 UTC. Moving it fires the timers of every router that uses it."""

    def __init__(self) -> None:
        self.now = START
        self._listeners: list[Callable[[float], None]] = []

    def advance(self, duration: str | float) -> None:
        """Move on by `"5m"` or by a number of seconds."""
        self.move_to(self.now + parse_duration(duration))

    def move_to(self, moment: str | float) -> None:
        """Move on to a time. Before there is a router, it may also go back."""
        target = parse_time(moment)
        if self._listeners and target < self.now:
            raise ValueError("the clock cannot go back once a router uses it")
        self.now = target
        for listener in self._listeners:
            listener(target)


class RecordingChannel:
    """Stands in for every channel. `sent` holds what was delivered, and `attempts` what was tried."""

    def __init__(self) -> None:
        self.sent: list[Notification] = []
        self.attempts: list[Notification] = []
        self._outcomes: dict[str, list[Outcome]] = {}

    def answer(self, channel: str, *outcomes: Outcome) -> None:
        """Have a channel's next attempts end like this."""
        self._outcomes.setdefault(channel, []).extend(outcomes)

    def take(self) -> list[Notification]:
        """What was delivered since the last `take`."""
        taken, self.sent[:] = self.sent[:], []
        return taken

    def _send(self, notification: Notification) -> Outcome:
        self.attempts.append(notification)
        planned = self._outcomes.get(notification.channel)
        return planned.pop(0) if planned else Sent(ref=notification.post_id)


class Router:
    """One Hushbell, with the installed plugins and those in `plugins`. Its zone is UTC unless the settings give one.

    A plugin that does not load raises `SettingsError`; one that raises fails the test, unless `strict` is false.
    """

    def __init__(
        self,
        settings: Mapping[str, Any] | None = None,
        *,
        plugins: Iterable[object] = (),
        clock: VirtualClock | None = None,
        channel: RecordingChannel | None = None,
        strict: bool = True,
    ) -> None:
        self.clock, self.channel = clock or VirtualClock(), channel or RecordingChannel()
        self.audit: list[dict[str, Any]] = []
        self._strict, self._plugins = strict, list(plugins)
        config = self._configure(settings)
        self._simulation = Simulation(
            config, self.clock.now, self.channel.sent.append, on_journal=self._read, send=self.channel._send
        )
        self.clock._listeners.append(self._run_until)

    @property
    def alerts(self) -> list[Alert]:
        """The open set, oldest first."""
        return list(self._simulation.engine.world.alerts)

    def send(self, **fields: Any) -> Receipt:
        """Submit an event with these fields."""
        receipt = self._simulation.submit(fields)
        self._simulation.commit()
        return receipt

    def act(self, action: str, body: Mapping[str, Any] | None = None, /, **fields: Any) -> dict[str, Any]:
        """Run an action, such as `ack`, `silence`, `outage` or `clock_step`. `by` names its actor."""
        answer = self._simulation.act(action, {**(body or {}), **fields})
        self._simulation.commit()
        self.clock.now = self._simulation.now
        return answer

    def restart(self, downtime: str | float = 0) -> None:
        """Drop all memory and, after the downtime, rebuild it from what was stored."""
        self.act("restart", {"for": downtime})

    def reload(self, settings: Mapping[str, Any] | None = None) -> None:
        """Go on with other settings, and with all that was stored. As in the server, waiting channels try again."""
        self._simulation.reload(self._configure(settings))
        self._simulation.commit()

    def _configure(self, settings: Mapping[str, Any] | None) -> Config:
        config = Config({"timezone": "UTC", **(settings or {})}, Path.cwd(), plugins=self._plugins)
        if self._strict and config.registry.warnings:
            raise SettingsError("\n".join(config.registry.warnings))
        return config

    def _run_until(self, moment: float) -> None:
        self._simulation.run_until(moment)
        self._simulation.commit()

    def _read(self, journal: Journal) -> None:
        for row in journal.audit:
            self.audit.append({name: getattr(row, name) for name in row.__struct_fields__})
            if self._strict and row.kind in ("pipeline_degraded", "template_failed", "plugin_mistake"):
                raise AssertionError(f"{row.kind}: {row.reason}")
