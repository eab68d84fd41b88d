"""Times are Unix seconds and durations are seconds, both as floats. `NEVER` is infinity."""

import math
import re
import time
from datetime import UTC, date, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo, available_timezones

from hushbell._spec.reason import Refused

NEVER = math.inf

_UNITS = {"w": 604800.0, "d": 86400.0, "h": 3600.0, "m": 60.0, "s": 1.0, "ms": 0.001}
_NUMBER = r"\d{1,12}(?:\.\d{1,9})?"
_PART = re.compile(rf"({_NUMBER}) ?(ms|[wdhms]) ?")
_UNIX_TIME = re.compile(r"\d+(\.\d*)?")
_LONGEST = 100 * 365 * 86400.0
_LAST_TIME = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


def parse_duration(value: object) -> float:
    """Read `90s`, `1h30m`, `14d` or a bare number of seconds."""
    text = str(value).strip().lower()
    if re.fullmatch(_NUMBER, text):
        seconds = float(text)
    elif text and not _PART.sub("", text):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in _PART.findall(text))
    else:
        raise Refused('expected a duration such as "90s", "1h30m" or "14d"')
    if seconds > _LONGEST:
        raise Refused("a duration can be at most 100 years")
    return seconds


def parse_wait(value: object) -> float:
    return NEVER if str(value).strip().lower() in ("never", "inf") else parse_duration(value)


@lru_cache(maxsize=256)
def format_duration(seconds: float) -> str:
    """Write a duration as the settings do."""
    if seconds == NEVER:
        return "never"
    if seconds < 60:
        return f"{round(seconds, 3):g}s"
    rest, parts = round(seconds), []
    for unit in "dhms":
        count, rest = divmod(rest, int(_UNITS[unit]))
        if count:
            parts.append(f"{count}{unit}")
    return "".join(parts)


def parse_time(value: object) -> float:
    """Read RFC 3339 or Unix time. A time without an offset is UTC."""
    text = value.isoformat() if isinstance(value, date) else str(value).strip().upper()
    return _parse_time(text) if len(text) < 100 else _parse_time.__wrapped__(text)


@lru_cache(maxsize=64)
def _parse_time(text: str) -> float:
    try:
        if _UNIX_TIME.fullmatch(text):
            seconds = float(text)
        else:
            moment = datetime.fromisoformat(text)
            seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        raise Refused('expected a time such as "2026-01-05T12:00:00Z", or Unix seconds') from None
    if not 0 <= seconds < _LAST_TIME:
        raise Refused("expected a time between the years 1970 and 9000; Unix time is in seconds")
    return seconds


def format_time(seconds: float) -> str:
    """Write RFC 3339 in UTC, with milliseconds only if there are some."""
    if 0 <= seconds < _LAST_TIME and seconds % 1 == 0:
        return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
    text = datetime.fromtimestamp(round(seconds, 3), UTC).isoformat(timespec="milliseconds")
    return text[:-6].removesuffix(".000") + "Z"


def parse_zone(value: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(value))
    except (KeyError, ValueError, OSError):
        for name in available_timezones():
            if name.lower() == str(value).strip().lower():
                return ZoneInfo(name)
    raise Refused('expected a time zone such as "Asia/Shanghai" or "UTC"')
