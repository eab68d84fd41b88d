"""The options that many commands take, and reading the settings without a server."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from hushbell import Collector, Settings

Command = Callable[..., Any]


def config_option(command: Command) -> Command:
    """Adds `--config`, passed as `config_path`."""
    text = "The settings file.  [default: $HUSHBELL_CONFIG, or hushbell.toml if there is one]"
    return click.option("--config", "config_path", type=click.Path(path_type=Path), help=text)(command)


def json_option(command: Command) -> Command:
    """Adds `--json`, passed as `as_json`."""
    return click.option("--json", "as_json", is_flag=True, help="Print JSON.")(command)


@dataclass(frozen=True)
class Loaded:
    """Checked settings, for a command that works without a server."""

    settings: "Settings"
    collectors: "Mapping[str, Collector[Any]]"
    data_dir: Path


def load_settings(config_path: Path | None, tables: dict[str, Any] | None = None) -> Loaded:
    """Read the settings as `serve` does, or raise `SettingsError`. `tables` stand in for the file's."""
    from hushbell_app.settings.loading import collectors_of, data_dir_of, load_config

    config = load_config(config_path, tables=tables)
    return Loaded(config.settings, collectors_of(config), data_dir_of(config))
