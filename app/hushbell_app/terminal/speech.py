"""The language in which commands answer."""

import functools
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hushbell._spec.reason import SettingsError
from hushbell_app.settings.files import find_settings, read_toml

if TYPE_CHECKING:
    from hushbell._config.locales import Locales

_FLAG = "hushbell.language"


@functools.cache
def _locales(disabled: tuple[str, ...]) -> "Locales":
    from hushbell._config.locales import Locales
    from hushbell._plugins.registry import Registry, installed
    from hushbell._spec.settings import Settings

    known = [point.name for point, _ in installed() if point.name in disabled]
    return Locales([*Registry(disabled=known, only="locales").all("locales")], Settings())


class Speech:
    """Words a command's own labels. `language` is what to ask the API for, and `None` for English."""

    def __init__(self, language: str | None) -> None:
        self.language = language
        self.disabled: tuple[str, ...] = ()
        self._broken = False

    def __call__(self, text: str) -> str:
        if self.language and not self._broken:
            try:
                return _locales(self.disabled).word(text, self.language)
            except SettingsError:  # a broken catalogue must not hide what the command has done
                self._broken = True
        return text

    def each(self, *texts: str) -> list[str]:
        return [self(text) for text in texts]


def _written(path: Path | None) -> dict[str, Any]:
    """Read the settings unchecked. If they cannot be read, it is for the command to say so, if it needs them."""
    if path and path.is_file():  # a pipe reads once
        with suppress(SettingsError):
            return read_toml(path)
    return {}


def _text(value: object, path: Path | None) -> str:
    """Return a setting's text, or nothing if it is wrong."""
    if path and isinstance(value, dict) and value.keys() & {"env", "file"}:
        from hushbell._spec.options import fetch

        with suppress(ValueError):
            return fetch(value, "", path.parent)
    return value if isinstance(value, str) else ""


def _usual_language(written: str, own_locales: bool, disabled: tuple[str, ...]) -> str | None:
    """Return the settings' language or else the locale's, if there is a translation for it."""
    named = os.environ.get("HUSHBELL_LANGUAGE") or written
    if named and named != "en" and own_locales:
        return named  # the server may have it from the operator's own catalogues
    locale = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "C").partition(".")[0]
    for tag in filter(None, (named, locale)):
        if tag in ("C", "POSIX") or tag.startswith("en"):
            return None
        with suppress(SettingsError):
            if language := _locales(disabled).nearest(tag):
                return language
    return None


def usual_speech(config_path: Path | None, language: str | None = None) -> Speech:
    """The speech of a command that was given these flags."""
    written = _written(path := find_settings(config_path))
    off = plugins.get("disabled", []) if isinstance(plugins := written.get("plugins"), dict) else []
    disabled = tuple(_text(each, path) for each in (off if isinstance(off, list) else [off]))
    say = Speech(language or _usual_language(_text(written.get("language"), path), "locales" in written, disabled))
    say.disabled = disabled
    return say


def speech(language: str | None = None) -> Speech:
    """Return the `Speech` of the running command."""
    context = click.get_current_context(silent=True)
    if context is None:
        return usual_speech(None, language)
    path = context.params.get("config_path")
    return usual_speech(path if isinstance(path, Path) else None, language or context.meta.get(_FLAG))


def with_speech(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--language`, and passes a `Speech` as `say`. JSON gains wording only if the flag asks for it."""

    def remember(context: click.Context, _: click.Parameter, language: str | None) -> str | None:
        context.meta[_FLAG] = language
        return language

    text = "Such as zh-CN.  [default: the settings', or else the environment's]"

    @click.option("--language", callback=remember, help=text)
    @functools.wraps(command)
    def speaking(*arguments: Any, language: str | None, **options: Any) -> None:
        english = options.get("as_json") and not language
        command(*arguments, say=Speech(None) if english else speech(language), **options)

    return speaking
