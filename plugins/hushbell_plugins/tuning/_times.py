"""What counts as night, and how periods and lengths of time are read and worded."""

import time
from datetime import datetime

from hushbell import Reason, Refused, Settings, parse_duration, parse_time

NIGHT_BEGINS, NIGHT_ENDS = 22, 7


def at_night(at: float, channel: str, settings: Settings) -> bool:
    """By the channel's own zone, if it has one."""
    table = settings.channels.get(channel)
    hour = datetime.fromtimestamp(at, (table and table.timezone) or settings.timezone).hour
    return not NIGHT_ENDS <= hour < NIGHT_BEGINS


def moment(name: str, text: str) -> float:
    """A time, or with a unit as in `7d`, that long ago."""
    try:
        if text.strip()[-1:].lower() in tuple("wdhms"):
            return max(0, time.time() - parse_duration(text))
        return parse_time(text)
    except Refused:
        raise Refused(
            '%(name)s: expected how long ago, such as "7d", or a time such as "2026-01-05T12:00:00Z"', name=name
        ) from None


def length(seconds: float) -> str:
    """In at most two units, for a sentence or a table."""
    minutes, s = divmod(round(seconds), 60)
    hours, m = divmod(minutes, 60)
    d, h = divmod(hours, 24)
    if d:
        return Reason("%(d)s d %(h)s h", d=d, h=h)
    if h:
        return Reason("%(h)s h %(m)s min", h=h, m=m) if m else Reason("%(h)s h", h=h)
    if m:
        return Reason("%(m)s min %(s)s s", m=m, s=s) if s else Reason("%(m)s min", m=m)
    return Reason("%(s)s s", s=s)
