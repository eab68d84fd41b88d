"""The hooks. Each only registers things; the core decides when they run."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from hushbell._spec.actor import Directory
from hushbell._spec.channel import Channel, Limiter
from hushbell._spec.collector import Collector
from hushbell._spec.enricher import Enricher
from hushbell._spec.hub import Discards, Input, Route, Task
from hushbell._spec.pages import PagePart, WebPage
from hushbell._spec.processor import Identity, Processor
from hushbell._spec.settings import Settings, SourceSettings

if TYPE_CHECKING:
    import click

hookspec = pluggy.HookspecMarker("hushbell")
hookimpl = pluggy.HookimplMarker("hushbell")


class Hooks:
    """Every hook takes no argument and returns a list."""

    @hookspec
    def hushbell_processors(self) -> Sequence[type[Processor]]:
        """Gates, noise algorithms and the owners of actions."""
        raise NotImplementedError

    @hookspec
    def hushbell_channels(self) -> Sequence[type[Channel[Any]]]:
        """Types of channel."""
        raise NotImplementedError

    @hookspec
    def hushbell_limiters(self) -> Sequence[type[Limiter]]:
        """Limits in front of every channel."""
        raise NotImplementedError

    @hookspec
    def hushbell_identities(self) -> Sequence[type[Identity]]:
        """Ways to decide which events are one alert."""
        raise NotImplementedError

    @hookspec
    def hushbell_enrichers(self) -> Sequence[type[Enricher[Any]]]:
        """Enrichers, each off until the settings name it."""
        raise NotImplementedError

    @hookspec
    def hushbell_collectors(self) -> Sequence[type[Collector[Any]]]:
        """Types of collector."""
        raise NotImplementedError

    @hookspec
    def hushbell_inputs(self) -> Sequence[Input]:
        """Other tools' formats."""
        raise NotImplementedError

    @hookspec
    def hushbell_settings(self) -> Sequence[type[Settings] | type[SourceSettings]]:
        """Subclasses whose keys join the top of the settings file, or every source's table."""
        raise NotImplementedError

    @hookspec
    def hushbell_locales(self) -> Sequence[Path]:
        """Folders with `templates/`, `translations/` and `pages/`."""
        raise NotImplementedError

    @hookspec
    def hushbell_routes(self) -> Sequence[Route]:
        """HTTP routes."""
        raise NotImplementedError

    @hookspec
    def hushbell_pages(self) -> Sequence[WebPage | PagePart]:
        """Pages, and parts of an alert's card and story."""
        raise NotImplementedError

    @hookspec
    def hushbell_discards(self) -> Sequence[Discards]:
        """Lines for `hushbell audit`, about what a plugin kept back before it became an event."""
        raise NotImplementedError

    @hookspec
    def hushbell_directories(self) -> Sequence[type[Directory]]:
        """Sources of actors, and of names that stand for channels."""
        raise NotImplementedError

    @hookspec
    def hushbell_tasks(self) -> Sequence[Task]:
        """Coroutines that run where the writer does. They start anew after a reload, and after an exception."""
        raise NotImplementedError

    @hookspec
    def hushbell_commands(self) -> Sequence["click.Command"]:
        """Commands of `hushbell`."""
        raise NotImplementedError
