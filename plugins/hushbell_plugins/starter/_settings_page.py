"""The Settings page: what there is, renaming and removing it, and when to ring."""

import re
import socket
from ipaddress import ip_address
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from hushbell import Hub, Reason, Refused, Visit, WebPage, format_duration, parse_duration
from hushbell_plugins.starter import _changes
from hushbell_plugins.starter._forms import forms_of
from hushbell_plugins.starter._saving import Restarting, form_target, save, undo_of

if TYPE_CHECKING:
    from starlette.responses import Response

DEADLINES = ("2m", "5m", "10m", "30m", "1h")
MAIL_PORT = 2525
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d"


def is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def browsers_address(visit: Visit) -> str:
    headers = visit.request.headers
    return f"{headers.get('x-forwarded-proto') or visit.request.url.scheme}://{visit.request.url.netloc}"


def address_state(visit: Visit) -> dict[str, Any]:
    """Return what is wrong with the server's address, if anything, and an address to propose."""
    public, (host, port) = visit.hub.settings.server.public_url, visit.hub.listening[""]
    shown = public or browsers_address(visit)
    local = is_local(urlsplit(shown).hostname or "")
    trouble = "loopback" if local and is_local(host) else "unnamed" if local or not public else ""
    return {"trouble": trouble, "proposal": f"http://{socket.gethostname()}:{port}" if local else shown}


def _timing(tables: Any) -> dict[str, str]:
    within = tables.get("processors", {}).get("pace", {}).get("within")
    start, _, end = str((_changes.night_of(tables) or {}).get("daily", "")).partition("-")
    return {
        "within": within if isinstance(within, str) else "",
        "night_from": start.strip(),
        "night_to": end.strip(),
        "summary": str(tables.get("summaries", {}).get("daily", {}).get("at", ""))[:5],
        "timezone": str(tables.get("timezone", "")),
    }


async def page(visit: Visit, trouble: str = "") -> "Response":
    hub, file = visit.hub, visit.hub.settings_file
    sections = {form.section: form.heading for form in forms_of(hub)}
    return await visit.render(
        "settings",
        422 if trouble else 200,
        trouble=trouble,
        sections=[(name, heading, file.tables.get(name, {})) for name, heading in sections.items()],
        sources=file.tables.get("sources", {}),
        timing=_timing(file.tables),
        deadlines=DEADLINES,
        address=address_state(visit),
        last=await visit.read(lambda: file.last),
    )


def _done(visit: Visit, text: str, page: str = "settings") -> "Response":
    return visit.redirect(page, done=text, undo=undo_of(visit))


async def _entry(visit: Visit) -> "Response":
    section, name, to = visit.field("section"), visit.field("name"), visit.field("to")
    if section not in ("sources", *(form.section for form in forms_of(visit.hub))):
        raise Refused("This page cannot change that.")
    place = f"{section}.{name}"
    if visit.field("do") == "remove":
        await save(visit, Reason("removed %(place)s", place=place), _changes.removing(section, name))
        return _done(visit, Reason("Removed %(name)s.", name=name))
    if to != name:
        await save(
            visit, Reason("renamed %(place)s to %(to)s", place=place, to=to), _changes.renaming(section, name, to)
        )
    return _done(visit, Reason("Saved."))


async def _monitor(visit: Visit) -> "Response":
    name, on = visit.field("name"), bool(visit.field("on"))
    what = Reason("set %(key)s to %(value)s", key=f"sources.{name}.monitor", value=str(on).lower())
    listed = name in visit.hub.settings_file.tables.get("sources", {})
    await save(
        visit, what, (_changes.changing if listed else _changes.adding)("sources", name, {"monitor": on or None})
    )
    return _done(visit, Reason("Saved."))


def _clock(visit: Visit, name: str) -> str:
    if visit.field(name) and not re.fullmatch(_CLOCK, visit.field(name)):
        raise Refused("Write each time of day like 23:00.")
    return visit.field(name)


