"""The settings keys and the actions that plugins claim."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel

from hushbell._plugins.clashes import Claim, settle
from hushbell._plugins.registry import Registry
from hushbell._spec.channel import ChannelSettings
from hushbell._spec.settings import Settings, SourceSettings

CORE = "hushbell"
CORE_ACTIONS = ("ack", "unack", "note", "resolve", "release", "feedback", "channels", "test_channel", "channel_tested")


def _keys(model: type[BaseModel], base: type[BaseModel]) -> Iterator[tuple[str, type]]:
    """The keys that a model adds to a table, each with the class that declares it."""
    for declaring in model.__mro__ if issubclass(model, base) else ():
        if issubclass(declaring, BaseModel) and not issubclass(base, declaring):
            for name in declaring.__annotations__.keys() & model.model_fields.keys():
                yield model.model_fields[name].alias or name, declaring


def settle_keys(registry: Registry) -> None:
    """Name the keys that two plugins have. A later built-in that has a stranger's key is left out."""
    tables: dict[str, type[BaseModel]] = {
        "settings": Settings,
        "source settings": SourceSettings,
        "channel settings": ChannelSettings,
    }
    for kind, base in tables.items():
        claims = [Claim(key, CORE, True, base) for key in base.model_fields]
        for plugin in registry.plugins:
            models = [*plugin.provides.get("settings", ()), *(e.Settings for e in plugin.provides.get("limiters", ()))]
            keys = dict(pair for model in models for pair in _keys(model, base))
            claims += [Claim(key, plugin.name, plugin.built_in, declaring) for key, declaring in sorted(keys.items())]
        kept, notices = settle(kind, claims)
        registry.notices += notices
        for claim in claims:
            if claim.built_in and not kept[claim.name].built_in:
                registry.leave_out(claim.plugin)


def settle_actions(registry: Registry) -> dict[str, tuple[str, str] | None]:
    """By action, the names of the processor and of the method that carry it out; `None` for the core's."""
    claims = [Claim(name, CORE, True) for name in CORE_ACTIONS]
    for plugin in registry.plugins:
        for processor in plugin.provides.get("processors", ()):
            for method in dir(processor):
                marked: Any = getattr(getattr(processor, method), "hushbell_action", None)
                if marked:
                    claims.append(Claim(marked[0], plugin.name, plugin.built_in, (processor.name, method)))
    kept, notices = settle("actions", claims)
    registry.notices += notices
    return {name: claim.thing for name, claim in kept.items()}


def buttons(registry: Registry, actions: dict[str, tuple[str, str] | None], off: set[str]) -> dict[str, str]:
    """The labels of the actions that processors offer on every post, by action."""
    processors = registry.named("processors")
    methods = {name: getattr(processors[by[0]], by[1]) for name, by in actions.items() if by and by[0] not in off}
    return {name: label for name, method in methods.items() if (label := getattr(method, "hushbell_button", None))}
