"""Raising and clearing `source_quiet` and `calendar_out_of_date`."""

from datetime import datetime
from typing import Any

from hushbell import NEVER, Context
from hushbell_plugins.collectors import _downtime
from hushbell_plugins.collectors._counts import Counts
from hushbell_plugins.collectors._judge import Day, Judge
from hushbell_plugins.collectors._schedule import Schedule
from hushbell_plugins.collectors._settings import expectations


class Watch:
    """For each source with an expectation it stores since when it is watched, whether it is quiet, and its timer."""

    def __init__(self, ctx: Context[Any]) -> None:
        self._ctx = ctx
        self._since, self._quiet, self._timers = map(ctx.state.part, ("since", "quiet", "timers"))
        self.counts = Counts(ctx)
        self.schedules = {name: Schedule.of(ctx.config, name, each) for name, each in expectations(ctx.config).items()}

    def start(self) -> None:
        ctx = self._ctx
        _downtime.notice(ctx, min((due for _, due in self._timers.items()), default=NEVER))
        if not self.schedules:
            ctx.state.delete("alive")
        for source, _ in self._since.items():
            if source not in self.schedules:
                self._since.delete(source)
                self._recover(source)
                self._review_at(source, NEVER)
        for source in self.schedules:
            if self._since.get(source) is None:
                self._since.set(source, ctx.now, ttl=NEVER)
            self.review(source)
        self.review_calendars()

    def count(self, source: str, at: float, heard: float) -> None:
        """Events do not move a source's timer: it looks again when it fires."""
        events = self.counts.add(source, at, heard)
        schedule = self.schedules.get(source)
        if schedule and self.is_quiet(source) and (events >= schedule.minimum or not schedule.expect.per_day):
            self.review(source, delivered=heard == self._ctx.now)

    def is_quiet(self, source: str) -> bool:
        return bool(self._quiet.get(source))

    def judge(self, source: str) -> Judge:
        ctx, counts = self._ctx, self.counts
        since = self._since.get(source, ctx.now)
        return Judge(
            self.schedules[source], counts.days(source), _downtime.spans(ctx), since, counts.heard(source), ctx.now
        )

    def review(self, source: str, *, delivered: bool = False) -> None:
        """Neither downtime nor a calendar that has run out ends an alert: that would be a false all-clear."""
        ctx = self._ctx
        _downtime.notice(ctx)
        judge = self.judge(source)
        schedule = judge.schedule
        if schedule.expect.per_day:
            days = list(judge.days())
            quiet, well = days[-1].silence >= 1, days[-1].silence == 0
            again = schedule.next_judgement(ctx.now)
        else:
            days, again = [], judge.deadline(after_downtime=True)
            quiet, well = again <= ctx.now, judge.deadline(after_downtime=False) > ctx.now
        if quiet and not self.is_quiet(source):
            self._quiet.set(source, True, ttl=NEVER)
            ctx.raise_alert("source_quiet", source, f"Source {source} is quiet", _explain(judge, days))
        elif well and (delivered or ctx.now < schedule.runs_out):
            self._recover(source)
        self._review_at(source, again if again > ctx.now else NEVER)

    def review_calendars(self) -> None:
        ctx = self._ctx
        ended = {s.expect.calendar: s.calendar.until for s in self.schedules.values() if s.runs_out <= ctx.now}
        known = ctx.state.get("ended_calendars", [])
        for name in known:
            if name not in ended:
                ctx.clear_alert("calendar_out_of_date", name)
        for name, until in ended.items():
            if name not in known:
                body = f"It ends on {until}. Later days are not judged until calendars.{name}.until is moved on."
                ctx.raise_alert("calendar_out_of_date", name, f"Calendar {name} is out of date", body)
        if known != list(ended):
            ctx.state.set("ended_calendars", list(ended), ttl=NEVER)
        ends = (schedule.runs_out for schedule in self.schedules.values() if schedule.runs_out > ctx.now)
        ctx.set_timer("calendars", min(ends, default=NEVER))

    def _review_at(self, source: str, due: float) -> None:
        self._ctx.set_timer(f"review/{source}", due)
        if due == NEVER:
            self._timers.delete(source)
        else:
            self._timers.set(source, due, ttl=NEVER)

    def _recover(self, source: str) -> None:
        if self.is_quiet(source):
            self._quiet.delete(source)
            self._ctx.clear_alert("source_quiet", source)


def _explain(judge: Judge, days: list[Day]) -> str:
    expected = f"Expected: {judge.schedule.expect.describe()}."
    if judge.heard is None:
        return f"It has never produced an event. {expected}"
    gaps = [day for day in days if day.status == "gap"]
    if gaps:
        return f"Events on {gaps[-1].day}: {gaps[-1].events}. {expected}"
    return f"Last event: {datetime.fromtimestamp(judge.heard, judge.schedule.zone):%Y-%m-%d %H:%M %Z}. {expected}"
