"""The processors in their order, and each one's settings in each rule."""

from collections.abc import Sequence
from contextlib import suppress

from hushbell._config import checks
from hushbell._config.environment import overlay
from hushbell._config.validation import validate
from hushbell._plugins import order
from hushbell._plugins.guard import PluginFailed, guarded
from hushbell._plugins.registry import Registry
from hushbell._spec.errors import SettingsError
from hushbell._spec.options import suggest
from hushbell._spec.processor import Processor, ProcessorSettings
from hushbell._spec.settings import Settings


def chain(registry: Registry) -> dict[type[Processor], str]:
    """Return the processors in order, each with its phase. An installed plugin that has no place is left out."""
    while mistake := order.misplaced(registry.named("processors")):
        if registry.disabled:
            raise SettingsError(
                "plugins.disabled: %(cause)s. Switch a processor off with `enabled = false`", cause=mistake[1]
            )
        plugin = registry.owner(mistake[0])
        plugin.provides, plugin.error = {}, mistake[1]
        if plugin.origin.endswith(".py"):
            raise SettingsError("plugins.folder: a plugin has no place in the chain")
    return dict(order.in_order(registry.named("processors")))


def settings_by_rule(
    processors: Sequence[type[Processor]], settings: Settings, names: checks.Names
) -> dict[str, dict[str, ProcessorSettings]]:
    """Return the checked settings by rule, and then by processor."""
    models, shared = {each.name: each.Settings for each in processors}, settings.processors

    def read(name: str, table: object, place: str) -> ProcessorSettings:
        if name not in models:
            hint = suggest(name, models)
            raise SettingsError('%(place)s: unknown processor "%(name)s"%(hint)s', place=place, name=name, hint=hint)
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
        with suppress(PluginFailed):
            for place, given in guarded(each.name, "addressees", each.addressees, settings, check=dict).items():
                checks.addressees(settings, names, given, place)
    return by_rule
