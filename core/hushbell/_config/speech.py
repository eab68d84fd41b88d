"""The language in which commands answer."""

import functools
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from hushbell._config.files import find_settings, read_toml
from hushbell._config.locales import Locales
from hushbell._plugins.registry import Registry
from hushbell._spec.errors import SettingsError
from hushbell._spec.settings import Settings


@functools.cache
def _locales() -> Locales:
    return Locales([*Registry().all("locales")], Settings())


class Speech:
    """Words a command's own labels. `language` is what to ask the API for, and `None` for English."""

    def __init__(self, language: str | None) -> None:
        self.language = language

    def __call__(self, text: str) -> str:
        return _locales().word(text, self.language) if self.language else text

    def each(self, *texts: str) -> list[str]:
        return [self(text) for text in texts]


def _usual_language(config_path: Path | None) -> str | None:
    """The settings' if they name one, or else the environment's if there is a translation for it."""
    named = os.environ.get("HUSHBELL_LANGUAGE")
    with suppress(SettingsError):  # a command that was given --url needs no settings
        path = find_settings(config_path)
        named = named or (read_toml(path).get("language") if path and path.is_file() else None)  # a pipe reads once
    if isinstance(named, str) and named:
        return None if named == "en" else named
    tag = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "C").partition(".")[0]
    return None if tag in ("C", "POSIX") or tag.startswith("en") else _locales().nearest(tag)


def usual_speech(config_path: Path | None, language: str | None = None) -> Speech:
    """The speech of a command that was given these flags."""
    return Speech(language or _usual_language(config_path))


def running_speech() -> Speech:
    """The speech of the command that is running."""
    context = click.get_current_context(silent=True)
    flags = context.params if context else {}
    return usual_speech(flags.get("config_path"), flags.get("language"))


def with_speech(command: Callable[..., None]) -> Callable[..., None]:
    """Adds `--language`, and passes a `Speech` as `say`. JSON gains wording only if the flag asks for it."""

    @click.option("--language", help="Such as zh-CN.  [default: the settings', or else the environment's]")
    @functools.wraps(command)
    def speaking(*arguments: Any, language: str | None, **options: Any) -> None:
        command(*arguments, say=Speech(language) if options.get("as_json") else running_speech(), **options)

    return speaking
