"""Replaying a history of JSON Lines."""

import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from hushbell._config.config import Config
from hushbell._offline.simulation import Simulation
from hushbell._spec.errors import NotFound, Refused
from hushbell._spec.event import MAX_REQUEST, OWN_SOURCE, Receipt
from hushbell._spec.notification import Notification
from hushbell._spec.times import parse_time
from hushbell._state.journal import Journal

Line = tuple[int, float, dict[str, Any]]
_SHAPE = "expected one JSON object on each line"


def read_lines(stream: IO[bytes]) -> Iterator[Line]:
    """Each line's number, time and fields. Raises `Refused`, naming the line."""
    lines = io.TextIOWrapper(stream, encoding="utf-8", errors="surrogateescape")
    for number, raw in enumerate(iter(lambda: lines.readline(MAX_REQUEST + 1), ""), 1):
        try:
            if len(raw) > MAX_REQUEST:
                raise Refused("over the limit of 4 MiB")
            text = raw.encode().decode("utf-8-sig").strip()
            if text:
                yield number, *_timed(json.loads(text))
        except UnicodeError:
            raise Refused(f"line {number}: not UTF-8 text; unpack the file, or save it as UTF-8") from None
        except json.JSONDecodeError as error:
            raise Refused(f"line {number}: not valid JSON: {error.msg} at column {error.colno}; {_SHAPE}") from None
        except (ValueError, RecursionError) as error:
            raise Refused(f"line {number}: {error}") from None


def _timed(fields: object) -> tuple[float, dict[str, Any]]:
    if not isinstance(fields, dict):
        raise Refused(_SHAPE)
    if fields.get("at") is None:
        raise Refused("at: every line needs a time")
    try:
        return parse_time(fields["at"]), fields
    except Refused as error:
        raise Refused(f"at: {error}") from None


@dataclass
class Summary:
    events: int = 0
    notifications: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[tuple[str, str]] = field(default_factory=Counter)  # by, verdict
    out_of_order: int = 0
    warnings: list[str] = field(default_factory=list)


class Replay:
    """A line that is earlier than the one before it is played at that one's time."""

    def __init__(
        self,
        config: Config,
        on_notification: Callable[[Notification], object],
        on_event: Callable[[int, Receipt], object] = lambda number, receipt: None,
    ) -> None:
        self._config, self._on_notification, self._on_event = config, on_notification, on_event
        self._simulation: Simulation | None = None
        self._due: list[Notification] = []
        self.summary = Summary()

    def run(self, lines: Iterable[Line], until: float) -> Summary:
        for line in lines:
            self.play(*line)
        return self.finish(until)

    def play(self, number: int, at: float, fields: dict[str, Any]) -> None:
        if self._simulation is None:
            self._simulation = Simulation(self._config, at, self._due.append, on_journal=self._count)
        simulation = self._simulation
        self.summary.out_of_order += at < simulation.now
        simulation.run_until(at)
        self._flush()
        try:
            if "action" in fields:
                simulation.act(str(fields["action"]), {k: v for k, v in fields.items() if k not in ("action", "at")})
            else:
                self._on_event(number, simulation.submit(fields))
                self.summary.events += 1
        except NotFound as error:
            self.summary.warnings.append(f"line {number}: {error}")
        except Refused as error:
            raise Refused(f"line {number}: {error}") from None
        self._flush()

    def finish(self, until: float) -> Summary:
        if self._simulation is not None:
            self._simulation.run_until(self._simulation.now + until)
            self._simulation.commit()
            self._flush()
        return self.summary

    def _flush(self) -> None:
        for notification in self._due:
            self.summary.notifications[notification.channel] += 1
            self._on_notification(notification)
        self._due.clear()

    def _count(self, journal: Journal) -> None:
        for (_, source, _, verdict, by), count in journal.tallies.items():
            if source != OWN_SOURCE:
                self.summary.verdicts[by, verdict] += count
        for entry in journal.audit:
            text = f"{entry.kind}: {entry.reason}"
            if (
                entry.kind in ("pipeline_degraded", "template_failed", "plugin_mistake")
                and text not in self.summary.warnings[:20]
            ):
                self.summary.warnings.append(text)
