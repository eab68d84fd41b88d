"""The changes that commands and pages can make. Each is a function on the file's tables."""

import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from pydantic import SecretStr

from hushbell import NotFound, Refused

Tables = dict[str, Any]
Edit = Callable[[Tables], None]

_NIGHT = {"max_severity": "error"}
_ADDRESSEES = ("channels", "escalate_to", "fallback", "to", "people", "groups")  # the keys that name whom to tell
_SOURCES = ("source", "sources")
_FILE_OPTION = re.compile(r"template|.*file|pgp.*", re.IGNORECASE)


def new_token() -> str:
    """Return a token that also works in a mail address, which some senders put in lower case."""
    return secrets.token_hex(16)


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[^\W_][\w-]{0,63}", name) or name in ("default", "hushbell"):
        raise Refused('Name: use up to 64 letters, digits, - and _. "default" and "hushbell" are taken.')
    return name


def checked_url(url: str) -> SecretStr:
    """Return a channel's URL, unless an option of it has Apprise read a file."""
    if "://" not in url or not url.isprintable():
        raise Refused("URL: write one such as ntfys://ntfy.example/alerts.")
    for name, value in parse_qsl(url.partition("?")[2].replace(";", "&")):
        if _FILE_OPTION.fullmatch(name.strip()) and (not re.fullmatch(r"[\w-]{1,200}", value) or Path(value).exists()):
            raise Refused("URL: an option that reads a file can only be written in the settings file.")
    return SecretStr(url)


def table_of(tables: Mapping[str, Any], section: str, name: str) -> Tables:
    table = tables.get(section, {}).get(name)
    if not isinstance(table, dict):
        raise NotFound('The settings file has no "%(name)s" under %(section)s.', name=name[:64], section=section)
    return table


def adding(section: str, name: str, keys: Mapping[str, Any]) -> Edit:
    def edit(tables: Tables) -> None:
        _must_be_free(tables, section, name)
        tables.setdefault(section, {})[name] = {key: value for key, value in keys.items() if value is not None}

    return edit


def setting(*place: str, **keys: Any) -> Edit:
    """Write keys of a table, which is made if need be. `None` removes one."""

    def edit(tables: Tables) -> None:
        for step in place:
            tables = tables.setdefault(step, {})
        for key, value in keys.items():
            tables.pop(key, None) if value is None else tables.update({key: value})

    return edit


def changing(section: str, name: str, keys: Mapping[str, Any]) -> Edit:
    return lambda tables: setting(**keys)(table_of(tables, section, name))


def removing(section: str, name: str) -> Edit:
    def edit(tables: Tables) -> None:
        table_of(tables, section, name)
        del tables[section][name]
        if places := sorted({place for place, _, _ in _mentions(tables, section, name)}):
            raise Refused("%(name)s is still needed by %(places)s.", name=name, places=", ".join(places))

    return edit


def renaming(section: str, name: str, to: str) -> Edit:
    def edit(tables: Tables) -> None:
        table_of(tables, section, name)
        _must_be_free(tables, section, to)
        for _, holder, key in list(_mentions(tables, section, name)):
            holder[key] = to
        tables[section][to] = tables[section].pop(name)

    return edit


def source_keys(token: str, *, monitor: bool, every: str) -> Tables:
    return {"token": SecretStr(token), "monitor": monitor or None, "expect": {"every": every} if every else None}


def night_of(tables: Mapping[str, Any]) -> Tables | None:
    """Return the silence that the page calls quiet nights."""
    nights = (each for each in tables.get("silences", ()) if each.get("match") == _NIGHT and "daily" in each)
    return next((each for each in nights if each.keys() <= {"match", "daily", "comment"}), None)


def quiet_nights(daily: str, comment: str) -> Edit:
    def edit(tables: Tables) -> None:
        night = night_of(tables)
        if night and daily:
            night["daily"] = daily
        elif night:
            tables["silences"].remove(night)
        elif daily:
            tables.setdefault("silences", []).append({"match": _NIGHT, "daily": daily, "comment": comment})

    return edit


def _must_be_free(tables: Tables, section: str, name: str) -> None:
    if checked_name(name) in tables.get(section, {}):
        raise Refused("Name: there is a %(name)s already.", name=name)


def _mentions(value: Any, section: str, name: str, place: str = "", naming: bool = False) -> Iterator[tuple[Any, ...]]:
    """Yield each use of a name: the table that it is in, and its holder and key."""
    keys = _SOURCES if section == "sources" else _ADDRESSEES
    for key, each in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        label = each.get("name", key + 1) if isinstance(key, int) and isinstance(each, dict) else key
        here = place if "." in place else f"{place}.{label}".lstrip(".")
        names = key in keys if place else key == "groups" and "groups" in keys
        names = names or (naming and (isinstance(key, int) or key == "not" or place == "groups"))
        if each == name and names:
            yield here, value, key
        yield from _mentions(each, section, name, here, names)
