"""One silence: what it matches, and when."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, ModelWrapValidatorHandler, model_validator

from hushbell import NEVER, Match, Options, Reason, Time, Zone

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAILY = re.compile(r"\s*(\d{1,2}):([0-5]\d)\s*[-–]\s*(\d{1,2}):([0-5]\d)\s*")
_LOCAL = re.compile(r"\s*\d{4}-\d\d-\d\d([Tt ][\d:.]+)?\s*")


def _minutes(text: str) -> tuple[int, int]:
    parts = _DAILY.fullmatch(text)
    start, end = (int(parts[1]) * 60 + int(parts[2]), int(parts[3]) * 60 + int(parts[4])) if parts else (0, 0)
    if start >= 1440 or end > 1440 or start == end:
        raise ValueError(Reason('expected two different times of day, such as "23:00-06:00" or "00:00-24:00"'))
    return start, end if end > start else end + 1440


def _daily(text: str) -> str:
    _minutes(text)
    return text


def _weekday(word: str) -> str:
    for day in _DAYS:
        if len(word) >= 3 and day.startswith(word.lower()):
            return day[:3]
    raise ValueError(Reason('expected a day such as "mon" or "sunday"'))


class Schedule(Options):
    """`weekdays` are the days on which a daily silence starts; alone, they mean those whole days."""

    match: Match = Field(default_factory=Match)
    starts_at: Time | None = None
    ends_at: Time | None = None
    daily: Annotated[str, AfterValidator(_daily)] | None = None
    weekdays: list[Annotated[str, AfterValidator(_weekday)]] | None = Field(default=None, min_length=1)
    timezone: Zone | None = None
    channels: list[str] | None = Field(default=None, min_length=1)
    discard: bool = False
    comment: str = Field(default="", max_length=1000)

    _local: tuple[str, ...] = ()

    @model_validator(mode="wrap")
    @classmethod
    def _note_local_times(cls, data: Any, handler: ModelWrapValidatorHandler[Self]) -> Self:
        schedule = handler(data)
        if isinstance(data, dict):
            schedule._local = tuple(key for key in ("starts_at", "ends_at") if _LOCAL.fullmatch(str(data.get(key))))
        return schedule

    def in_zone(self, zone: ZoneInfo) -> Self:
        """With the times that were written without an offset read in its own zone, or else in this one."""
        walls = {key: datetime.fromtimestamp(getattr(self, key), UTC) for key in self._local}
        return self.model_copy(
            update={k: wall.replace(tzinfo=self.timezone or zone).timestamp() for k, wall in walls.items()}
        )

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.starts_at is not None and self.ends_at is not None and self.starts_at >= self.ends_at:
            raise ValueError(Reason("ends_at must be later than starts_at"))
        return self

    @property
    def repeats(self) -> bool:
        return bool(self.daily or self.weekdays)

    @cached_property
    def _span(self) -> tuple[int, int]:
        return _minutes(self.daily or "00:00-24:00")

    def covers_until(self, now: float, zone: ZoneInfo) -> float | None:
        """The end of the stretch that covers this moment, if one does."""
        last = NEVER if self.ends_at is None else self.ends_at
        if not (self.starts_at or 0) <= now < last:
            return None
        if not self.repeats:
            return last
        return next((min(end, last) for start, end in self._stretches(now, zone, (0, -1)) if start <= now < end), None)

    def next_end(self, now: float, zone: ZoneInfo) -> float:
        """When a repeating silence's present stretch ends, or else its next one."""
        moment = max(now, self.starts_at or 0)
        return next(end for _, end in self._stretches(moment, zone, range(-1, 9)) if end > moment)

    def _stretches(self, now: float, zone: ZoneInfo, offsets: Iterable[int]) -> Iterator[tuple[float, float]]:
        """The start and the end of each that starts so many days from today."""
        zone = self.timezone or zone
        today = datetime.fromtimestamp(now, zone).date()
        for day in (today + timedelta(days=offset) for offset in offsets):
            if not self.weekdays or _DAYS[day.weekday()][:3] in self.weekdays:
                yield _moment(day, self._span[0], zone), _moment(day, self._span[1], zone)

    def next_start(self, now: float, zone: ZoneInfo) -> float | None:
        """The next moment at which a stretch may begin, if there is one."""
        start = self.starts_at or 0
        if start <= now and self.repeats:
            zone = self.timezone or zone
            today = datetime.fromtimestamp(now, zone).date()
            start = next(at for n in range(3) if (at := _moment(today + timedelta(n), self._span[0], zone)) > now)
        return start if now < start < (self.ends_at or NEVER) else None


def _moment(day: date, minute: int, zone: ZoneInfo) -> float:
    """When the wall clock first shows this minute of the day, or jumps past it."""
    wall = datetime.combine(day, time(), zone) + timedelta(minutes=minute)
    while datetime.fromtimestamp(wall.timestamp(), zone).time() != wall.time():
        wall += timedelta(minutes=1)
    return wall.timestamp()
