"""`[rotas.NAME]`: people who take turns, and the covers that change whose turn it is."""

from pathlib import Path

import click

from hushbell import Directory, Processor, Route, Settings, WebPage, hookimpl
from hushbell_plugins.people.rotas import _api, _command, _page
from hushbell_plugins.people.rotas._directory import RotaDirectory
from hushbell_plugins.people.rotas._processor import Rotas
from hushbell_plugins.people.rotas._settings import RotaSettings


@hookimpl
def hushbell_settings() -> list[type[Settings]]:
    return [RotaSettings]


@hookimpl
def hushbell_directories() -> list[type[Directory]]:
    return [RotaDirectory]


@hookimpl
def hushbell_processors() -> list[type[Processor]]:
    return [Rotas]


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
    return [_command.oncall]
