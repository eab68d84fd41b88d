"""Making, swapping and ending covers."""

from datetime import datetime
from typing import Any

import msgspec

from hushbell import NEVER, Context, NotFound, Reason, Refused, format_time
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas._handover import hand_over
from hushbell_plugins.people.rotas._notices import channels_of
from hushbell_plugins.people.rotas._records import Absence, Cover
from hushbell_plugins.people.rotas._requests import NewCover, Swap, author, one_of
from hushbell_plugins.people.rotas._settings import rotas_in
from hushbell_plugins.people.rotas._shelf import Shelf, book_of
from hushbell_plugins.people.rotas._timetable import Shift, Timetable
from hushbell_plugins.people.rotas._turns import moment_of

Answer = dict[str, Any]


def make(request: NewCover, ctx: Context[Any]) -> Answer:
    table = _table(request.rota, ctx)
    person = one_of(people_in(ctx.config), request.person or ctx.actor, "person")
    zone = request.timezone or table.turns.zone
    cover = Cover(request.number, table.name, person, *request.times(zone, ctx.now), author(ctx))
    return _add([cover], ctx)[0] | {"timezone": str(zone)}


def swap(request: Swap, ctx: Context[Any]) -> Answer:
    """Give each of two people a cover for the other's shift."""
    table, people = _table(request.rota, ctx), people_in(ctx.config)
    one, other = one_of(people, request.person or ctx.actor, "person"), one_of(people, request.other, "with")
    if one == other:
        raise Refused("a swap needs two people")
    shifts = {other: _shift_of(one, request.shift, table, ctx), one: _shift_of(other, request.other_shift, table, ctx)}
    covers = [
        Cover(0, table.name, person, max(shift.starts_at, ctx.now), shift.ends_at, author(ctx))
        for person, shift in shifts.items()
    ]
    return {"items": [each | {"timezone": table.turns.timezone} for each in _add(covers, ctx)]}


def end(id: str, ctx: Context[Any]) -> Answer:
    """End a cover, and with it any other of the same person that would keep them on call."""
    shelf = Shelf(Cover, ctx)
    if (cover := shelf.live(id)) is None:
        raise NotFound('no present or coming cover "%(id)s"', id=id[:64])
    is_running, ended = _table(cover.rota, ctx).at(ctx.now).cover == id, shelf.end(cover)
    while is_running and (below := shelf.live(_table(cover.rota, ctx).at(ctx.now).cover or "")):
        if below.person != cover.person:
            break
        shelf.end(below)
    reason = Reason("%(person)s no longer covers %(rota)s", person=cover.person, rota=cover.rota)
    ctx.audit("cover_ended", reason, by=author(ctx), id=id)
    ctx.record("end_cover", {"id": id}, until=cover.ends_at)
    _announce("cover_ended", {cover: _on_call_during(cover, ctx)}, ctx)
    return ended.to_json()


def warnings(record: Cover | Absence, ctx: Context[Any]) -> Answer:
    """Return the reasons why the one who stands in may not be rung, as a part of an answer."""
    if (person := record.stand_in) is None:
        return {}
    said: list[str] = []
    if not channels_of([person], ctx):
        said.append(Reason("%(person)s has no channel, and cannot be rung.", person=person))
    for each in Shelf(Absence, ctx).all():
        if each.person == person and each.starts_at < record.ends_at and max(record.starts_at, ctx.now) < each.ends_at:
            said.append(Reason("%(person)s is away in that time, and is not rung while away.", person=person))
            break
    return {"warnings": said} if said else {}


def record_for_replays(action: str, record: Cover | Absence, ctx: Context[Any]) -> Answer:
    """Keep the request that makes this record again, and return its fields."""
    asked = {key: value for key, value in record.to_json().items() if key != "by"}
    ctx.record(action, asked | ({} if record.starts_at > ctx.now else {"starts_at": None}), until=record.ends_at)
    return asked


def _table(rota: str, ctx: Context[Any]) -> Timetable:
    tables = book_of(ctx).under(ctx.config).timetables()
    return tables[one_of(tables, rota, "rota")]


def _shift_of(person: str, wall: datetime | None, table: Timetable, ctx: Context[Any]) -> Shift:
    if wall is None:
        for shift in table.between(max(table.at(ctx.now).ends_at, table.end_of_turn(ctx.now)), NEVER):
            if shift.person == person and not shift.cover:
                return shift
        raise Refused("%(person)s has no coming turn in %(rota)s", person=person, rota=table.name)
    shift = table.at(moment := moment_of(wall, table.turns.zone))
    if shift.ends_at <= ctx.now:
        raise Refused("that shift is over")
    if shift.person != person:
        raise Refused("%(person)s is not on call at %(time)s", person=person, time=format_time(moment))
    return shift


def _add(covers: list[Cover], ctx: Context[Any]) -> list[Answer]:
    answers, news = [], {}
    for wanted in covers:
        relieved = _on_call_during(wanted, ctx)
        cover, is_news = Shelf(Cover, ctx).add(wanted)
        answers.append(cover.to_json() | warnings(cover, ctx))
        if is_news:
            news[cover], asked = relieved, record_for_replays("cover", cover, ctx)
            reason = Reason(
                "%(person)s covers %(rota)s from %(start)s until %(end)s",
                person=cover.person,
                rota=cover.rota,
                start=asked["starts_at"],
                end=asked["ends_at"],
            )
            ctx.audit("cover", reason, by=cover.by, **asked)
    _announce("cover", news, ctx)
    return answers


def _on_call_during(cover: Cover, ctx: Context[Any]) -> set[str]:
    shifts = _table(cover.rota, ctx).between(max(cover.starts_at, ctx.now), cover.ends_at)
    return {shift.person for shift in shifts if shift.person}


def _announce(notice: str, others: dict[Cover, set[str]], ctx: Context[Any]) -> None:
    """Carry out a change of covers. Someone whose shift it starts is told only that."""
    started = hand_over(ctx)
    for cover, people in others.items():
        if rotas_in(ctx.config)[cover.rota].announce:
            starting = {shift.person for shift in started if shift.rota == cover.rota}
            channels = channels_of(sorted({cover.person, *people} - starting), ctx)
            ctx.notify(channels, notice, **msgspec.to_builtins(cover))
