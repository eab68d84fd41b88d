"""From the file's tables to `Settings`, building the channels and other plugins that they name on the way."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, create_model

from hushbell._plugins.guard import PluginFailed, guarded
from hushbell._plugins.registry import Registry
from hushbell._spec.channel import Channel, ChannelSettings
from hushbell._spec.frozen import freeze
from hushbell._spec.mistakes import validate
from hushbell._spec.options import unknown_name
from hushbell._spec.reason import Reason, SettingsError, placed
from hushbell._spec.settings import Settings, SourceSettings

M = TypeVar("M", bound=BaseModel)
Overrides = Callable[[dict[str, Any], type[Settings]], dict[str, Any]]  # lays other values over the tables of a model


@cache
def _joined(base: type[M], *parts: type[M]) -> type[M]:
    leaves = [p for p in dict.fromkeys((*parts, base)) if not any(q is not p and issubclass(q, p) for q in parts)]
    return leaves[0] if len(leaves) == 1 else create_model(base.__name__, __base__=tuple(leaves))


def _tables(data: dict[str, Any], key: str) -> dict[str, dict[str, Any]]:
    tables = data.get(key, {})
    if not isinstance(tables, dict):
        raise SettingsError("%(key)s: expected tables such as [%(key)s.NAME]", key=key)
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise SettingsError("%(key)s.%(name)s: expected a table", key=key, name=name)
    return tables


def build(plugin: Any, settings: object, place: str = "") -> Any:
    """Call a plugin's constructor. Raises `SettingsError`."""
    try:
        return guarded(plugin.name, "__init__", plugin, settings, private=True)
    except PluginFailed as failure:
        cause = failure.error if isinstance(failure.error, ValueError) else failure
        raise SettingsError(placed(place, cause)) from None


class Tables:
    """Reads the tables once. `configured` has each instance that `configure` built, by the identity of its settings."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self.channels: dict[str, Channel[Any]] = {}
        self.configured: dict[int, Any] = {}

    def read(self, data: dict[str, Any], overrides: Overrides) -> Settings:
        model = self._extended(Settings)
        data = overrides(data, model)
        channels = _tables(data, "channels") or {"console": {"type": "console"}}
        self.channels = {name: self._channel(table, f"channels.{name}") for name, table in channels.items()}
        built = {
            "channels": {name: channel.settings for name, channel in self.channels.items()},
            "sources": {name: self._source(name, table) for name, table in _tables(data, "sources").items()},
            "inputs": {
                name: validate(self._find("inputs", name, "inputs", Reason("input")).settings, table, f"inputs.{name}")
                for name, table in _tables(data, "inputs").items()
            },
        }
        rules = data.get("rules", [])
        if not isinstance(rules, list):
            raise SettingsError("rules: write each rule as [[rules]], with double brackets")
        named = [{"name": f"rule-{n}", **r} if isinstance(r, dict) else r for n, r in enumerate(rules, 1)]
        return validate(model, data | built | {"rules": named}, "")

    def configure(self, kind: str, name: str, table: Mapping[str, Any], noun: str) -> Any:
        try:
            plugin = self._find(kind, name, "", noun)
            settings = freeze(plugin.Settings.model_validate(table))
            self.configured[id(settings)] = build(plugin, settings)
        except SettingsError as error:
            raise ValueError(error.reason) from None  # so that the validator's place is named
        return settings

    def _extended(self, base: type[M]) -> type[M]:
        return _joined(base, *(part for part in self._registry.all("settings") if issubclass(part, base)))

    def _find(self, kind: str, name: object, place: str, noun: str) -> Any:
        known = self._registry.named(kind)
        if found := known.get(str(name)) or known.get(str(name).lower()):
            return found
        raise SettingsError(unknown_name(noun, name, known, place))

    def _channel(self, table: dict[str, Any], place: str) -> Any:
        for plugin in () if "type" in table else self._registry.all("channels"):
            if plugin.without_type is not None:
                with suppress(SettingsError):
                    return self._channel({**plugin.without_type, **table, "type": plugin.name}, place)
        plugin = self._find("channels", table.get("type", "apprise"), f"{place}.type", Reason("type of channel"))
        model = _joined(ChannelSettings, plugin.Settings, *(each.Settings for each in self._registry.all("limiters")))
        return build(plugin, freeze(validate(model, table | {"type": plugin.name}, place)), place)

    def _source(self, name: str, table: dict[str, Any]) -> SourceSettings:
        source = validate(self._extended(SourceSettings), table, f"sources.{name}")
        if source.identity != "key":
            self._find("identities", source.identity, f"sources.{name}.identity", Reason("identity"))
        return source
