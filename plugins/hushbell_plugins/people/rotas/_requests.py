"""The bodies of the rotas' actions, and how a request becomes a cover."""

from typing import Any

from pydantic import Field

from hushbell import Context, Duration, Options, Reason, Refused
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas._settings import LocalTime, rotas_in
from hushbell_plugins.people.rotas._timetable import Cover, moment_of

_FURTHEST = 2 * 366 * 86400


class NewCover(Options):
    """Without a `person`, whoever asks covers. Without `starts_at`, it starts now.

    With an `id` it has that id, in the place of any cover that had it.
    """

    id: str | None = Field(default=None, pattern=r"^c[1-9][0-9]{0,11}$")
    rota: str
    person: str | None = None
    starts_at: LocalTime | None = None
    ends_at: LocalTime | None = None
    length: Duration | None = Field(default=None, alias="for", gt=0)


class CoverId(Options):
    id: str


class CalendarAddress(Options):
    """`digest` is the SHA-256 of the address's secret."""

    person: str
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")


def known_person(name: str | None, ctx: Context[Any]) -> str:
    people = people_in(ctx.config)
    if name is None or name not in people:
        raise Refused(Reason("%(field)s: expected one of %(names)s", field="person", names=", ".join(people) or "-"))
    return name


def completed(request: NewCover, last: int, ctx: Context[Any]) -> Cover:
    rotas = rotas_in(ctx.config)
    if request.rota not in rotas:
        raise Refused(Reason("%(field)s: expected one of %(names)s", field="rota", names=", ".join(rotas) or "-"))
    person, zone = known_person(request.person or ctx.actor, ctx), rotas[request.rota].timezone or ctx.config.timezone
    if (request.length is None) == (request.ends_at is None):
        raise Refused(Reason('for: give either "for" or ends_at'))
    start = moment_of(request.starts_at, zone) if request.starts_at else ctx.now
    end = moment_of(request.ends_at, zone) if request.ends_at else start + (request.length or 0)
    if end <= ctx.now:
        raise Refused(Reason("ends_at: it is in the past"))
    if end <= start:
        raise Refused(Reason("ends_at must be later than starts_at"))
    if end > ctx.now + _FURTHEST:
        raise Refused(Reason("a cover must end within two years"))
    number = int(request.id[1:]) if request.id else last + 1
    return Cover(number, request.rota, person, max(start, ctx.now), end, ctx.actor or "operator")
