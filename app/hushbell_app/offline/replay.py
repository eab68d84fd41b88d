"""Replaying a history of JSON Lines."""

import heapq
import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from pydantic import Field

from hushbell._config.config import Config
from hushbell._spec.alert import Alert
from hushbell._spec.event import OWN_SOURCE, Event, Receipt
from hushbell._spec.mistakes import validate
from hushbell._spec.notification import Notification
from hushbell._spec.options import Options
from hushbell._spec.reason import NotFound, Reason, Refused, SettingsError, placed
from hushbell._spec.times import NEVER, parse_time
from hushbell._state.journal import Journal
from hushbell._state.records import Record
from hushbell_app.limits import MAX_REQUEST
from hushbell_app.offline.simulation import Simulation
from hushbell_app.settings.loading import load_config

HistoryLine = tuple[int, float, dict[str, Any]]
_CLOSE_ENOUGH = 0.002
_MAY_LACK_RESENDS = Reason(
    "some alerts ended because no resend came; an export from Hushbell 0.1 lacks the resends, so that may not be true"
)
_SHAPE = Reason("expected one JSON object on each line")


def read_lines(stream: IO[bytes]) -> Iterator[HistoryLine]:
    """Each line's number, time and fields. Raises `Refused`, naming the line."""
    lines = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
    for number, raw in enumerate(iter(lambda: lines.readline(MAX_REQUEST + 1), ""), 1):
        try:
            if len(raw) > MAX_REQUEST:
                raise Refused("over the limit of 4 MiB")
            text = (raw if raw.isascii() else raw.encode().decode("utf-8-sig")).strip()
            if text:
                yield number, *_timed(json.loads(text))
        except UnicodeError:
            raise Refused(
                "line %(number)s: not UTF-8 text; unpack the file, or save it as UTF-8", number=number
            ) from None
        except json.JSONDecodeError as error:
            raise Refused(
                "line %(number)s: not valid JSON: %(cause)s at column %(colno)s; %(shape)s",
                number=number,
                cause=error.msg,
                colno=error.colno,
                shape=_SHAPE,
            ) from None
        except (ValueError, RecursionError) as error:
            raise Refused("line %(number)s: %(cause)s", number=number, cause=error) from None


def _timed(fields: object) -> tuple[float, dict[str, Any]]:
    if not isinstance(fields, dict):
        raise Refused(_SHAPE)
    if fields.get("at") is None:
        raise Refused("at: every line needs a time")
    try:
        return parse_time(fields["at"]), fields
    except Refused as error:
        raise Refused(placed("at", error)) from None


@dataclass
class Replayed:
    """What a replay came to, from its line `begin` on. `warnings` also name what it could not reproduce."""

    events: int = 0
    notifications: Counter[str] = field(default_factory=Counter)  # by channel
    verdicts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by processor and verdict
    out_of_order: int = 0
    warnings: list[str] = field(default_factory=list)
    began_at: float | None = None
    ended_at: float | None = None


class KeepAlives(Options):
    """With this key, a line stands for `times` resends of its event, the first one `every` after its `at`."""

    times: int = Field(ge=1, le=10_000_000)
    every: float = Field(ge=0, le=1e9)
    ends_after: float | None = Field(default=None, ge=-1e9, le=1e9)


