"""Adding a sender from the catalogue: what to type into it, and what became of its first event."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from hushbell import (
    Alert,
    Hub,
    NotFound,
    PagePart,
    Reason,
    Refused,
    Unwritable,
    Visit,
    WebPage,
    format_duration,
    parse_duration,
)
from hushbell_plugins.starter import _changes
from hushbell_plugins.starter._saving import by_hand, form_target, save
from hushbell_plugins.starter._settings_page import address_state, browsers_address

if TYPE_CHECKING:
    from starlette.responses import Response

Program = dict[str, Any]
_SHOWN_FOR = 1800.0  # a new token stays on its page for so long, so that a reload does not lose it
_LISTED_FOR = 86400.0
_NEW: dict[tuple[str, str], tuple[str, float, str]] = {}  # by admin and source: the token, its time, and its form


@cache
def _programs_in(folder: Path) -> list[Program]:
    path = folder / "programs.toml"
    return list(tomllib.loads(path.read_text(encoding="utf-8-sig"))["programs"]) if path.exists() else []


def _catalogue(hub: Hub, language: str) -> dict[str, Program]:
    """Return the entries of every `programs.toml` in a folder of `hushbell_locales`, in one language."""
    folders = [folder for each in reversed(hub.hooks.hushbell_locales()) for folder in each]
    return {
        program["id"]: {key: v.get(language, v["en"]) if isinstance(v, dict) else v for key, v in program.items()}
        for folder in folders
        for program in _programs_in(Path(folder))
    }


def _program(visit: Visit) -> Program:
    if program := _catalogue(visit.hub, visit.language).get(visit.field("program") or "script"):
        return program
    raise NotFound("This page cannot change that.")


def filled(value: Any, words: Mapping[str, str]) -> Any:
    if isinstance(value, list):
        return [filled(each, words) for each in value]
    return re.sub(r"{(\w+)}", lambda found: words.get(found[1], found[0]), value) if isinstance(value, str) else value


def _words(visit: Visit, name: str, token: str) -> dict[str, str]:
    url = visit.hub.settings.server.public_url or browsers_address(visit)
    parts = urlsplit(url)
    secure, host = parts.scheme == "https", re.sub(r":\d+$", "", parts.netloc)
    port = str(parts.port or (443 if secure else 80))
    address = {"url": url, "host": host, "port": port, "address": parts.netloc + parts.path, "scheme": parts.scheme}
    mail = str(visit.hub.listening.get("mail", ("", ""))[1])
    return address | {"s": "s" * secure, "mail_port": mail, "name": name, "token": token}


def _refusals(visit: Visit, alerts: Sequence[Alert] = ()) -> dict[str, Any]:
    lately = [each for each in visit.hub.refusals if visit.now - each["at"] < _LISTED_FOR]
    return {"": {"refusals": lately}} if lately else {}


async def _choose(visit: Visit, trouble: str = "") -> "Response":
    if not visit.field("program"):
        wanted, every = visit.field("q").casefold(), _catalogue(visit.hub, visit.language).values()
        found = [each for each in every if wanted in f"{each['name']} {each.get('words', '')}".casefold()]
        named = sorted((each for each in found if not each.get("general")), key=lambda each: each["name"].casefold())
        return await visit.render("settings_catalogue", named=named, general=[e for e in every if e.get("general")])
    program, taken = _program(visit), visit.hub.settings.sources
    names = (f"{program['id']}-{number}" if number > 1 else program["id"] for number in count(1))
    return await visit.render(
        "settings_sender",
        422 if trouble else 200,
        program=program,
        name=visit.field("name") or next(name for name in names if name not in taken),
        address=address_state(visit),
        no_mail=program.get("input") == "mail" and "mail" not in visit.hub.listening,
        trouble=trouble,
    )


async def _add(visit: Visit) -> "Response":
    name, token, replacing = visit.field("change") or visit.field("name"), _changes.new_token(), visit.field("change")
    place, sent = f"sources.{name}", (visit.actor.name, name, visit.field("once"))
    if replacing:
        what = Reason("replaced the token of %(place)s", place=place)
        edit = _changes.changing("sources", name, {"token": SecretStr(token)})
    else:
        keys = _changes.source_keys(token, monitor=bool(visit.field("monitor")), every=_every(visit))
        what, edit = Reason("added %(place)s", place=place), _changes.adding("sources", name, keys)
    if not (visit.field("once") and _NEW.get(sent[:2], ("", 0, ""))[2] == sent[2]):  # the same form, sent twice
        try:
            await save(visit, what, edit)
        except Unwritable as error:
            return await by_hand(visit, error, token=token, steps=_steps(visit, name, token))
        _NEW[sent[:2]] = token, visit.now, sent[2]
    return visit.redirect("settings/connect", name=name, program=_program(visit)["id"], first=visit.field("first"))


async def _connect(visit: Visit) -> "Response":
    name, hub = visit.field("name"), visit.hub
    for key in [key for key, (_, at, _) in _NEW.items() if visit.now - at > _SHOWN_FOR]:
        del _NEW[key]
    token, since, _ = _NEW.get((visit.actor.name, name), ("", 0.0, ""))
    events = (await visit.read(hub.history.events, source=name, since=since or None, limit=1)).items
    refusals = [each for each in hub.refusals if since and each["at"] >= since and each["source"] is None]
    return await visit.render(
        "settings_connect",
        name=name,
        token=token if hub.identify(token) else "",
        steps=_steps(visit, name, token),
        event=events[0] if events else None,
        refusals=refusals[:3],
    )


def _steps(visit: Visit, name: str, token: str) -> Program:
    return {key: filled(value, _words(visit, name, token)) for key, value in _program(visit).items()}


def _every(visit: Visit) -> str:
    try:
        return visit.field("every") and format_duration(parse_duration(visit.field("every")))
    except Refused:
        raise Refused("Runs every: write a length such as 1h or 1d.") from None


PAGES: list[WebPage | PagePart] = [
    WebPage("/settings/sender", _choose, role="admin"),
    form_target("/settings/sender", _add, _choose),
    WebPage("/settings/connect", _connect, role="admin"),
    PagePart("sources", "settings_refusals", _refusals),
]
