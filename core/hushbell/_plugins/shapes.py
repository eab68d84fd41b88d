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
from hushbell._spec.reason import Reason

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
            raise SettingsError(
                Reason(
                    "hushbell_%(kind)s must list %(wanted)s values, not %(thing)s",
                    kind=kind,
                    wanted=wanted,
                    thing=f"{thing!r:.80}",
                )
            )
        return
    base = _CLASSES[kind]
    if not (isinstance(thing, type) and issubclass(thing, base)):
        raise SettingsError(
            Reason(
                "hushbell_%(kind)s must list subclasses of %(base)s, not %(thing)s",
                kind=kind,
                base=base.__name__,
                thing=f"{thing!r:.80}",
            )
        )
    if missing := sorted(getattr(thing, "__abstractmethods__", ())):
        raise SettingsError(Reason("%(thing)s must define %(names)s", thing=thing.__name__, names=", ".join(missing)))
    expected = getattr(base, "Settings", None)
    if expected and not issubclass(thing.Settings, expected):  # type: ignore[attr-defined]
        raise SettingsError(
            Reason(
                "%(thing)s.Settings must be a subclass of %(expected)s",
                thing=thing.__name__,
                expected=expected.__name__,
            )
        )
    if not thing.__module__.startswith(("hushbell_plugins.", "hushbell_channels.")):
        _check_class(thing, base)


def _check_class(thing: Any, base: type) -> None:
    """Mistakes that would otherwise do nothing, or fail later without naming the plugin."""
    methods = [name for name, value in vars(base).items() if inspect.isfunction(value) and not name.startswith("_")]
    methods = [name for name in methods if name not in _ADDED_METHODS]
    for name, value in vars(thing).items():
        if name in methods and inspect.iscoroutinefunction(value) != inspect.iscoroutinefunction(getattr(base, name)):
            method = f"{thing.__name__}.{name}"
            if inspect.iscoroutinefunction(value):
                raise SettingsError(Reason("%(method)s must not be async", method=method))
            raise SettingsError(Reason("%(method)s must be async", method=method))
        unknown = inspect.isfunction(value) and name[0] != "_" and name not in methods
        near = difflib.get_close_matches(name, methods, 1, 0.85) if unknown else []
        if near and near[0] not in vars(thing) and not hasattr(value, "hushbell_action"):
            raise SettingsError(
                Reason(
                    '%(thing)s.%(name)s is never called; did you mean "%(near)s"?',
                    thing=thing.__name__,
                    name=name,
                    near=near[0],
                )
            )
    for parent in getattr(thing, "__orig_bases__", ()):
        for model in get_args(parent):
            if isinstance(model, type) and issubclass(model, Options) and not issubclass(thing.Settings, model):
                raise SettingsError(
                    Reason(
                        "%(thing)s needs the line `Settings = %(model)s`", thing=thing.__name__, model=model.__name__
                    )
                )
    getattr(thing, "Settings", thing if base is Options else Options).model_rebuild()
    if base is Limiter:
        thing()