async def _save_timing(visit: Visit) -> "Response":
    """Write only what the visitor has changed, so that another admin's change meanwhile stays."""
    changed = {name for name in _timing({}) if visit.field(name) != visit.field(f"was_{name}")}
    start, end, summary = (_clock(visit, name) for name in ("night_from", "night_to", "summary"))
    edits: dict[str, _changes.Edit] = {}
    if "within" in changed and visit.field("within"):
        within = format_duration(parse_duration(visit.field("within")))
        edits[f"within = {within}"] = _changes.setting("processors", "pace", within=within)
    if changed & {"night_from", "night_to"}:
        if bool(start) != bool(end) or (start and start == end):
            raise Refused("Quiet nights: give two different times, or leave both empty.")
        night, comment = start and f"{start}-{end}", str(visit.hub.word(Reason("Quiet nights"), visit.language))
        edits[f"silences = {night or '-'}"] = _changes.quiet_nights(night, comment)
    if "summary" in changed:
        daily = (
            _changes.setting("summaries", "daily", at=summary) if summary else _changes.setting("summaries", daily=None)
        )
        edits[f"summaries.daily = {summary or '-'}"] = daily
    if "timezone" in changed:
        zone = visit.field("timezone").strip()
        if zone and zone not in await visit.read(available_timezones):
            raise Refused("Time zone: write one such as Europe/Berlin or Asia/Shanghai.")
        edits[f"timezone = {zone or '-'}"] = _changes.setting(timezone=zone or None)
    if edits:
        await save(visit, Reason("changed %(place)s", place=", ".join(edits)), *edits.values())
    return visit.redirect("settings/sender", first=1) if visit.field("first") else _done(visit, Reason("Saved."))


async def _save_address(visit: Visit) -> "Response":
    """Name the public address, and listen on the network if it has this server's port. Or open the mail port."""
    host, port = visit.hub.listening[""]
    if visit.field("mail"):
        listen = f"0.0.0.0:{MAIL_PORT}"
        what = Reason("set %(key)s to %(value)s", key="inputs.mail.listen", value=listen)
        await save(visit, what, _changes.setting("inputs", "mail", listen=listen))
    else:
        url = visit.field("url").rstrip("/")
        if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d{1,4}|:[1-5]\d{4})?(/[\w./-]*)?", url, re.ASCII):
            raise Refused("Address: write one such as http://192.168.1.5:9080.")
        opens = is_local(host) and urlsplit(url).port == port and not is_local(urlsplit(url).hostname or "")
        keys = {"public_url": url} | ({"listen": f"0.0.0.0:{port}"} if opens else {})
        what = Reason("changed %(place)s", place=", ".join(f"server.{key} = {value}" for key, value in keys.items()))
        await save(visit, what, _changes.setting("server", **keys))
    return _done(visit, Reason("Saved."), visit.back or "settings")


async def _undo(visit: Visit) -> "Response":
    if await visit.hub.settings_file.undo(visit.field("id"), by=visit.actor.name):
        raise Restarting
    return visit.redirect("settings", done=Reason("Undone."))


async def _first_step(visit: Visit) -> "Response":
    return visit.redirect("settings/form", form=forms_of(visit.hub)[0].name, first=1)


async def _second_step(visit: Visit) -> "Response":
    return await visit.render("settings_deadline", timing=_timing(visit.hub.settings_file.tables), deadlines=DEADLINES)


def _is_new(hub: Hub) -> bool:
    return not hub.settings_file.tables and all(each.type == "console" for each in hub.settings.channels.values())


PAGES = [
    WebPage("/start", _first_step, title=Reason("Start"), role="admin", icon="flag", position=0, shown=_is_new),
    WebPage("/settings", page, title=Reason("Settings"), role="admin", icon="settings", position=110),
    WebPage("/settings/deadline", _second_step, role="admin"),
    form_target("/settings/entry", _entry, page),
    form_target("/settings/monitor", _monitor, page),
    form_target("/settings/timing", _save_timing, page),
    form_target("/settings/address", _save_address, page),
    form_target("/settings/undo", _undo, page),
]
