"""The pages' Jinja environments, and how values are written in them."""

import json
import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.dates import format_skeleton
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from hushbell import format_time, parse_time
from hushbell._config.locales import Locales

_TIME = re.compile(r"\b(?:19[7-9]|2\d\d)\d-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z", re.ASCII)
_UUID = re.compile(r"\b([0-9a-f]{8})(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b")


@lru_cache(maxsize=32)
def locale(language: str) -> Locale:
    try:
        return Locale.parse(language, sep="-")
    except (ValueError, UnknownLocaleError):
        return Locale("en")


def _seconds(moment: float | str) -> float:
    return parse_time(moment) if isinstance(moment, str) else moment


@pass_context
def _clock(context: Context, moment: float | str, *, seconds: bool = False) -> str:
    """The time of day in the configured zone, after its date unless that is today."""
    visit = context["visit"]
    local, today = (datetime.fromtimestamp(each, visit.zone) for each in (_seconds(moment), visit.now))
    time = local.strftime("%H:%M:%S" if seconds else "%H:%M")
    if local.date() == today.date():
        return time
    skeleton = "MMMd" if local.year == today.year else "yMMMd"
    return f"{format_skeleton(skeleton, local.date(), locale=locale(visit.language))} {time}"


@pass_context
def _readable(context: Context, reason: str) -> str:
    """A stored reason, with local times and short ids."""

    def local(found: re.Match[str]) -> str:
        try:
            return _clock(context, found[0])
        except ValueError:
            return found[0]

    return _UUID.sub(r"\1", _TIME.sub(local, reason))


def _inline(value: Any) -> str:
    """A setting, much as TOML has it."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_inline(each)}" for key, each in value.items()) + " }"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False)


@lru_cache(maxsize=16)
def environment(locales: Locales, language: str) -> Environment:
    made = Environment(
        loader=PackageLoader("hushbell_app.web"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    made.install_gettext_translations(locales.translations(language), newstyle=True)  # type: ignore[attr-defined]
    made.filters |= {
        "clock": _clock,
        "readable": _readable,
        "inline": _inline,
        "seconds": _seconds,
        "rfc3339": lambda moment: format_time(_seconds(moment)),
        "number": "{:,}".format,
        "language_name": lambda tag: locale(tag).get_language_name() or tag,
    }
    made.tests["web_address"] = lambda text: bool(re.match(r"https?://", text, re.IGNORECASE))
    return made
