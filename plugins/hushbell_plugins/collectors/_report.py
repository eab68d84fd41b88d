"""The source-by-day table, and what backfills and operators have said about its gaps."""

from datetime import date, timedelta
from functools import cached_property
from typing import Any

from hushbell import Context, Reason, Refused, format_time, unknown_name
from hushbell_plugins.collectors._ledger import Ledger
from hushbell_plugins.health import _downtime
from hushbell_plugins.health._alarms import JOB_FAILED, OWN, STUCK, job_title
from hushbell_plugins.health._calendar import day_of, start_of
from hushbell_plugins.health._judge import Day, Judge, Status
from hushbell_plugins.health._settings import KEPT_FOR
from hushbell_plugins.health._watch import Watch

OPEN = ("gap", "unrecoverable")

Row = dict[str, Any]


class Report:
    def __init__(self, watch: Watch, ctx: Context[Any]) -> None:
        self._watch, self._ctx = watch, ctx

    def table(self, length: int, only: str | None) -> Row:
        ctx = self._ctx
        names = self._watch.counts.sources()
        if only is not None and only not in names:
            raise Refused(unknown_name(Reason("source"), only, names, "source"))
        today = day_of(ctx.now, ctx.config.timezone)
        days = [today - timedelta(days=back) for back in range(length - 1, -1, -1)]
        rows = [self._row(name, days) for name in names if only in (None, name)]
        start = ctx.now - length * 86400
        return {
            "days": [day.isoformat() for day in days],
            "timezone": str(ctx.config.timezone),
            "sources": rows,
            "partial_days": [day.isoformat() for n, day in enumerate(days) if _partial(rows, n)],
            "downtime": [
                {"from": format_time(gone), "to": format_time(back)}
                for gone, back in _downtime.spans(ctx)
                if back > start
            ],
            "ok": all(row["ok"] for row in rows),
        }

    def require_gap(self, source: str, day: date) -> Status:
        if source not in self._watch.schedules:
            raise Refused('source: nothing is expected of "%(name)s"', name=source[:64])
        judged = self._judged(source, self._watch.judge(source))
        status: Status = next((each.status for each in judged if each.day == day), "unknown")
        if status not in (*OPEN, "backfilled", "accepted"):
            figures = {"day": day, "name": source, "status": status}
            raise Refused("day: %(day)s is no gap of %(name)s; its status is %(status)s", **figures)
        return status

    def mark(self, source: str, day: date, status: Status, note: str) -> None:
        self._ctx.state.part(f"gaps/{source}").set(day.isoformat(), [status, note], ttl=KEPT_FOR)
        reason = Reason("%(name)s, %(day)s: %(note)s", name=source, day=day, note=note)
        self._ctx.audit(f"gap_{status}", reason, source=source, day=day.isoformat())

    def _judged(self, source: str, judge: Judge) -> list[Day]:
        marks = self._ctx.state.part(f"gaps/{source}")
        days = []
        for each in judge.days():
            marked = marks.get(each.day.isoformat(), [None])[0]
            filled = each.status in ("ok", "gap") and each.events >= judge.schedule.minimum
            stands = filled if marked == "backfilled" else each.status == "gap"
            days.append(each._replace(status=marked) if marked and stands else each)
        return days

    def _row(self, source: str, days: list[date]) -> Row:
        watch, schedule = self._watch, self._watch.schedules.get(source)
        silences = []
        if schedule:
            judge = watch.judge(source)
            judged = {each.day: each for each in self._judged(source, judge)}
            silences = _silences(judge, start_of(days[0], schedule.zone))
        else:
            judged = {day: Day(day, tally.events, "ok", 0) for day, tally in watch.counts.days(source).items()}
        cells = [
            self._cell(source, judged.get(day) or Day(day, 0, "pending" if schedule else "off", 0)) for day in days
        ]
        collected = Ledger(source, self._ctx).status()
        collector_error = collected["last_error"] if collected["failures"] else None
        failure = self._failing_jobs.get(source) if collector_error is None else collector_error
        heard, state = watch.counts.heard(source), self._state(source, failing=failure is not None)
        overdue = bool(schedule and not schedule.expect.per_day and watch.is_quiet(source))
        troubled = overdue or state in ("calendar_out_of_date", "failing")
        return {
            "source": source,
            "state": state,
            "expect": schedule.expect.describe() if schedule else None,
            "last_event": None if heard is None else format_time(heard),
            "days": cells,
            "older_gaps": sum(each.status in OPEN and each.day < days[0] for each in judged.values()),
            "waiting": collected["waiting"],
            "silences": silences,
            "collector_error": collector_error,
            "failure": failure,
            "ok": not (troubled or any(cell["status"] in OPEN for cell in cells)),
        }

    @cached_property
    def _failing_jobs(self) -> dict[str, str]:
        """By source, the title of its open `job_failed` or `job_stuck`."""
        titles = {}
        for alert in self._ctx.alerts:
            if alert.type in (JOB_FAILED, STUCK):
                source = alert.source_ref if alert.source == OWN else alert.source
                own = job_title(alert.type, source)  # a sender may use these types with words of its own
                titles[source] = own if own == alert.title else alert.title
        return titles

    def _cell(self, source: str, day: Day) -> Row:
        if day.status in ("ok", "off", "pending", "unknown") and self._watch.counts.ended_in_failure(source, day.day):
            day = day._replace(status="failed")
        cell = {"day": day.day.isoformat(), "count": day.events, "status": day.status}
        if day.status in ("backfilled", "unrecoverable", "accepted"):
            cell["note"] = self._ctx.state.part(f"gaps/{source}").get(day.day.isoformat())[1]
        return cell

    def _state(self, source: str, *, failing: bool) -> str:
        watch, schedule = self._watch, self._watch.schedules.get(source)
        if schedule and schedule.runs_out <= self._ctx.now:
            return "calendar_out_of_date"
        if failing:
            return "failing"
        if watch.counts.heard(source) is None:
            return "never"
        return "unwatched" if schedule is None else "quiet" if watch.is_quiet(source) else "ok"


def _silences(judge: Judge, since: float) -> list[Row]:
    """Hushbell's own downtime cuts a silence into parts, but only a word from the source ends it."""
    ended = [(start, end) for start, end in judge.overdue if end <= (judge.heard or 0)]
    rows: list[Row] = [{"from": format_time(start), "to": format_time(end)} for start, end in ended if end > since]
    return rows + [{"from": format_time(start), "to": None} for start, _ in judge.overdue[len(ended) :][:1]]


def _partial(rows: list[Row], column: int) -> bool:
    """Whether, of the sources that were expected on a day, some delivered and some did not."""
    statuses = {row["days"][column]["status"] for row in rows if row["expect"]}
    return bool(statuses & {"ok", "backfilled"} and statuses & {*OPEN, "accepted"})
