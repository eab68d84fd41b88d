"""The verdict on each day of a source. The table and the alerts both come from here, so they cannot disagree."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple

from hushbell import NEVER
from hushbell_plugins.collectors._calendar import day_of
from hushbell_plugins.collectors._counts import Tally
from hushbell_plugins.collectors._downtime import Span, within
from hushbell_plugins.collectors._schedule import Schedule
from hushbell_plugins.collectors._settings import KEPT_DAYS

Status = Literal["ok", "gap", "off", "pending", "unknown", "backfilled", "unrecoverable", "accepted"]


class Day(NamedTuple):
    """`silence` is how many days' worth of Hushbell's uptime the source has now been short for."""

    day: date
    events: int
    status: Status
    silence: float


@dataclass(frozen=True)
class Judge:
    schedule: Schedule
    tallies: dict[date, Tally]
    downtime: list[Span]
    since: float
    heard: float | None
    now: float

    def days(self) -> Iterator[Day]:
        """All the days that are kept, up to today."""
        schedule, silence = self.schedule, 0.0
        today = day_of(self.now, schedule.zone)
        for back in range(KEPT_DAYS, -1, -1):
            day = today - timedelta(days=back)
            events = self.tallies[day].events if day in self.tallies else 0
            status = self._status(day, events)
            if events >= schedule.minimum:
                silence = 0
            elif status == "gap" and schedule.expect.per_day:
                start, end = schedule.bounds(day)
                silence += 1 - within(self.downtime, start, end) / (end - start)
                # What a collector missed during downtime is a gap to fetch. What a sender tried to push is not known.
                status = "gap" if silence >= 1 or schedule.lag else "unknown"
            yield Day(day, events, status, silence)

    def deadline(self, *, after_downtime: bool) -> float:
        """For a period or a cron expression: when the source becomes quiet."""
        last = max(self.since, self.heard or 0, self.downtime[-1][1] if after_downtime and self.downtime else 0)
        return self.schedule.deadline(self.schedule.due_after(last))

    def _status(self, day: date, events: int) -> Status:
        schedule = self.schedule
        if day > schedule.calendar.until:
            return "unknown"
        if not schedule.calendar.expects(day):
            return "off"
        if events >= schedule.minimum:
            return "ok"
        start, end = schedule.bounds(day)
        if end <= self.since:
            return "unknown"
        if self.now < schedule.judged_at(day):
            return "pending"
        if schedule.expect.per_day:
            return "unknown" if start < self.since else "gap"
        return self._empty_day(start, end)

    def _empty_day(self, start: float, end: float) -> Status:
        """It is a gap if an event was due by its end and did not come in time."""
        schedule = self.schedule
        earlier = [tally.last for tally in self.tallies.values() if tally.last < start]
        if self.heard is not None and self.heard < start:
            earlier.append(self.heard)
        elif not earlier:
            earlier.append(self.now - (KEPT_DAYS + 1) * 86400)
        last = max(self.since, *earlier, start - 1 if schedule.expect.cron else 0)
        due = schedule.due_after(last)
        following = min((tally.first for tally in self.tallies.values() if tally.first >= end), default=NEVER)
        if due >= end or following <= schedule.deadline(due):
            return "off"
        if self.now < schedule.deadline(due):
            return "pending"
        back = max((back for gone, back in self.downtime if gone < end), default=0)
        excused = not schedule.lag and back > last and schedule.due_after(back) >= end
        return "unknown" if excused or start < self.since else "gap"
