"""Beginning and ending absences."""

from typing import Any

from hushbell import Context, NotFound, Reason, Refused, format_time
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas._covers import Answer, record_for_replays, warnings
from hushbell_plugins.people.rotas._handover import hand_over
from hushbell_plugins.people.rotas._notices import tell_changes
from hushbell_plugins.people.rotas._records import Absence
from hushbell_plugins.people.rotas._requests import NewAbsence, author, one_of
from hushbell_plugins.people.rotas._settings import rotas_in
from hushbell_plugins.people.rotas._shelf import Shelf, book_of
from hushbell_plugins.people.rotas._timetable import Book


def make(request: NewAbsence, ctx: Context[Any]) -> Answer:
    people, zone, before = people_in(ctx.config), request.timezone or ctx.config.timezone, book_of(ctx)
    person = one_of(people, request.person or ctx.actor, "person")
    stand_in = None if request.cover is None else one_of(people, request.cover, "cover")
    if stand_in == person:
        raise Refused("%(person)s cannot both be away and stand in", person=person)
    wanted = Absence(request.number, person, stand_in, *request.times(zone, ctx.now), author(ctx))
    absence, is_news = Shelf(Absence, ctx).add(wanted)
    if is_news:
        asked = record_for_replays("away", absence, ctx)
        reason = Reason(
            "%(person)s is away from %(start)s until %(end)s",
            person=person,
            start=asked["starts_at"],
            end=asked["ends_at"],
        )
        ctx.audit("away", reason, by=absence.by, **asked)
        _carry_out(before, ctx)
    said = [*warnings(absence, ctx).get("warnings", ()), *_gaps(absence, ctx)]
    return absence.to_json() | {"timezone": str(zone)} | ({"warnings": said} if said else {})


def end(id: str, ctx: Context[Any]) -> Answer:
    """End an absence. If it is running, so do the person's others that are."""
    shelf, before = Shelf(Absence, ctx), book_of(ctx)
    if (absence := shelf.live(id)) is None:
        raise NotFound('no present or coming absence "%(id)s"', id=id[:64])
    ended = shelf.end(absence)
    for other in shelf.all() if absence.starts_at <= ctx.now else ():
        if other.person == absence.person and other.starts_at <= ctx.now < other.ends_at:
            shelf.end(other)
    ctx.audit("away_ended", Reason("the absence of %(person)s has ended", person=ended.person), by=author(ctx), id=id)
    ctx.record("end_away", {"id": id}, until=absence.ends_at)
    _carry_out(before, ctx)
    return ended.to_json()


def _carry_out(before: Book, ctx: Context[Any]) -> None:
    announced = [name for name, rota in rotas_in(ctx.config).items() if rota.announce]
    tell_changes(before, book_of(ctx), announced, ctx, but=hand_over(ctx))


def _gaps(absence: Absence, ctx: Context[Any]) -> list[str]:
    """Name the rotas in which everybody is away at some time of an absence."""
    said: list[str] = []
    for name, table in book_of(ctx).timetables().items():
        shifts = table.between(max(absence.starts_at, ctx.now), absence.ends_at)
        if gap := next((each for each in shifts if each.instead_of and not each.person), None):
            said.append(Reason("Nobody is left for %(rota)s at %(time)s.", rota=name, time=format_time(gap.starts_at)))
    return said
