"""Checking that what a hook lists has the shape that its kind needs."""

import difflib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

import click

from hushbell._spec.actor import Directory
from hushbell._spec.channel import Channel, Limiter
from hushbell._spec.collector import Collector
from hushbell._spec.enricher import Enricher
from hushbell._spec.errors import SettingsError
from hushbell._spec.hub import Input, Route
from hushbell._spec.options import Options
from hushbell._spec.pages import PagePart, WebPage
from hushbell._spec.processor import Identity, Processor

_CLASSES: dict[str, type] = {
    "processors": Processor,
    "channels": Channel,
    "limiters": Limiter,
    "identities": Identity,
    "enrichers": Enricher,
    "collectors": Collector,
    "settings": Options,
    "directories": Directory,
}
_VALUES: dict[str, Any] = {
    "inputs": Input,
    "locales": Path,
    "routes": Route,
    "tasks": Callable,
    "commands": click.Command,
    "pages": (WebPage, PagePart),
    "discards": Callable,
}
# A plugin from before these methods may have its own of that name, or nearly.
_ADDED_METHODS = ("listen_for_presses", "on_action", "on_departure", "on_hold", "advice", "is_idle", "addressees")


def check_shape(kind: str, thing: object) -> None:
    if kind in _VALUES:
        if not isinstance(thing, _VALUES[kind]):
            wanted = "WebPage or PagePart" if kind == "pages" else _VALUES[kind].__name__
            raise SettingsError(f"hushbell_{kind} must list {wanted} values, not {thing!r:.80}")
        return
    base = _CLASSES[kind]
    if not (isinstance(thing, type) and issubclass(thing, base)):
        raise SettingsError(f"hushbell_{kind} must list subclasses of {base.__name__}, not {thing!r:.80}")
    if missing := sorted(getattr(thing, "__abstractmethods__", ())):
        raise SettingsError(f"{thing.__name__} must define {', '.join(missing)}")
    expected = getattr(base, "Settings", None)
    if expected and not issubclass(thing.Settings, expected):  # type: ignore[attr-defined]
        raise SettingsError(f"{thing.__name__}.Settings must be a subclass of {expected.__name__}")
    if not thing.__module__.startswith(("hushbell_plugins.", "hushbell_channels.")):
        _check_class(thing, base)


def _check_class(thing: Any, base: type) -> None:
    """Mistakes that would otherwise do nothing, or fail later without naming the plugin."""
    methods = [name for name, value in vars(base).items() if inspect.isfunction(value) and not name.startswith("_")]
    methods = [name for name in methods if name not in _ADDED_METHODS]
    for name, value in vars(thing).items():
        if name in methods and inspect.iscoroutinefunction(value) != inspect.iscoroutinefunction(getattr(base, name)):
            raise SettingsError(f"{thing.__name__}.{name} must {'not ' * inspect.iscoroutinefunction(value)}be async")
        unknown = inspect.isfunction(value) and name[0] != "_" and name not in methods
        near = difflib.get_close_matches(name, methods, 1, 0.85) if unknown else []
        if near and near[0] not in vars(thing) and not hasattr(value, "hushbell_action"):
            raise SettingsError(f'{thing.__name__}.{name} is never called; did you mean "{near[0]}"?')
    for parent in getattr(thing, "__orig_bases__", ()):
        for model in get_args(parent):
            if isinstance(model, type) and issubclass(model, Options) and not issubclass(thing.Settings, model):
                raise SettingsError(f"{thing.__name__} needs the line `Settings = {model.__name__}`")
    getattr(thing, "Settings", thing if base is Options else Options).model_rebuild()
    if base is Limiter:
        thing()
