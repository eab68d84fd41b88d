"""Checking that what a hook lists has the type that the hook's spec declares."""

import difflib
import inspect
from collections.abc import Callable, Sequence
from functools import lru_cache
from types import UnionType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from hushbell._spec.channel import Limiter
from hushbell._spec.options import Options
from hushbell._spec.reason import SettingsError


class Shape(NamedTuple):
    """What a hook lists: instances of the `types`, or with `classes` their subclasses."""

    types: tuple[type, ...]
    classes: bool
    named: bool


@lru_cache(maxsize=256)
def shape_of(spec: Callable[..., Any]) -> Shape | None:
    """Read the shape from a spec that returns `Sequence[...]`. Any other spec is an ordinary hook, and has none."""
    listed = get_type_hints(spec).get("return")
    if get_origin(listed) not in (Sequence, list):
        return None
    [each] = get_args(listed)
    parts = get_args(each) if isinstance(each, UnionType) else (each,)
    if classes := get_origin(parts[0]) is type:
        parts = tuple(get_args(part)[0] for part in parts)
    types = tuple(get_origin(part) or part for part in parts)
    return Shape(types, classes, "name" in inspect.get_annotations(types[0]))


def checked(hook: str, shape: Shape, things: object) -> list[Any]:
    """Return a hook's result as a list. Raises `SettingsError`."""
    if not isinstance(things, list | tuple):
        raise SettingsError("%(hook)s must return a list, not %(given)s", hook=hook, given=type(things).__name__)
    figures = {"hook": hook, "wanted": " or ".join(each.__name__ for each in shape.types)}
    for thing in things:
        if not shape.classes and not isinstance(thing, shape.types):
            raise SettingsError(
                "%(hook)s must list %(wanted)s values, not %(thing)s", thing=f"{thing!r:.80}", **figures
            )
        if shape.classes and not (isinstance(thing, type) and issubclass(thing, shape.types)):
            raise SettingsError(
                "%(hook)s must list subclasses of %(wanted)s, not %(thing)s", thing=f"{thing!r:.80}", **figures
            )
        if shape.classes:
            _check_class(thing, next(each for each in shape.types if issubclass(thing, each)))
        name = getattr(thing, "name", None)
        if shape.named and (not isinstance(name, str) or not name or name.startswith("_") or "/" in name):
            shown = getattr(thing, "__name__", type(thing).__name__)
            raise SettingsError('%(thing)s needs a `name`, such as name = "my_plugin"', thing=shown)
    return list(things)


@lru_cache(maxsize=1024)
def _check_class(thing: Any, base: type) -> None:
    """Refuse the mistakes that would otherwise do nothing, or fail later without naming the plugin."""
    if missing := sorted(getattr(thing, "__abstractmethods__", ())):
        raise SettingsError("%(thing)s must define %(names)s", thing=thing.__name__, names=", ".join(missing))
    expected, name = getattr(base, "Settings", None), thing.__name__
    if expected and not issubclass(thing.Settings, expected):
        raise SettingsError(
            "%(thing)s.Settings must be a subclass of %(expected)s", thing=name, expected=expected.__name__
        )
    for model in (each for parent in getattr(thing, "__orig_bases__", ()) for each in get_args(parent)):
        if isinstance(model, type) and issubclass(model, Options) and not issubclass(thing.Settings, model):
            raise SettingsError("%(thing)s needs the line `Settings = %(model)s`", thing=name, model=model.__name__)
    if not issubclass(thing, Options):
        _check_methods(thing, base)
    getattr(thing, "Settings", thing if issubclass(thing, Options) else Options).model_rebuild()
    if base is Limiter:
        thing()


def _check_methods(thing: type, base: type) -> None:
    methods = [name for name in vars(base) if inspect.isroutine(getattr(base, name)) and not name.startswith("_")]
    for name in methods:
        own, usual, method = getattr(thing, name), getattr(base, name), f"{thing.__name__}.{name}"
        if inspect.iscoroutinefunction(own) and not inspect.iscoroutinefunction(usual):
            raise SettingsError("%(method)s must not be async", method=method)
        if inspect.iscoroutinefunction(usual) and not inspect.iscoroutinefunction(own):
            raise SettingsError("%(method)s must be async", method=method)
        if own is not usual and not _takes_the_arguments(thing, base, name):
            wanted = ", ".join(inspect.signature(getattr(usual, "__func__", usual)).parameters)
            raise SettingsError("%(method)s must take (%(arguments)s)", method=method, arguments=wanted)
    for name, value in vars(thing).items():
        unknown = inspect.isfunction(value) and name[0] != "_" and name not in methods
        near = difflib.get_close_matches(name, methods, 1, 0.85) if unknown else []
        if near and near[0] not in vars(thing) and not hasattr(value, "hushbell_action"):
            figures = {"thing": thing.__name__, "name": name, "near": near[0]}
            raise SettingsError('%(thing)s.%(name)s is never called; did you mean "%(near)s"?', **figures)


def _takes_the_arguments(thing: type, base: type, name: str) -> bool:
    arguments = list(inspect.signature(getattr(base, name)).parameters)
    if inspect.isfunction(getattr(base, name)) and not inspect.isfunction(inspect.getattr_static(thing, name)):
        arguments = arguments[1:]  # a static method, or another callable, gets no `self`
    try:
        inspect.signature(getattr(thing, name)).bind(*arguments)
    except TypeError:
        return False
    return True
