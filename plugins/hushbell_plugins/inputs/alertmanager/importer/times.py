"""Time intervals become daily silences, by way of the minutes of a week that they cover."""

from itertools import groupby
from typing import Any, NamedTuple
from zoneinfo import available_timezones

from hushbell import Reason, Refused
from hushbell_plugins.inputs.alertmanager.importer.document import Document, Interval, RouteTable
from hushbell_plugins.inputs.alertmanager.importer.draft import Draft

DAY = 1440

_DAYS = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
_WEEK = frozenset(range(7 * DAY))


class Quiet(NamedTuple):
    """The minutes of a week, in a zone, at which a route says nothing."""

    minutes: frozenset[int]
    zone: str
    comment: str


def quiet_times(route: RouteTable, document: Document, place: str, draft: Draft) -> list[Quiet]:
    """What cannot be expressed is left out in the way that tells more, never less."""
    found = []
    for name in route.mute_time_intervals:
        for interval in _named(name, document):
            try:
                found.append(Quiet(_minutes(interval), interval.location, name))
            except Refused as refusal:
                note = Reason(
                    'a part of the mute time "%(name)s" does not apply: %(cause)s', name=name, cause=refusal.reason
                )
                draft.note(place, note)
    if route.active_time_intervals:
        intervals = [each for name in route.active_time_intervals for each in _named(name, document)]
        zones, names = {each.location for each in intervals}, ", ".join(route.active_time_intervals)
        try:
            if len(zones) != 1:
                raise Refused("they need to share one location")
            found.append(Quiet(_WEEK.difference(*map(_minutes, intervals)), zones.pop(), f"outside {names}"))
        except Refused as refusal:
            note = Reason("it is always active, as active_time_intervals do not apply: %(cause)s", cause=refusal.reason)
            draft.note(place, note)
    return found


def shared(first: list[Quiet], *others: list[Quiet]) -> list[Quiet]:
    """When several routes are all quiet, as far as they go by one zone."""
    for other in others:
        pairs = [(a, b) for a in first for b in other if a.zone == b.zone and a.minutes & b.minutes]
        first = [Quiet(a.minutes & b.minutes, a.zone, f"{a.comment}, {b.comment}") for a, b in pairs]
    return first


def daily(times: list[Quiet]) -> list[dict[str, Any]]:
    """The schedules of the silences that cover these times."""
    return [schedule for each in times for schedule in _daily(*each)]


def _named(name: str, document: Document) -> list[Interval]:
    for each in (*document.time_intervals, *document.mute_time_intervals):
        if each.name == name:
            return each.time_intervals
    raise Refused('there is no time interval "%(name)s"', name=name)


def _minutes(interval: Interval) -> frozenset[int]:
    if interval.others:
        raise Refused("a silence cannot repeat by %(keys)s", keys=", ".join(interval.others))
    if interval.location not in ("UTC", "Local") and interval.location not in available_timezones():
        raise Refused("its location is unknown")
    spans = [range(_minute(each.start_time), _minute(each.end_time)) for each in interval.times] or [range(DAY)]
    days = [day for text in interval.weekdays for day in _days(text)] if interval.weekdays else range(7)
    if not all(spans):
        raise Refused("an end_time is not after its start_time")
    return frozenset(day * DAY + minute for day in days for span in spans for minute in span)


def _minute(text: str) -> int:
    hours, minutes = text.split(":")
    return int(hours) * 60 + int(minutes)


def _days(text: str) -> list[int]:
    words = [word.strip().lower() for word in text.split(":")]
    if not set(words) <= set(_DAYS):
        raise Refused('expected weekdays such as "monday:friday"')
    first, last = _DAYS.index(words[0]), _DAYS.index(words[-1])
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]


def _daily(minutes: frozenset[int], zone: str, comment: str) -> list[dict[str, Any]]:
    days_by_span: dict[str, list[str]] = {}
    for day in (1, 2, 3, 4, 5, 6, 0):
        start = 0
        for quiet, run in groupby(day * DAY + minute in minutes for minute in range(DAY)):
            end = start + len(list(run))
            if quiet:
                span = "-".join(f"{edge // 60:02}:{edge % 60:02}" for edge in (start, end))
                days_by_span.setdefault(span, []).append(_DAYS[day][:3])
            start = end
    rest = {"comment": comment[:1000]} if zone == "Local" else {"timezone": zone, "comment": comment[:1000]}
    return [
        {"daily": span, **({"weekdays": days} if len(days) < 7 else {}), **rest} for span, days in days_by_span.items()
    ]
