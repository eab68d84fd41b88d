"""The keys that collection and health add to the settings."""

from datetime import UTC, datetime, tzinfo
from typing import Annotated, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, model_validator

from hushbell import Duration, Options, Settings, SourceSettings, Wait, Zone, format_duration
from hushbell_plugins.collectors._calendar import BUILT_IN, Calendar, CalendarSettings

KEPT_DAYS = 90
KEPT_FOR = (KEPT_DAYS + 2) * 86400.0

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
        raise ValueError(f'{str(error).lower() or "it never comes"}; expected one such as "30 3 * * *"') from None
    return expression


class Expect(Options):
    """A source's `expect` table."""

    every: Duration | None = Field(default=None, ge=1, le=366 * 86400)
    cron: Annotated[str, AfterValidator(_cron)] | None = None
    per_day: int | None = Field(default=None, ge=1)
    grace: Duration | None = None
    calendar: str = "daily"
    timezone: Zone | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.every, self.cron, self.per_day].count(None) != 2:
            raise ValueError("give one of every, cron and per_day")
        return self

    @property
    def leeway(self) -> float:
        """`grace`, or its default for this kind of expectation."""
        if self.grace is not None:
            return self.grace
        return self.every / 10 if self.every else 3600 if self.cron else 0

    def describe(self) -> str:
        period = f"every {format_duration(self.every)}" if self.every else f'cron "{self.cron}"'
        parts = [
            f"{self.per_day} a day" if self.per_day else period,
            f"grace {format_duration(self.leeway)}" if self.leeway else "",
            f"calendar {self.calendar}" if self.calendar != "daily" else "",
            str(self.timezone or ""),
        ]
        return ", ".join(filter(None, parts))


class ExpectingSource(SourceSettings):
    expect: Expect | None = None


class Collection(Options):
    """The table `[collection]`."""

    round_limit: int = Field(default=50, ge=1, le=5000)
    seen_for: Wait = Field(default=KEPT_FOR, gt=0)
    max_waiting: int = Field(default=10_000, ge=1)
    alert_after: int = Field(default=1, ge=1)


class SourcesSettings(Settings):
    collection: Collection = Field(default_factory=Collection)
    calendars: dict[str, CalendarSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _calendars_exist(self) -> Self:
        for name in self.calendars.keys() & BUILT_IN.keys():
            raise ValueError(f"calendars.{name}: this name is built in; choose another")
        known = [*BUILT_IN, *self.calendars]
        for source, expect in expectations(self).items():
            if expect.calendar not in known:
                place = f"sources.{source}.expect.calendar"
                raise ValueError(f'{place}: unknown calendar "{expect.calendar:.64}"; known: {", ".join(known)}')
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
