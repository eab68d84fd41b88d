"""Finding plugins, and collecting what their hooks register."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from hushbell._plugins import clashes
from hushbell._plugins.shapes import check_shape
from hushbell._spec.errors import SettingsError
from hushbell._spec.hooks import Hooks
from hushbell._spec.options import suggest
from hushbell._spec.reason import Reason, placed, reason_of

_UNNAMED = ("settings", "locales", "routes", "tasks", "pages", "discards", "directories")


@dataclass
class Plugin:
    """One module, where it came from, and what it registered or why it could not."""

    name: str
    origin: str
    provides: dict[str, list[Any]] = field(default_factory=dict)
    error: str | None = None
    file: str = ""

    @property
    def built_in(self) -> bool:
        return self.origin.startswith("hushbell ")

    def summary(self) -> list[str]:
        return [
            kind if kind in _UNNAMED else f"{kind}: {', '.join(each.name for each in things)}"
            for kind, things in self.provides.items()
        ]


@cache
def _entry_points() -> list[tuple[EntryPoint, str]]:
    """Each with its origin. Hushbell's own come first, so that a stranger's is the one blamed for a duplicate name."""
    points = entry_points(group="hushbell")
    origins = {dist: f"{dist.name} {dist.version}" for dist in {point.dist for point in points} if dist}
    found = [(point, origins[point.dist] if point.dist else point.value) for point in points]
    return sorted(found, key=lambda each: (not each[1].startswith("hushbell "), each[0].name))


def installed(names: Collection[str]) -> list[str]:
    """Those of the names that belong to installed plugins."""
    return [point.name for point, _ in _entry_points() if point.name in names]


def _load_file(path: Path) -> object:
    name = f"hushbell_local_{path.stem}"
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


def _hooks_of(module: object) -> dict[str, Callable[[], object]]:
    """A plugin's hook functions, by the kind of thing that they list. Raises if one is misspelt or misshapen."""
    manager = pluggy.PluginManager("hushbell")
    manager.add_hookspecs(Hooks)
    hooks, optional = [each for each in vars(Hooks) if each.startswith("hushbell_")], False
    for attribute in dir(module):
        marked = manager.parse_hookimpl_opts(module, attribute)
        hook = (marked and marked.get("specname")) or attribute
        optional |= bool(marked and marked.get("optionalhook"))
        if marked is not None and hook not in hooks and not marked.get("optionalhook"):
            raise SettingsError(Reason('there is no hook "%(hook)s"%(hint)s', hook=hook, hint=suggest(hook, hooks)))
        if marked is None and attribute.startswith("hushbell_") and callable(getattr(module, attribute)):
            raise SettingsError(Reason("%(attribute)s lacks the @hookimpl decorator", attribute=attribute))
    manager.register(module)
    found = {h.removeprefix("hushbell_"): i.function for h in hooks for i in getattr(manager.hook, h).get_hookimpls()}
    if not (found or optional):
        raise SettingsError(Reason("it implements no hook"))
    return found


_hooks_of_module = lru_cache(maxsize=256)(_hooks_of)  # a reload finds the installed modules as they were


