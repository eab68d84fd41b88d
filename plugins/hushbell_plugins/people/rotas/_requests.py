"""The bodies of the rotas' actions, and the checks of their names and times."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from zoneinfo import ZoneInfo

from pydantic import Field

from hushbell import Context, Duration, Options, Refused, Zone
from hushbell_plugins.people.rotas._settings import LocalTime
from hushbell_plugins.people.rotas._turns import moment_of

_FURTHEST = 2 * 366 * 86400


class Period(Options):
    """Without a `person`, it is about whoever asks. Without `starts_at`, it starts now.

    With an `id` it has that id, in the place of any that had it.
    """

    id: str | None = None
    person: str | None = None
    starts_at: LocalTime | None = None
    ends_at: LocalTime | None = None
    length: Duration | None = Field(default=None, alias="for", gt=0)
    timezone: Zone | None = None

    @property
    def number(self) -> int:
        return int(self.id[1:]) if self.id else 0

    def times(self, zone: ZoneInfo, now: float) -> tuple[float, float]:
        """Return the start and the end. An end before the start on one date means the next day."""
        first, last = self.starts_at, self.ends_at
        if (self.length is None) == (last is None):
            raise Refused('for: give either "for" or ends_at')
        start = moment_of(first, zone) if first else now
        if (
            first
            and last
            and last.date() == first.date()
            and last.time() < first.time()
            and last.tzinfo == first.tzinfo
        ):
            last += timedelta(days=1)
        end = moment_of(last, zone) if last else start + (self.length or 0)
        if end <= now:
            raise Refused("the end is in the past")
        if end <= start:
            raise Refused("the end must be later than the start")
        if end > now + _FURTHEST:
            raise Refused("the end must be within two years")
        return max(start, now), end


class NewCover(Period):
    id: str | None = Field(default=None, pattern=r"^c[1-9][0-9]{0,11}$")
    rota: str


class NewAbsence(Period):
    id: str | None = Field(default=None, pattern=r"^w[1-9][0-9]{0,11}$")
    cover: str | None = None


class Swap(Options):
    """Two people's shifts, each named by a time in it. Without a time, it is that person's next turn."""

    rota: str
    person: str | None = None
    other: str = Field(alias="with")
    shift: LocalTime | None = None
    other_shift: LocalTime | None = Field(default=None, alias="with_shift")


class Id(Options):
    id: str


class CalendarAddress(Options):
    """`digest` is the SHA-256 of the address's secret."""

    person: str
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")


def one_of(names: Collection[str], name: str | None, field: str) -> str:
    if name is None or name not in names:
        raise Refused("%(field)s: expected one of %(names)s", field=field, names=", ".join(names) or "-")
    return name


def author(ctx: Context[Any]) -> str:
    return ctx.actor or "operator"
