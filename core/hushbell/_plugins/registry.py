"""Finding plugins, and collecting what their hooks register."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any

import pluggy

from hushbell._plugins import shapes
from hushbell._plugins.clashes import Claim, by_name
from hushbell._spec.hooks import Hooks
from hushbell._spec.options import suggest, unknown_name
from hushbell._spec.reason import Reason, SettingsError, placed, reason_of


@dataclass
class Plugin:
    """One module, where it came from, and what it registered or why it could not."""

    name: str
    origin: str
    module: Any = None
    provides: dict[str, list[Any]] = field(default_factory=dict)
    error: str | None = None

    def summary(self) -> list[str]:
        named = {k: [e.name for e in v if hasattr(e, "name") and k != "locales"] for k, v in self.provides.items()}
        return [f"{kind}: {', '.join(names)}" if names else kind for kind, names in named.items()]

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Keep what goes wrong as the plugin's error."""
        try:
            yield
        except (SettingsError, pluggy.PluginValidationError) as error:
            self.error = reason_of(error)
        except (Exception, SystemExit) as error:
            self.error = f"{type(error).__name__}: {error}"


@cache
def installed() -> list[tuple[EntryPoint, str]]:
    """List the installed plugins' entry points with their origins, Hushbell's own first."""
    points = entry_points(group="hushbell")
    origins = {dist: f"{dist.name} {dist.version}" for dist in {point.dist for point in points} if dist}
    found = [(point, origins[point.dist] if point.dist else point.value) for point in points]
    return sorted(found, key=lambda each: (not each[1].startswith("hushbell "), each[0].name))


def _load_file(path: Path) -> object:
    name = f"hushbell_local_{path.stem}"
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, None))
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), module.__dict__)
    return module


class _Manager(pluggy.PluginManager):
    def parse_hookimpl_opts(self, plugin: Any, name: str) -> Any:
        """Read a module's marks directly, since pluggy would spend most of a reload inspecting its names."""
        if not isinstance(plugin, ModuleType):
            return super().parse_hookimpl_opts(plugin, name)
        found = vars(plugin).get(name)
        return getattr(found, "hushbell_impl", None) if isinstance(found, FunctionType | MethodType) else None


class Registry:
    """The plugins of one Hushbell, in one pluggy manager. One that fails to load is left out, and keeps its error.

    With `only`, such as "commands", it collects and checks nothing else.
    """

    def __init__(
        self, folder: Path | None = None, disabled: Collection[str] = (), extra: Iterable[object] = (), only: str = ""
    ) -> None:
        self._only = only
        self.plugins: list[Plugin] = []
        self.disabled = disabled
        self.manager = _Manager("hushbell")
        self.manager.add_hookspecs(Hooks)
        if folder and not folder.is_dir():
            raise SettingsError("plugins.folder: %(folder)s is not a folder", folder=folder)
        files = sorted(folder.glob("[!_.]*.py")) if folder else []
        for point, origin in installed():
            self._import(point.name, origin, point.load)
        for path in files:
            self._import(path.stem, str(path), partial(_load_file, path))
        for number, given in enumerate(extra, 1):
            name = getattr(given, "__name__", f"{type(given).__name__}-{number}")
            self._import(name, "given directly", partial(lambda module: module, given))
        self._register_all()
        if broken := [each for each in self.plugins if each.error and Path(each.origin) in files]:
            raise SettingsError(placed("plugins.folder", _not_loaded(broken[0])))
        known = [plugin.name for plugin in self.plugins]
        for name in disabled:
            if name not in known:
                raise SettingsError(unknown_name(Reason("plugin"), name, known, "plugins.disabled"))

    def all(self, kind: str) -> Iterator[Any]:
        for plugin in self.plugins:
            yield from plugin.provides.get(kind, ())

    def named(self, kind: str) -> dict[str, Any]:
        return {thing.name: thing for thing in self.all(kind)}

    def claims(self, kind: str) -> list[Claim]:
        """List the named things of one kind, each with its plugin."""
        return [Claim(each.name, p.name, each) for p in self.plugins for each in p.provides.get(kind, ())]

    def check_names(self) -> None:
        """Raise `SettingsError` if two things of one kind have the same name."""
        for kind in (kind for kind, shape in self._shapes.items() if shape.named):
            by_name(kind, self.claims(kind))

    @property
    def warnings(self) -> list[str]:
        return [_not_loaded(plugin) for plugin in self.plugins if plugin.error]

    def _import(self, name: str, origin: str, load: Callable[[], Any]) -> None:
        """Import a plugin. A package with a list `PLUGINS` stands for those of its modules."""
        plugin = Plugin(name, f"{origin} (disabled)" if name in self.disabled else origin)
        with plugin.loading():
            module = plugin.module = None if name in self.disabled else load()
            if hasattr(module, "PLUGINS") and hasattr(module, "__path__"):
                for part in plugin.module.PLUGINS:
                    load_part = partial(importlib.import_module, f".{part}", plugin.module.__name__)
                    self._import(f"{name}.{part}", origin, load_part)
                return
        self.plugins.append(plugin)

    def _register_all(self) -> None:
        """Add every plugin's hook specs first, since any other may implement them."""
        for plugin in self.plugins:
            with plugin.loading():
                for specs in getattr(plugin.module, "hushbell_hookspecs", list)():
                    self.manager.add_hookspecs(specs)
        self._hooks = {name: hook.spec for name, hook in vars(self.manager.hook).items()}
        found = {name: shapes.shape_of(spec.function) for name, spec in self._hooks.items() if not spec.argnames}
        kinds = {name.removeprefix("hushbell_"): shape for name, shape in found.items() if shape}
        self._shapes = {kind: shape for kind, shape in kinds.items() if self._only in ("", kind)}
        for number, plugin in enumerate(self.plugins):
            if plugin.module is not None and not plugin.error:
                with plugin.loading():
                    plugin.provides = self._collect(plugin.module)
                    self.manager.register(plugin.module, f"{number} {plugin.name}")

    def _collect(self, module: object) -> dict[str, list[Any]]:
        """Call a plugin's registering hooks. Raises if one is misspelt, or lists the wrong things."""
        marks = {name: self.manager.parse_hookimpl_opts(module, name) for name in dir(module)}
        provides = {}
        for name, mark in marks.items():
            hook = (mark and mark.get("specname")) or name
            if mark is None and name.startswith("hushbell_") and callable(getattr(module, name)):
                raise SettingsError("%(attribute)s lacks the @hookimpl decorator", attribute=name)
            if mark is not None and hook not in self._hooks and not mark.get("optionalhook"):
                hint = suggest(hook, self._hooks)
                raise SettingsError('there is no hook "%(hook)s"%(hint)s', hook=hook, hint=hint)
            if mark is not None and (kind := hook.removeprefix("hushbell_")) in self._shapes:
                provides[kind] = shapes.checked(hook, self._shapes[kind], getattr(module, name)())
        if all(mark is None for mark in marks.values()):
            raise SettingsError("it implements no hook")
        return provides


def _not_loaded(plugin: Plugin) -> str:
    figures = {"plugin": plugin.name, "origin": plugin.origin, "error": plugin.error}
    return Reason('plugin "%(plugin)s" (%(origin)s) is not loaded: %(error)s', **figures)