class Registry:
    """The plugins of one Hushbell. One that fails to load is left out whole, and keeps its error.

    `notices` names the clashes between those that did load.
    """

    def __init__(self, folder: Path | None = None, disabled: Collection[str] = (), extra: Iterable[object] = ()):
        self.plugins: list[Plugin] = []
        self.notices: list[str] = []
        self.disabled = disabled
        for point, origin in _entry_points():
            self._add(point.name, origin, point.load)
        if folder is not None:
            self._add_folder(folder)
        for number, plugin in enumerate(extra, 1):
            name = getattr(plugin, "__name__", f"{type(plugin).__name__}-{number}")
            self._add(name, "given directly", partial(lambda given: given, plugin))
        known = [plugin.name for plugin in self.plugins]
        for name in disabled:
            if name not in known:
                raise SettingsError(
                    Reason('plugins.disabled: unknown plugin "%(name)s"%(hint)s', name=name, hint=suggest(name, known))
                )

    def all(self, kind: str) -> Iterator[Any]:
        for plugin in self.plugins:
            yield from plugin.provides.get(kind, ())

    def named(self, kind: str) -> dict[str, Any]:
        return {thing.name: thing for thing in self.all(kind)}

    def claims(self, kind: str, names: Callable[[Any], Iterable[str]]) -> list[clashes.Claim]:
        """The names that the things of one kind claim, for `clashes.settle`."""
        return [
            clashes.Claim(name, plugin.name, plugin.built_in, thing)
            for plugin in self.plugins
            for thing in plugin.provides.get(kind, ())
            for name in names(thing)
        ]

    def leave_out(self, name: str) -> None:
        """Go on without a built-in plugin that has yielded a name it cannot work without."""
        for plugin in self.plugins:
            if plugin.built_in and plugin.name == name:
                plugin.provides, plugin.origin = {}, f"{plugin.origin} (yielded)"

    def plugin_at(self, file: str) -> str | None:
        """The plugin that a source file belongs to: by the file itself, or else by its package."""
        exact = [plugin for plugin in self.plugins if plugin.file == file]
        packages = [plugin for plugin in self.plugins if (Path(plugin.file).parent / "__init__.py").exists()]
        near = [plugin for plugin in packages if plugin.file and Path(file).is_relative_to(Path(plugin.file).parent)]
        return next((plugin.name for plugin in exact + near), None)

    def owner(self, thing: object) -> Plugin:
        return next(p for p in self.plugins if any(thing in things for things in p.provides.values()))

    @property
    def warnings(self) -> list[str]:
        return [
            Reason(
                'plugin "%(plugin)s" (%(origin)s) is not loaded: %(error)s',
                plugin=p.name,
                origin=p.origin,
                error=p.error,
            )
            for p in self.plugins
            if p.error
        ]

    def _add_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            raise SettingsError(Reason("plugins.folder: %(folder)s is not a folder", folder=folder))
        for path in sorted(folder.glob("[!_.]*.py")):
            self._add(path.stem, str(path), partial(_load_file, path))
            if self.plugins[-1].error:
                raise SettingsError(placed("plugins.folder", self.warnings[-1]))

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
                plugin.provides = self._collect(module)
                plugin.file = getattr(sys.modules.get(getattr(module, "__module__", ""), module), "__file__", "") or ""
                self._take_names(plugin)
            except (SettingsError, pluggy.PluginValidationError) as error:
                plugin.error = reason_of(error)
            except (Exception, SystemExit) as error:
                plugin.error = f"{type(error).__name__}: {error}"
        self.plugins.append(plugin)

    def _collect(self, module: object) -> dict[str, list[Any]]:
        found = _hooks_of_module(module) if isinstance(module, ModuleType) else _hooks_of(module)
        return {kind: self._checked(kind, function()) for kind, function in found.items()}

    def _take_names(self, stranger: Plugin) -> None:
        """A name that is still taken after `_checked` is a later built-in's, which yields. The app settles commands."""
        for kind in () if stranger.built_in else sorted(stranger.provides.keys() - {*_UNNAMED, "commands"}):
            taken = self.named(kind)
            for thing in stranger.provides[kind]:
                if thing.name in self.named(kind):
                    built_in = self.owner(taken[thing.name])
                    self.notices.append(clashes.notice(kind, thing.name, stranger.name, built_in.name))
                    built_in.provides[kind].remove(taken[thing.name])
                    if kind == "processors":
                        self.leave_out(built_in.name)

    def _checked(self, kind: str, things: object) -> list[Any]:
        if not isinstance(things, list | tuple):
            raise SettingsError(
                Reason("hushbell_%(kind)s must return a list, not %(given)s", kind=kind, given=type(things).__name__)
            )
        for thing in things:
            check_shape(kind, thing)
        if kind not in _UNNAMED:
            names = [getattr(thing, "name", None) for thing in things]
            taken = self.named(kind)
            for thing, name in zip(things, names, strict=True):
                if not isinstance(name, str) or not name or name.startswith("_") or "/" in name:
                    raise SettingsError(
                        Reason('%(thing)s needs a `name`, such as name = "my_plugin"', thing=thing.__name__)
                    )
                built_in = name in taken and self.owner(taken[name]).built_in
                yielded = built_in and (kind == "commands" or clashes.yields(kind, name))
                if (name in taken and not yielded) or names.count(name) > 1:
                    other = (
                        Reason('plugin "%(name)s"', name=self.owner(taken[name]).name)
                        if name in taken
                        else Reason("this plugin")
                    )
                    raise SettingsError(
                        Reason(
                            'the name "%(name)s" is already one of the %(kind)s of %(other)s',
                            name=name,
                            kind=kind,
                            other=other,
                        )
                    )
        return list(things)
