"""The source-by-day table, and what backfills and operators have said about its gaps."""

from datetime import date, timedelta
from typing import Any

from hushbell import Context, Refused, format_time
from hushbell_plugins.collectors import _downtime
from hushbell_plugins.collectors._calendar import day_of
from hushbell_plugins.collectors._judge import Day, Status
from hushbell_plugins.collectors._ledger import Ledger
from hushbell_plugins.collectors._settings import KEPT_FOR
from hushbell_plugins.collectors._watch import Watch

OPEN = ("gap", "unrecoverable")

Row = dict[str, Any]


class Report:
    def __init__(self, watch: Watch, ctx: Context[Any]) -> None:
        self._watch, self._ctx = watch, ctx

    def table(self, length: int, only: str | None) -> Row:
        ctx = self._ctx
        names = self._watch.counts.sources()
        if only is not None and only not in names:
            raise Refused(f'source: unknown source "{only:.64}"')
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
            raise Refused(f'source: nothing is expected of "{source:.64}"')
        status: Status = next((each.status for each in self._judged(source) if each.day == day), "unknown")
        if status not in (*OPEN, "backfilled", "accepted"):
            raise Refused(f"day: {day} is no gap of {source}; its status is {status}")
        return status

    def mark(self, source: str, day: date, status: Status, note: str) -> None:
        self._ctx.state.part(f"gaps/{source}").set(day.isoformat(), [status, note], ttl=KEPT_FOR)
        self._ctx.audit(f"gap_{status}", f"{source}, {day}: {note}", source=source, day=day.isoformat())

    def _judged(self, source: str) -> list[Day]:
        marks = self._ctx.state.part(f"gaps/{source}")
        days = []
        for each in self._watch.judge(source).days():
            marked = marks.get(each.day.isoformat(), [None])[0]
            stands = each.status == ("ok" if marked == "backfilled" else "gap")
            days.append(each._replace(status=marked) if marked and stands else each)
        return days

    def _row(self, source: str, days: list[date]) -> Row:
        watch, schedule = self._watch, self._watch.schedules.get(source)
        if schedule:
            judged = {each.day: each for each in self._judged(source)}
        else:
            judged = {day: Day(day, tally.events, "ok", 0) for day, tally in watch.counts.days(source).items()}
        cells = [
            self._cell(source, judged.get(day) or Day(day, 0, "pending" if schedule else "off", 0)) for day in days
        ]
        heard, state = watch.counts.heard(source), self._state(source)
        overdue = bool(schedule and not schedule.expect.per_day and watch.is_quiet(source))
        collected = Ledger(source, self._ctx).status()
        return {
            "source": source,
            "state": state,
            "expect": schedule.expect.describe() if schedule else None,
            "last_event": None if heard is None else format_time(heard),
            "days": cells,
            "older_gaps": sum(each.status in OPEN and each.day < days[0] for each in judged.values()),
            "waiting": collected["waiting"],
            "collector_error": collected["last_error"] if collected["failures"] else None,
            "ok": not (overdue or state == "calendar_out_of_date" or any(cell["status"] in OPEN for cell in cells)),
        }

    def _cell(self, source: str, day: Day) -> Row:
        cell = {"day": day.day.isoformat(), "count": day.events, "status": day.status}
        if day.status in ("backfilled", "unrecoverable", "accepted"):
            cell["note"] = self._ctx.state.part(f"gaps/{source}").get(day.day.isoformat())[1]
        return cell

    def _state(self, source: str) -> str:
        watch, schedule = self._watch, self._watch.schedules.get(source)
        if schedule and schedule.runs_out <= self._ctx.now:
            return "calendar_out_of_date"
        if watch.counts.heard(source) is None:
            return "never"
        return "unwatched" if schedule is None else "quiet" if watch.is_quiet(source) else "ok"


def _partial(rows: list[Row], column: int) -> bool:
    """Whether, of the sources that were expected on a day, some delivered and some did not."""
    statuses = {row["days"][column]["status"] for row in rows if row["expect"]}
    return bool(statuses & {"ok", "backfilled"} and statuses & {*OPEN, "accepted"})
