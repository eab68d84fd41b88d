"""Learning from one's own history: `hushbell stats`, `hushbell tune`, and their panels on the Noise page."""

from pathlib import Path

import click

from hushbell import PagePart, Route, WebPage, hookimpl
from hushbell_plugins.tuning import _chart, _panel, _stats, _tune


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [_stats.stats, _tune.tune]


@hookimpl
def hushbell_routes() -> list[Route]:
    return [_stats.ROUTE]


@hookimpl
def hushbell_pages() -> list[WebPage | PagePart]:
    return [_panel.PART, *_chart.Chart().pages()]


@hookimpl
def hushbell_locales() -> list[Path]:
    return [Path(__file__).parent]
