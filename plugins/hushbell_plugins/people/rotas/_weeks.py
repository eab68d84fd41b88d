"""A rota's coming weeks, laid out for drawing."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from hushbell_plugins.people.rotas._timetable import Shift, Timetable, moment_of


@dataclass(frozen=True)
class Bar:
    """The part of a shift that is in one week. `left` and `width` are percentages of the week."""

    shift: Shift
    left: float
    width: float


@dataclass(frozen=True)
class Week:
    """Seven days from a Monday. `now` is a percentage, in the present week."""

    days: list[date]
    bars: list[Bar]
    now: float | None


def weeks(table: Timetable, now: float, zone: ZoneInfo, count: int) -> list[Week]:
    today = datetime.fromtimestamp(now, zone).date()
    return [_week(table, today + timedelta(7 * number - today.weekday()), now, zone) for number in range(count)]


def _week(table: Timetable, monday: date, now: float, zone: ZoneInfo) -> Week:
    midnight, length = datetime.combine(monday, time()), timedelta(weeks=1)
    start, end = moment_of(midnight, zone), moment_of(midnight + length, zone)

    def place(moment: float) -> float:
        wall = datetime.fromtimestamp(min(max(moment, start), end), zone).replace(tzinfo=None)
        return round(100 * (wall - midnight) / length, 2)

    bars = [
        Bar(shift, place(shift.starts_at), round(max(place(shift.ends_at) - place(shift.starts_at), 0), 2))
        for shift in table.between(start, end)
        if shift.person
    ]
    return Week([monday + timedelta(days) for days in range(7)], bars, place(now) if start <= now < end else None)
