"""The tables `[summaries.NAME]`, and when each is due."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, model_validator

from hushbell import Match, Options, Reason, Settings

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def _time_of_day(value: object) -> time:
    if written := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value).strip()):
        return time(int(written[1]), int(written[2]))
    raise ValueError(Reason('expected a time of day such as "07:00"'))


def _day(value: object) -> str:
    word = str(value).strip().lower()
    if len(word) < 3 or not any(day.startswith(word) for day in _DAYS):
        raise ValueError(Reason('expected a day such as "mon" or "sunday"'))
    return word[:3]


class Summary(Options):
    """One summary: when it goes, to whom, and which alerts it covers."""

    at: Annotated[time, BeforeValidator(_time_of_day)]
    weekdays: tuple[Annotated[str, BeforeValidator(_day)], ...] | None = Field(default=None, min_length=1)
    channels: tuple[str, ...] = Field(default=("default",), min_length=1)
    match: Match = Field(default_factory=Match)
    always: bool = False

    @property
    def weekly(self) -> bool:
        return len(set(self.weekdays or ())) == 1

    def next_after(self, moment: float, zone: ZoneInfo) -> float:
        """A time that daylight saving repeats is its first occurrence. One that it skips comes that much later."""
        today = datetime.fromtimestamp(moment, zone).date()
        days = (today + timedelta(days=count) for count in range(-1, 9))
        wanted = (day for day in days if not self.weekdays or _DAYS[day.weekday()][:3] in self.weekdays)
        return next(due for day in wanted if (due := datetime.combine(day, self.at, zone).timestamp()) > moment)


class SummarySettings(Settings):
    summaries: dict[str, Summary] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _summaries_can_be_sent(self) -> Self:
        for name, summary in self.summaries.items():
            for to in summary.channels:
                if to in self.channels and self.channels[to].paid:
                    raise ValueError(
                        Reason(
                            'summaries.%(name)s.channels: "%(channel)s" is paid, so only an escalation may use it',
                            name=name,
                            channel=to,
                        )
                    )
        return self
