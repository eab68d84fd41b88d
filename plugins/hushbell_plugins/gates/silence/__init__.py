"""Silences hold matching alerts until they end. They come from the settings or from operators."""

from pathlib import Path

import click

from hushbell import Processor, Route, Settings, WebPage, hookimpl
from hushbell_plugins.gates.silence import _api, _command, _page
from hushbell_plugins.gates.silence._processor import Silence
from hushbell_plugins.gates.silence._requests import SilenceSettings


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Silence]


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [SilenceSettings]


@hookimpl
def hushbell_routes() -> list[Route]:
    return _api.ROUTES


@hookimpl
def hushbell_pages() -> list[WebPage]:
    return _page.PAGES


@hookimpl
def hushbell_locales() -> list[Path]:
    return [Path(__file__).parent]


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [_command.silence]
