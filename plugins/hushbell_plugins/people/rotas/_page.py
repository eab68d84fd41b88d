"""The On call page."""

from datetime import datetime
from itertools import islice
from typing import Any

from starlette.responses import Response

from hushbell import Reason, Refused, Visit, WebPage, format_time
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas import _calendar
from hushbell_plugins.people.rotas._reading import WEEK, own_alerts, stored_timetables
from hushbell_plugins.people.rotas._settings import rotas_in
from hushbell_plugins.people.rotas._timetable import Cover, Shift, Timetable, moment_of
from hushbell_plugins.people.rotas._weeks import weeks

_WEEKS, _SHIFTS, _ALERTS_LISTED = 5, 5, 10


def _rota(table: Timetable, visit: Visit) -> dict[str, Any]:
    present = table.at(visit.now)
    later = (each for each in table.between(present.ends_at, present.ends_at + 52 * WEEK) if each.person)
    coming = list(islice(later, _SHIFTS))
    listed: list[Cover | Shift] = [each for each in table.covers if each.ends_at > visit.now]
    listed += [each for each in coming if not each.cover]
    return {
        "name": table.name,
        "now": present,
        "next": coming[0] if coming else None,
        "listed": sorted(listed, key=lambda each: each.starts_at),
        "weeks": weeks(table, visit.now, visit.hub.settings.timezone, _WEEKS),
    }


def _values(visit: Visit) -> dict[str, Any]:
    people = people_in(visit.hub.settings)
    me = visit.actor.name if visit.actor.name in people else None
    alerts, complete = own_alerts(visit.hub, me) if me else ([], True)
    return {
        "me": me,
        "colours": {name: number % 8 for number, name in enumerate(people)},
        "responders": [name for name, person in people.items() if person.role != "viewer"],
        "rotas": [_rota(table, visit) for table in stored_timetables(visit.hub).values()],
        "today": datetime.fromtimestamp(visit.now, visit.hub.settings.timezone).date(),
        "alerts": [alert.in_language(visit.language) for alert in alerts[:_ALERTS_LISTED]],
        "more_alerts": len(alerts) > _ALERTS_LISTED or not complete,
    }


async def show(visit: Visit) -> Response:
    return await visit.render("oncall", **await visit.read(_values, visit))


def _moment(visit: Visit, name: str) -> str:
    """A typed time is in the pages' zone, which need not be the rota's."""
    try:
        return format_time(moment_of(datetime.fromisoformat(visit.field(name)), visit.hub.settings.timezone))
    except (ValueError, OverflowError):
        raise Refused(Reason("%(field)s: expected a date and a time", field=name)) from None


async def cover(visit: Visit) -> Response:
    body = {name: visit.field(name) for name in ("rota", "person", "for") if visit.field(name)}
    times = {name: _moment(visit, name) for name in ("starts_at", "ends_at") if visit.field(name)}
    made = await visit.act("cover", body | times)
    return visit.redirect("oncall", done=Reason("%(person)s covers %(rota)s", person=made["person"], rota=made["rota"]))


async def end_cover(visit: Visit) -> Response:
    ended = await visit.act("end_cover", {"id": visit.field("cover")})
    done = Reason("%(person)s no longer covers %(rota)s", person=ended["person"], rota=ended["rota"])
    return visit.redirect("oncall", done=done)


async def calendar(visit: Visit) -> Response:
    """The address is in the answer itself, so that it reaches no log and no browser's history."""
    actor = visit.actor
    person = (actor.may("admin") and visit.field("person")) or actor.name
    address = await _calendar.new_address(visit.hub, person, str(visit.request.base_url), actor.name)
    return await visit.render("calendar_address", person=person, address=address)


PAGES = [
    WebPage(
        "/oncall",
        show,
        title=Reason("On call"),
        icon="people",
        position=15,
        shown=lambda hub: bool(rotas_in(hub.settings)),
    ),
    WebPage("/oncall/cover", cover, "POST", role="responder"),
    WebPage("/oncall/end-cover", end_cover, "POST", role="responder"),
    WebPage("/oncall/calendar", calendar, "POST", role="viewer"),
]
