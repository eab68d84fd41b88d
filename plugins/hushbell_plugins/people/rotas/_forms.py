"""What the forms of the On call page do."""

from datetime import datetime
from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from hushbell import Reason, Refused, Visit, WebPage
from hushbell_plugins.people.rotas import _calendar


def _period(visit: Visit, *names: str) -> dict[str, str]:
    """Return the fields that are filled in. A typed time is in the pages' zone, which need not be the rota's."""
    for name, label in (("starts_at", Reason("Start")), ("ends_at", Reason("End"))):
        try:
            datetime.fromisoformat(visit.field(name) or "2000-01-01")
        except ValueError:
            raise Refused("%(field)s: expected a date and a time", field=label) from None
    filled = {name: visit.field(name) for name in (*names, "starts_at", "ends_at", "for") if visit.field(name)}
    return filled | {"timezone": str(visit.hub.settings.timezone)}


def _confirm(visit: Visit, *made: dict[str, Any]) -> Response:
    """Say what was made, with its times, their zone and any warning."""
    said: list[str] = []
    for each in made:
        figures = {"person": each["person"], "start": each["starts_at"], "end": each["ends_at"]}
        figures["zone"] = str(visit.hub.settings.timezone)
        if "rota" in each:
            figures["rota"] = each["rota"]
            said.append(Reason("%(person)s covers %(rota)s from %(start)s until %(end)s (%(zone)s).", **figures))
        else:
            said.append(Reason("%(person)s is away from %(start)s until %(end)s (%(zone)s).", **figures))
        said += each.get("warnings", ())
    return visit.redirect("oncall", done=" ".join(visit.hub.word(each, visit.language) for each in said))


async def cover(visit: Visit) -> Response:
    return _confirm(visit, await visit.act("cover", _period(visit, "rota", "person")))


async def away(visit: Visit) -> Response:
    return _confirm(visit, await visit.act("away", _period(visit, "person", "cover")))


async def swap(visit: Visit) -> Response:
    """Swap two shifts. The field `with` has the other's person and start."""
    other, _, start = visit.field("with").partition(" ")
    body = {name: visit.field(name) for name in ("rota", "person", "shift")} | {"with": other, "with_shift": start}
    return _confirm(visit, *(await visit.act("swap", body))["items"])


async def end_cover(visit: Visit) -> Response:
    ended = await visit.act("end_cover", {"id": visit.field("cover")})
    done = Reason("%(person)s no longer covers %(rota)s", person=ended["person"], rota=ended["rota"])
    return visit.redirect("oncall", done=done)


async def end_away(visit: Visit) -> Response:
    ended = await visit.act("end_away", {"id": visit.field("absence")})
    return visit.redirect("oncall", done=Reason("The absence of %(person)s has ended.", person=ended["person"]))


async def calendar(visit: Visit) -> Response:
    """Show a new address in the answer itself, so that it reaches no log and no browser's history."""
    actor = visit.actor
    person = (actor.may("admin") and visit.field("person")) or actor.name
    address = await _calendar.new_address(
        visit.hub, person, str(visit.request.base_url), actor.name, visit.new_secret()
    )
    if person == actor.name and visit.language != _calendar.language_of(visit.hub, person):
        address += "?" + urlencode({"language": visit.language})
    return await visit.render("calendar_address", person=person, address=address)


FORMS = [
    WebPage("/oncall/cover", cover, "POST", role="responder"),
    WebPage("/oncall/end-cover", end_cover, "POST", role="responder"),
    WebPage("/oncall/swap", swap, "POST", role="responder"),
    WebPage("/oncall/away", away, "POST", role="responder"),
    WebPage("/oncall/end-away", end_away, "POST", role="responder"),
    WebPage("/oncall/calendar", calendar, "POST", role="viewer"),
]
