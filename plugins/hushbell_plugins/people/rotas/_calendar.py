"""A person's shifts as iCalendar, at a secret address. Only the secret's hash is stored."""

import hashlib
import secrets
from datetime import UTC, datetime, timedelta

from hushbell import Hub, Reason
from hushbell_plugins.people.persons import people_in
from hushbell_plugins.people.rotas._reading import WEEK, stored_timetables

_WEEKS_BACK, _WEEKS_AHEAD = 4, 26


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


async def new_address(hub: Hub, person: str, base: str, by: str) -> str:
    """It replaces the person's earlier one. `base` serves where there is no `server.public_url`."""
    secret = secrets.token_urlsafe(24)
    await hub.act("calendar_address", {"person": person, "digest": _digest(secret)}, by=by)
    return f"{hub.settings.server.public_url or base.rstrip('/')}/calendar/{secret}.ics"


def owner(hub: Hub, secret: str) -> str | None:
    digests, wanted = hub.history.state("rotas", "calendars"), _digest(secret)
    return next((name for name in people_in(hub.settings) if digests.get(name) == wanted), None)


def shifts_of(hub: Hub, person: str, now: float) -> bytes:
    import icalendar  # here, so that no other command waits for it

    def worded(text: str) -> str:
        return str(hub.word(text, hub.settings.language))

    calendar = icalendar.Calendar()
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//Hushbell//On call//EN")
    for name in ("name", "x-wr-calname"):
        calendar.add(name, worded(Reason("On call: %(name)s", name=person)))
    calendar.add("refresh-interval", timedelta(hours=1), parameters={"VALUE": "DURATION"})
    for table in stored_timetables(hub).values():
        past, coming = table.between(now - _WEEKS_BACK * WEEK, now), table.between(now, now + _WEEKS_AHEAD * WEEK)
        for shift in dict.fromkeys(each for each in (*past, *coming) if each.person == person):
            event = icalendar.Event()
            event.add("uid", f"{shift.rota}-{person}-{round(shift.starts_at * 1000)}@hushbell")
            event.add("summary", worded(Reason("On call: %(name)s", name=shift.rota)))
            event.add("transp", "TRANSPARENT")
            for name, moment in (("dtstamp", now), ("dtstart", shift.starts_at), ("dtend", shift.ends_at)):
                event.add(name, datetime.fromtimestamp(moment, UTC))
            calendar.add_component(event)
    written: bytes = calendar.to_ical()
    return written