class Replay:
    """A line that is earlier than the one before it is played at that one's time."""

    def __init__(
        self,
        config: Config,
        on_notification: Callable[[Notification], object],
        on_event: Callable[[int, Receipt], object] = lambda number, receipt: None,
        *,
        on_alert: Callable[[Alert], object] | None = None,
        on_trail: Callable[[list[str]], object] = lambda trail: None,
        texts: bool = True,
    ) -> None:
        self._config, self._on_notification, self._on_event = config, on_notification, on_event
        self._on_alert, self._on_trail, self._texts = on_alert, on_trail, texts
        self._simulation: Simulation | None = None
        self._due: list[Notification] = []
        self._resends: list[
            tuple[float, int, int, float, Event, KeepAlives]
        ] = []  # when, the line, which, and its `at`
        self._exported = self._leading_in = self._ended = False
        self.summary = Replayed()

    def run(self, lines: Iterable[HistoryLine], until: float) -> Replayed:
        for line in lines:
            self.play(*line)
        return self.finish(until)

    def play(self, number: int, at: float, fields: dict[str, Any]) -> None:
        simulation = self._simulation or self._start(at)
        if self._resends:
            self._resend_until(simulation, at)
        self.summary.out_of_order += at < simulation.now - _CLOSE_ENOUGH * self._exported
        simulation.run_until(at)
        self._flush()
        try:
            if "action" in fields:
                self._act(
                    simulation, str(fields["action"]), {k: v for k, v in fields.items() if k not in ("action", "at")}
                )
            elif "keep_alives" in fields:
                span = validate(KeepAlives, fields["keep_alives"], "keep_alives")
                heapq.heappush(
                    self._resends, (at + span.every, number, 1, at, self._config.settings.event(fields), span)
                )
            else:
                self._took(number, simulation.submit(fields))
        except NotFound as error:
            self.summary.warnings.append(Reason("line %(number)s: %(cause)s", number=number, cause=error))
        except (Refused, SettingsError) as error:
            if not (self._exported and "action" in fields):
                raise Refused("line %(number)s: %(cause)s", number=number, cause=error) from None
            self.summary.warnings.append(
                Reason("line %(number)s: %(cause)s", number=number, cause=error)
            )  # it was taken under other settings
        self._flush()

    def finish(self, until: float) -> Replayed:
        if simulation := self._simulation:
            self._resend_until(simulation, NEVER)
            self.summary.ended_at = simulation.now
            simulation.run_until(simulation.now + (0 if self._ended else until))
            if self._exported and not self._ended:
                self._warn(Reason("this export has no last line, so it was cut short"))
            simulation.commit()
            self._flush()
            for name in sorted(simulation.engine.world.errands.skipped):
                self._warn(Reason("a replay asks no outside service, so it lacks what %(name)s would add", name=name))
            for alert in simulation.engine.world.alerts if self._on_alert else ():
                self._report(alert)
        return self.summary

    def _start(self, at: float) -> Simulation:
        self.summary.began_at = at
        self._simulation = Simulation(
            self._config, at, self._due.append, on_journal=self._count, on_alerts=self._closed, texts=self._texts
        )
        return self._simulation

    def _act(self, simulation: Simulation, name: str, body: dict[str, Any]) -> None:
        if name == "export":
            self._exported, self._leading_in = True, bool(body.get("lead_in"))
            self.summary.warnings += [str(each) for each in body.get("not_reproduced") or ()]
        elif name == "end":
            self._ended = True
        elif name == "begin":
            simulation.commit()
            self._leading_in, self.summary.began_at = False, simulation.now
        else:
            simulation.act(name, body)

    def _resend_until(self, simulation: Simulation, moment: float) -> None:
        """The last of a span may be a rounding error later than the line that ended it."""
        while self._resends and self._resends[0][0] <= moment + _CLOSE_ENOUGH * (
            self._resends[0][2] == self._resends[0][5].times
        ):
            at, number, which, start, event, span = heapq.heappop(self._resends)
            simulation.run_until(min(at, moment))
            ends_at = None if span.ends_after is None else max(0, simulation.now + span.ends_after)
            self._took(number, simulation.take(event.replace(ends_at=ends_at)))
            self._flush()
            if which < span.times:
                heapq.heappush(self._resends, (start + (which + 1) * span.every, number, which + 1, start, event, span))

    def _took(self, number: int, receipt: Receipt) -> None:
        if not self._leading_in:
            self._on_event(number, receipt)
            self.summary.events += 1

    def _flush(self) -> None:
        for notification in () if self._leading_in else self._due:
            self.summary.notifications[notification.channel] += 1
            self._on_notification(notification)
        self._due.clear()

    def _closed(self, changed: list[Record]) -> None:
        for alert in (each for each in changed if each.state != "open" and not self._leading_in):
            self._report(alert)
            if alert.unreported and not self._exported:
                self._warn(_MAY_LACK_RESENDS)

    def _report(self, alert: Alert) -> None:
        if self._on_alert:
            self._on_alert(alert)

    def _count(self, journal: Journal) -> None:
        for (_, source, _, verdict, by), count in journal.tallies.items():
            if source != OWN_SOURCE and not self._leading_in:
                self.summary.verdicts[by, verdict] += count
        for row in (each for each in journal.events if not each.derived):
            self._on_trail(row.trail)
        for entry in journal.audit:
            if entry.kind in ("pipeline_degraded", "template_failed", "plugin_mistake"):
                self._warn(Reason("%(by)s: %(reason)s", by=entry.kind, reason=entry.reason))

    def _warn(self, text: str) -> None:
        if text not in self.summary.warnings[:20]:
            self.summary.warnings.append(text)


def replay(
    lines: Iterable[HistoryLine],
    *,
    config_path: Path | None = None,
    change: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    tables: dict[str, Any] | None = None,
    until: float = 3600,
    on_notification: Callable[[Notification], object] = lambda notification: None,
    on_event: Callable[[int, Receipt], object] = lambda number, receipt: None,
    on_alert: Callable[[Alert], object] | None = None,
    on_trail: Callable[[list[str]], object] = lambda trail: None,
    texts: bool = True,
) -> Replayed:
    """Play lines, and go on for `until` seconds after the last. Raises `SettingsError`, or `Refused` naming a line.

    The settings are read as `serve` reads them; `change` gets the file's tables and returns those to use instead.
    With `tables`, the file is not read.
    `on_alert` gets each alert once it has closed, or at the end, and `on_trail` what processors said of each stored
    event. Without `texts`, no template is filled, which is faster.
    """
    config = load_config(config_path, change=change, tables=tables)
    return Replay(config, on_notification, on_event, on_alert=on_alert, on_trail=on_trail, texts=texts).run(
        lines, until
    )
