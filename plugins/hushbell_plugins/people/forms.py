"""The Settings page's forms for people and rotas."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, get_args

from pydantic import ValidationError

from hushbell import FormField, Reason, Refused, Role, SettingsForm, Visit, format_time, hookimpl
from hushbell_plugins.people.rotas._reading import stored_book
from hushbell_plugins.people.rotas._settings import Rota
from hushbell_plugins.people.rotas._timetable import Shift
from hushbell_plugins.people.rotas._turns import Turns
from hushbell_plugins.people.rotas.planning import never_on_call, next_shifts, with_people

Table = Mapping[str, Any]

_CAUSES = {
    "starts": Reason("First turn starts: give a date and a time."),
    "shift": Reason("A turn lasts: write a length such as 12h or 7d."),
    "daily": Reason("Hours: write them like 09:00-18:00."),
}


def _person(visit: Visit, present: Table) -> Table:
    channels = visit.fields.getlist("channels")
    return {"channels": channels or None, "role": visit.field("role"), "email": visit.field("email") or None}


def _rota(visit: Visit, present: Table) -> Table:
    """Return a rota's keys. If only its people change, their order goes on from whoever is on call."""
    people = list(filter(None, re.split(r"[\s,，、]+", visit.field("people"))))
    if unknown := [name for name in people if name not in visit.hub.actors]:
        raise Refused("People: add %(name)s as a person first.", name=unknown[0][:64])
    keys = {name: visit.field(name) or None for name in _CAUSES} | {"people": people}
    try:
        new = Rota.model_validate({key: value for key, value in {**present, **keys}.items() if value})
        old = present and Rota.model_validate(present)
    except ValidationError as error:
        raise Refused(_CAUSES.get(str(error.errors()[0]["loc"][0]), Reason("This page cannot change that."))) from None
    if not isinstance(old, Rota) or (old.starts, old.shift) != (new.starts, new.shift):
        return keys
    turns = Turns.of(old, visit.hub.settings.timezone)
    versions = stored_book(visit.hub).versions.get(visit.field("change"))
    first = with_people(turns, people, visit.now, versions[-1] if versions else None).first
    return keys | {"starts": present["starts"] if first == turns.first else first.isoformat().removesuffix(":00")}


def _shifts(visit: Visit, table: Table) -> list[str]:
    """Return a line for each coming shift, and one that names whoever would never get a turn."""
    name = visit.field("change") or visit.field("name")
    turns = Turns.of(Rota.model_validate(table), visit.hub.settings.timezone)
    lines = [_line(each) for each in next_shifts(name, turns, stored_book(visit.hub), visit.now)]
    return [*lines, unfair] if (unfair := never_on_call(name, turns)) else lines


def _line(shift: Shift) -> str:
    person, away = shift.person, shift.instead_of
    return Reason(
        "%(name)s: %(start)s to %(end)s",
        name=Reason("%(person)s for %(away)s", person=person, away=away) if away else person,
        start=format_time(shift.starts_at),
        end=format_time(shift.ends_at),
    )


@hookimpl
def hushbell_forms() -> list[SettingsForm]:
    person = [
        FormField(
            "channels", Reason("Channels"), "several", required=False, choices=lambda v: [*v.hub.settings.channels]
        ),
        FormField("role", Reason("Role"), "one", default=lambda: "responder", choices=lambda visit: get_args(Role)),
        FormField("email", Reason("Mail address, for single sign-on"), required=False),
    ]
    rota = [
        FormField("people", Reason("People, in their order"), example="ana, bo"),
        FormField(
            "starts", Reason("First turn starts"), "time", default=lambda: f"{datetime.now().astimezone():%F}T09:00"
        ),
        FormField("shift", Reason("A turn lasts"), example="7d", required=False),
        FormField("daily", Reason("Hours"), example="00:00-24:00", required=False),
    ]
    return [
        SettingsForm("person", "people", Reason("People"), Reason("People"), person, _person),
        SettingsForm("rota", "rotas", Reason("Rotas"), Reason("Rotas"), rota, _rota, preview=_shifts),
    ]
