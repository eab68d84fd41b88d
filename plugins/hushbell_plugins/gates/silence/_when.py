"""The times of the silence form, read as people type them. A mistake is named by the field's label."""

from datetime import date, datetime, time, timedelta
from typing import Any

from hushbell import Reason, Refused, Visit, parse_duration

_DAY = timedelta(days=1)
_WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def chosen_times(visit: Visit) -> dict[str, Any]:
    """The part of a request for a silence that says when."""
    if visit.field("when") == "daily":
        return _daily(visit)
    if visit.field("when") == "between":
        return _between(visit)
    try:
        if parse_duration(visit.field("for")) > 0:
            return {"for": visit.field("for")}
    except Refused:
        pass
    raise Refused("Length of the silence: choose one from the list.")


def period(visit: Visit) -> dict[str, Any]:
    """The `start` and the `end` that the form's times come to, or the `cause` why they do not. A daily one has none."""
    if not visit.field("when"):
        return {}
    try:
        times = chosen_times(visit)
    except Refused as refusal:
        return {"cause": refusal.reason}
    end = visit.now + parse_duration(times["for"]) if "for" in times else times.get("ends_at")
    return {"start": times.get("starts_at"), "end": end}


def _daily(visit: Visit) -> dict[str, Any]:
    """A missing time is midnight, so with neither it lasts whole days."""
    start, end = (_time(visit, name, label) or time() for name, label in _labelled("daily_from", "daily_to"))
    if start == end != time():
        raise Refused("End: it is the same as the start. For whole days, leave both times empty.")
    daily = f"{start:%H:%M}-{end:%H:%M}" if end != time() else f"{start:%H:%M}-24:00"
    if not set(days := visit.fields.getlist("weekdays")) <= set(_WEEKDAYS):
        raise Refused("When: tick the days on the form.")
    return {"daily": daily, "weekdays": days or None}


def _between(visit: Visit) -> dict[str, Any]:
    """Dates without times are whole days. A start without a date is the next one, unless its stretch is under way."""
    now = datetime.fromtimestamp(visit.now, visit.hub.settings.timezone)
    first, last = (_date(visit, name, label) for name, label in _labelled("starts_on", "ends_on"))
    begins, ends = (_time(visit, name, label) for name, label in _labelled("starts_at", "ends_at"))
    if not (first or last or begins or ends):
        raise Refused("End: give a date, a time, or both.")

    def stretch(day: date) -> tuple[float, float]:
        """An end before the start, on the same date, is on the next day."""
        start = datetime.combine(day, begins or time(), now.tzinfo) if first or begins else now
        end = datetime.combine(last or day, ends or time(), now.tzinfo)
        if ends is None or (end <= start and end.date() == day and (first or begins or not last)):
            end += _DAY
        return start.timestamp(), end.timestamp()

    start, end = stretch(first or now.date())
    if begins and not first and start + 60 <= visit.now:
        under_way = ends is not None and last is None and visit.now < end
        tomorrow = now.date() + _DAY
        if not under_way and (last is None or datetime.combine(tomorrow, begins, now.tzinfo).timestamp() < end):
            start, end = stretch(tomorrow)
    if end <= visit.now:
        raise Refused("End: that time has passed.")
    if end <= start:
        raise Refused("End: it must be later than the start.")
    return {"ends_at": end} | ({"starts_at": start} if start > visit.now else {})


def _labelled(start: str, end: str) -> tuple[tuple[str, str], ...]:
    return (start, Reason("Start")), (end, Reason("End"))


def _date(visit: Visit, name: str, label: str) -> date | None:
    try:
        day = date.fromisoformat(visit.field(name)) if visit.field(name) else None
        if day is None or 1970 < day.year < 8000:
            return day
    except ValueError:
        pass
    raise Refused("%(field)s: expected a date such as 2026-01-05.", field=label)


def _time(visit: Visit, name: str, label: str) -> time | None:
    try:
        return datetime.strptime(visit.field(name), "%H:%M").time() if visit.field(name) else None  # noqa: DTZ007
    except ValueError:
        raise Refused("%(field)s: expected a time such as 23:30.", field=label) from None
