"""From the settings file and the environment to a `Config`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from hushbell import SettingsError
from hushbell._config.config import Config
from hushbell._spec.reason import lines, placed
from hushbell_app.settings.environment import variables_behind, with_environment
from hushbell_app.settings.files import find_settings, read_toml
from hushbell_app.settings.listeners import check_listeners


def load_config(
    given: Path | None,
    *,
    change: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None,
    tables: dict[str, Any] | None = None,
) -> Config:
    """Read the settings file, if there is one, and the environment. `tables` stand in for the file's."""
    path = find_settings(given)
    data = read_toml(path) if path and tables is None else tables or {}
    data = dict(change(data)) if change else data
    try:
        config = Config(data, path.absolute().parent if path else Path.cwd(), overrides=with_environment)
        check_listeners(config)
    except SettingsError as error:
        raise SettingsError(lines([placed(path or "settings", error), *variables_behind(str(error))])) from None
    config.path = path
    return config


def collectors_of(config: Config) -> dict[str, Any]:
    """Return the collectors by their source."""
    tables = {name: getattr(source, "collector", None) for name, source in config.settings.sources.items()}
    return {name: config.configured(table) for name, table in tables.items() if table}


def data_dir_of(config: Config) -> Path:
    return config.settings.storage.data_dir or config.folder / "hushbell-data"
