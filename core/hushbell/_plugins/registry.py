"""Finding plugins, and collecting what their hooks register."""

import difflib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any, get_args

import click
import pluggy

from hushbell._spec.channel import Channel, Limiter
from hushbell._spec.collector import Collector
from hushbell._spec.enricher import Enricher
from hushbell._spec.errors import SettingsError
from hushbell._spec.hooks import Hooks
from hushbell._spec.hub import Input, Route
from hushbell._spec.options import Options, suggest
from hushbell._spec.processor import Identity, Processor

_CLASSES: dict[str, type] = {
    "processors": Processor,
    "channels": Channel,
    "limiters": Limiter,
    "identities": Identity,
    "enrichers": Enricher,
    "collectors": Collector,
    "settings": Options,
}
_VALUES: dict[str, Any] = {
    "inputs": Input,
    "locales": Path,
    "routes": Route,
    "tasks": Callable,
    "commands": click.Command,
}
_UNNAMED = ("settings", "locales", "routes", "tasks")


@dataclass
class Plugin:
    """One module, where it came from, and what it registered or why it could not."""

    name: str
    origin: str
    provides: dict[str, list[Any]] = field(default_factory=dict)
    error: str | None = None

    def summary(self) -> list[str]:
        return [
            kind if kind in _UNNAMED else f"{kind}: {', '.join(each.name for each in things)}"
            for kind, things in self.provides.items()
        ]


@cache
def _entry_points() -> list[EntryPoint]:
    """Hushbell's own come first, so that a stranger's plugin is the one blamed for a duplicate name."""
    return sorted(entry_points(group="hushbell"), key=lambda e: (bool(e.dist and e.dist.name != "hushbell"), e.name))


def _load_file(path: Path) -> object:
    name = f"hushbell_local_{path.stem}"
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


class Registry:
    """The plugins of one Hushbell. One that fails to load is left out whole, and keeps its error."""

    def __init__(self, folder: Path | None = None, disabled: Collection[str] = (), extra: Iterable[object] = ()):
        self.plugins: list[Plugin] = []
        self.disabled = disabled
        self._manager = pluggy.PluginManager("hushbell")
        self._manager.add_hookspecs(Hooks)
        for point in _entry_points():
            self._add(point.name, f"{point.dist.name} {point.dist.version}" if point.dist else point.value, point.load)
        if folder is not None:
            self._add_folder(folder)
        for number, plugin in enumerate(extra, 1):
            name = getattr(plugin, "__name__", f"{type(plugin).__name__}-{number}")
            self._add(name, "given directly", partial(lambda given: given, plugin))
        known = [plugin.name for plugin in self.plugins]
        for name in disabled:
            if name not in known:
                raise SettingsError(f'plugins.disabled: unknown plugin "{name}"{suggest(name, known)}')

    def all(self, kind: str) -> Iterator[Any]:
        for plugin in self.plugins:
            yield from plugin.provides.get(kind, ())

    def named(self, kind: str) -> dict[str, Any]:
        return {thing.name: thing for thing in self.all(kind)}

    def owner(self, thing: object) -> Plugin:
        return next(p for p in self.plugins if any(thing in things for things in p.provides.values()))

    @property
    def warnings(self) -> list[str]:
        return [f'plugin "{p.name}" ({p.origin}) is not loaded: {p.error}' for p in self.plugins if p.error]

    def _add_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            raise SettingsError(f"plugins.folder: {folder} is not a folder")
        for path in sorted(folder.glob("[!_.]*.py")):
            self._add(path.stem, str(path), partial(_load_file, path))
            if self.plugins[-1].error:
                raise SettingsError(f"plugins.folder: {self.warnings[-1]}")

    def _add(self, name: str, origin: str, load: Callable[[], object]) -> None:
        plugin = Plugin(name, origin)
        if name in self.disabled:
            plugin.origin += " (disabled)"
        else:
            try:
                module = load()
                if hasattr(module, "PLUGINS") and hasattr(module, "__path__"):
                    for part in module.PLUGINS:
                        load_part = partial(importlib.import_module, f".{part}", module.__name__)  # type: ignore[attr-defined]
                        self._add(f"{name}.{part}", origin, load_part)
                    return
                plugin.provides = self._collect(module, f"{name} ({origin})")
            except (SettingsError, pluggy.PluginValidationError) as error:
                plugin.error = str(error)
            except (Exception, SystemExit) as error:
                plugin.error = f"{type(error).__name__}: {error}"
        self.plugins.append(plugin)

    def _collect(self, module: object, name: str) -> dict[str, list[Any]]:
        hooks = [each for each in vars(Hooks) if each.startswith("hushbell_")]
        for attribute in dir(module):
            marked = self._manager.parse_hookimpl_opts(module, attribute)
            hook = (marked and marked.get("specname")) or attribute
            if marked is not None and hook not in hooks:
                raise SettingsError(f'there is no hook "{hook}"{suggest(hook, hooks)}')
            if marked is None and attribute.startswith("hushbell_") and callable(getattr(module, attribute)):
                raise SettingsError(f"{attribute} lacks the @hookimpl decorator")
        self._manager.register(module, name)
        provides: dict[str, list[Any]] = {}
        for hook in hooks:
            for implementation in getattr(self._manager.hook, hook).get_hookimpls():
                if implementation.plugin is module:
                    kind = hook.removeprefix("hushbell_")
                    provides[kind] = self._checked(kind, implementation.function())
        if not provides:
            raise SettingsError("it implements no hook")
        return provides

    def _checked(self, kind: str, things: object) -> list[Any]:
        if not isinstance(things, list | tuple):
            raise SettingsError(f"hushbell_{kind} must return a list, not {type(things).__name__}")
        for thing in things:
            _check_type(kind, thing)
        if kind not in _UNNAMED:
            names = [getattr(thing, "name", None) for thing in things]
            taken = self.named(kind)
            for thing, name in zip(things, names, strict=True):
                if not isinstance(name, str) or not name or name.startswith("_") or "/" in name:
                    raise SettingsError(f'{thing.__name__} needs a `name`, such as name = "my_plugin"')
                if name in taken or names.count(name) > 1:
                    other = f'plugin "{self.owner(taken[name]).name}"' if name in taken else "this plugin"
                    raise SettingsError(f'the name "{name}" is already one of the {kind} of {other}')
        return list(things)


def _check_type(kind: str, thing: object) -> None:
    if kind in _VALUES:
        if not isinstance(thing, _VALUES[kind]):
            raise SettingsError(f"hushbell_{kind} must list {_VALUES[kind].__name__} values, not {thing!r:.80}")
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
    methods = [name for name in methods if name != "listen_for_presses"]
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
