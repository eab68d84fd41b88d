"""Settings and plugins, checked and joined into what the engine and the server run on."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

from hushbell._config import checks, claims, processors
from hushbell._config.locales import Locales
from hushbell._config.secrets import Secrets, fingerprints, hide_tags
from hushbell._config.tables import Overrides, Tables, build
from hushbell._plugins.guard import PluginFailed, guarded
from hushbell._plugins.registry import Registry
from hushbell._spec.actor import Directory
from hushbell._spec.channel import Abilities, Limiter, Limits
from hushbell._spec.frozen import freeze
from hushbell._spec.mistakes import validate
from hushbell._spec.options import Origin, reading
from hushbell._spec.processor import Identity
from hushbell._spec.reason import SettingsError, lines, placed
from hushbell._spec.settings import PluginSettings, Rule, Settings

T = TypeVar("T")


class Config:
    """Checked settings with their plugins. Building it contacts nothing, and raises `SettingsError`."""

    def __init__(
        self,
        data: dict[str, Any],
        folder: Path,
        *,
        plugins: Iterable[object] = (),
        overrides: Overrides = lambda data, model: data,
    ) -> None:
        self.path: Path | None = None
        self.folder, self.tables = folder, data
        origin = Origin(folder)
        with reading(origin):
            wanted = validate(PluginSettings, overrides(data, Settings).get("plugins", {}), "plugins")
            self.registry = Registry(wanted.folder, wanted.disabled, plugins)
            try:
                self._build(data, overrides, origin)
            except SettingsError as error:
                raise SettingsError(lines([error.reason, *self.registry.warnings])) from None
        secrets = Secrets(self.settings, origin.secrets)
        self.scrub, self.redact = secrets.scrub, secrets.redact

    def configured(self, settings: object) -> Any:
        """Return the instance that `configure` built from these settings."""
        return self._configured[id(settings)]

    def _build(self, data: dict[str, Any], overrides: Overrides, origin: Origin) -> None:
        registry, tables = self.registry, Tables(self.registry)
        registry.check_names()
        claims.check_keys(registry)
        chain = processors.chain(registry)
        self.processors, self.phases = list(chain), {each.name: phase for each, phase in chain.items()}
        self.actions = claims.actions(registry)
        self.identities: dict[str, type[Identity]] = registry.named("identities")
        self.limiters: list[Limiter] = [limiter() for limiter in registry.all("limiters")]
        origin.build = tables.configure
        self.settings = tables.read(data, overrides)
        self.channels, self._configured = tables.channels, tables.configured
        self.limits: dict[str, Limits] = self.declared("limits", Limits)
        self.abilities: dict[str, Abilities] = self.declared("abilities", Abilities)
        self.directories: list[Directory] = [build(each, self.settings) for each in registry.all("directories")]
        self.names = {name: tuple(to) for each in self.directories for name, to in each.names().items()}
        actors = [actor for each in self.directories for actor in each.actors()]
        checks.check(self.settings, self.names, actors)
        self.actors = freeze({actor.name: actor for actor in actors})
        self.fingerprints = fingerprints(self.settings, self.limiters)
        self.default_rule: Rule = freeze(Rule(name="default"))
        self.processor_settings = processors.settings_by_rule(self.processors, self.settings, self.names)
        usual = self.processor_settings["default"]
        self.buttons = {name: a.button for name, a in self.actions.items() if a.button and usual[a.processor].enabled}
        self.hidden_tags = hide_tags(self.settings, origin.secrets, self.processor_settings)
        freeze([self.settings, self.processor_settings])
        self.locales = Locales([*registry.all("locales")], self.settings)

    def declared(self, attribute: str, shape: Any) -> dict[str, Any]:
        """Read one property of every channel, once."""

        def check(value: T) -> T:
            if not isinstance(value, shape):
                raise TypeError
            return value

        found = {}
        for name, channel in self.channels.items():
            try:
                found[name] = guarded(channel.name, attribute, getattr, channel, attribute, check=check, private=True)
            except PluginFailed as failure:
                raise SettingsError(placed(f"channels.{name}", failure.cause)) from None
        return found
