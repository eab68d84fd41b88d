"""A source's `expect` table, and the calendars."""

from datetime import UTC, datetime, tzinfo
from functools import reduce
from typing import Annotated, Self

from cronsim import CronSim, CronSimError
from pydantic import BeforeValidator, Field, model_validator

from hushbell import Duration, Options, Reason, Settings, Severity, SourceSettings, Zone, format_duration, unknown_name
from hushbell_plugins.health._calendar import BUILT_IN, Calendar, CalendarSettings

KEPT_DAYS = 90
KEPT_FOR = (KEPT_DAYS + 2) * 86400.0
MOST_CRON_LINES = 100

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def _cron(text: str) -> str:
    expression = _NICKNAMES.get(text.strip().lower(), text.strip())
    try:
        next(CronSim(expression, datetime(2000, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration) as error:
        cause = str(error).lower() or Reason("it never comes")
        raise ValueError(
            Reason('%(cause)s in "%(text)s"; expected one such as "30 3 * * *"', cause=cause, text=text[:60])
        ) from None
    return expression


def _cron_lines(value: object) -> tuple[str, ...]:
    """A list of lines, or text with several, as in a crontab: blank ones and comments are passed over."""
    given = value if isinstance(value, list | tuple) else str(value).splitlines()
    lines = [line for each in given if (line := str(each).strip()) and not line.startswith("#")]
    if not 1 <= len(lines) <= MOST_CRON_LINES:
        raise ValueError(Reason('expected 1 to %(most)s lines such as "30 3 * * *"', most=MOST_CRON_LINES))
    return tuple(map(_cron, lines))


class Expect(Options):
    """A source's `expect` table."""

    every: Duration | None = Field(default=None, ge=1, le=366 * 86400)
    cron: Annotated[tuple[str, ...], BeforeValidator(_cron_lines)] | None = None
    per_day: int | None = Field(default=None, ge=1)
    grace: Duration | None = None
    max_runtime: Duration | None = Field(default=None, gt=0)
    calendar: str = "daily"
    timezone: Zone | None = None
    severity: Severity = Severity.WARNING
    as_source: bool = False

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.every, self.cron, self.per_day].count(None) != 2:
            raise ValueError(Reason("give one of every, cron and per_day"))
        return self

    @property
    def leeway(self) -> float:
        """`grace`, or its default for this kind of expectation."""
        if self.grace is not None:
            return self.grace
        return self.every / 10 if self.every else 3600 if self.cron else 0

    def describe(self) -> str:
        if self.per_day:
            period = Reason("%(count)s a day", count=self.per_day)
        elif self.every:
            period = Reason("every %(period)s", period=format_duration(self.every))
        else:
            period = Reason("cron %(lines)s", lines=" + ".join(f'"{line}"' for line in self.cron or ()))
        parts = [
            period,
            Reason("grace %(length)s", length=format_duration(self.leeway)) if self.leeway else "",
            Reason("calendar %(name)s", name=self.calendar) if self.calendar != "daily" else "",
            str(self.timezone or ""),
        ]
        return reduce(lambda first, rest: Reason("%(first)s, %(rest)s", first=first, rest=rest), filter(None, parts))


class ExpectingSource(SourceSettings):
    expect: Expect | None = None


class HealthSettings(Settings):
    calendars: dict[str, CalendarSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _calendars_exist(self) -> Self:
        for name in self.calendars.keys() & BUILT_IN.keys():
            raise ValueError(Reason("calendars.%(name)s: this name is built in; choose another", name=name))
        known = [*BUILT_IN, *self.calendars]
        for source, expect in expectations(self).items():
            if expect.calendar not in known:
                place = f"sources.{source}.expect.calendar"
                raise ValueError(unknown_name(Reason("calendar"), expect.calendar, known, place))
        return self

    def calendar(self, name: str) -> Calendar:
        return BUILT_IN.get(name) or self.calendars[name].calendar


def expectation(config: Settings, source: str) -> Expect | None:
    table = config.sources.get(source)
    return table.expect if isinstance(table, ExpectingSource) else None


def expectations(config: Settings) -> dict[str, Expect]:
    return {source: expect for source in config.sources if (expect := expectation(config, source))}


def zone_of(config: Settings, source: str) -> tzinfo:
    """The one zone in which a source's days are counted, judged and backfilled."""
    expect = expectation(config, source)
    return (expect and expect.timezone) or config.timezone
