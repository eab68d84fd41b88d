"""The processors in their order, and each one's settings in each rule."""

from collections.abc import Sequence
from typing import Any

from hushbell._config import checks
from hushbell._plugins import order
from hushbell._plugins.guard import answer_or
from hushbell._plugins.registry import Registry
from hushbell._spec.mistakes import validate
from hushbell._spec.options import unknown_name
from hushbell._spec.processor import Processor, ProcessorSettings
from hushbell._spec.reason import Reason, SettingsError
from hushbell._spec.settings import Settings


def chain(registry: Registry) -> dict[type[Processor], str]:
    """Return the processors in order, each with its phase. An installed plugin that has no place is left out."""
    while mistake := order.misplaced(registry.named("processors")):
        if registry.disabled:
            raise SettingsError(
                "plugins.disabled: %(cause)s. Switch a processor off with `enabled = false`", cause=mistake[1]
            )
        plugin = next(each for each in registry.plugins if mistake[0] in each.provides.get("processors", ()))
        plugin.provides, plugin.error = {}, mistake[1]
        if plugin.origin.endswith(".py"):
            raise SettingsError("plugins.folder: a plugin has no place in the chain")
    return dict(order.in_order(registry.named("processors")))


def overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    """Lay one table over another. Since variables cannot spell `on-call`, `ON_CALL` finds that key too."""
    merged = dict(base)
    spelt = {key.lower().replace("-", "_"): key for key in base}
    for key, value in top.items():
        name = key if key in base else spelt.get(key, key)
        old = merged.get(name)
        merged[name] = overlay(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
    return merged


def settings_by_rule(
    processors: Sequence[type[Processor]], settings: Settings, names: checks.Names
) -> dict[str, dict[str, ProcessorSettings]]:
    """Return the checked settings by rule, and then by processor."""
    models, shared = {each.name: each.Settings for each in processors}, settings.processors

    def read(name: str, table: object, place: str) -> ProcessorSettings:
        if name not in models:
            raise SettingsError(unknown_name(Reason("processor"), name, models, place))
        own = validate(models[name], table, f"{place}.{name}")
        checks.addressees(settings, names, own.addressees(), f"{place}.{name}")
        return own

    by_rule = {"default": {name: read(name, shared.get(name, {}), "processors") for name in models | shared}}
    for number, rule in enumerate(settings.rules):
        by_rule[rule.name] = by_rule["default"] | {
            name: read(name, overlay(shared.get(name, {}), table), f"rules[{number}].processors")
            for name, table in rule.processors.items()
        }
    for each in processors:
        for place, given in answer_or({}, each.addressees, settings, check=dict).items():
            checks.addressees(settings, names, given, place)
    return by_rule
