"""Setting up and running a server."""

from importlib.resources import files
from pathlib import Path

import click

from hushbell import HushbellError, Processor, printable
from hushbell._config.config import Config
from hushbell.cli import config_option, json_option, print_json, print_table


def load(config_path: Path | None) -> Config:
    config = Config.load(config_path)
    for warning in config.registry.warnings:
        click.echo(f"Warning: {printable(warning)}", err=True)
    return config


def _advise(config: Config) -> None:
    from hushbell_app.notices import notices

    for notice in notices(config):
        click.echo(f"Note: {printable(config.scrub(config.locales.word(notice, config.settings.language)))}", err=True)


def starter_settings(*, quiet: bool) -> str:
    text = files("hushbell_app").joinpath("starter.toml").read_text(encoding="utf-8")
    return text.replace("# lasts = ", "lasts = ") if quiet else text


@click.command()
@config_option
@click.option("--listen", metavar="HOST:PORT", help="Where to listen.  [default: 127.0.0.1:9080]")
@click.option("--data-dir", type=click.Path(path_type=Path), help="For the store.  [default: hushbell-data]")
def serve(config_path: Path | None, listen: str | None, data_dir: Path | None) -> None:
    """Run the router.

    SIGHUP reloads the settings, and keeps the old ones if the new are wrong. SIGTERM stops it cleanly.
    """
    from hushbell_app import server

    server.serve(lambda: Config.load(config_path), listen, data_dir)


@click.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True), required=False)
@click.option(
    "--config", "config_path", type=click.Path(path_type=Path), envvar="HUSHBELL_CONFIG", help="The same as FILE."
)
@click.option("--quiet", is_flag=True, help="Also tell nothing below critical until it has lasted a while.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def init(file: Path | None, config_path: Path | None, quiet: bool, force: bool) -> None:
    """Write commented settings to FILE (hushbell.toml, or - to print them)."""
    path, text = file or config_path or Path("hushbell.toml"), starter_settings(quiet=quiet)
    if str(path) == "-":
        click.echo(text, nl=False)
        return
    if path.exists() and not force:
        raise HushbellError(f"{path} exists; give --force to replace it")
    try:
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise HushbellError(f"cannot write {path}: {error.strerror}") from None
    click.echo(f"Wrote {path}. Add a channel to it, then run `hushbell check` and `hushbell serve`.")


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@config_option
def check(file: Path | None, config_path: Path | None) -> None:
    """Validate the settings, and contact nothing."""
    config = load(file or config_path)
    settings = config.settings
    if settings.storage.url:
        from hushbell._store.database import Database

        Database(settings.storage.url.get_secret_value())
    click.echo(f"{config.path}: the settings are valid." if config.path else "No settings file; the defaults apply.")
    click.echo(
        f"Channels: {', '.join(settings.channels)}. Rules: {len(settings.rules)}. Sources: {len(settings.sources)}."
    )
    _advise(config)


@click.command()
@config_option
@json_option
def plugins(config_path: Path | None, as_json: bool) -> None:
    """List the plugins, their origin, and the order of the chain."""
    config = load(config_path)
    _advise(config)
    enabled = {name: each.enabled for name, each in config.processor_settings["default"].items()}
    chain = [each.name for each in config.processors if each.process is not Processor.process]
    items = [
        {"name": p.name, "origin": p.origin, "provides": p.summary(), "error": p.error} for p in config.registry.plugins
    ]
    if as_json:
        print_json({"items": items, "next": None, "chain": chain, "disabled": [n for n in enabled if not enabled[n]]})
        return
    rows = [
        (p.name, p.origin, f"NOT LOADED: {p.error}" if p.error else "; ".join(p.summary()))
        for p in config.registry.plugins
    ]
    print_table(("Plugin", "Origin", "Provides"), rows)
    click.echo("\nChain: " + " -> ".join(name if enabled[name] else f"{name} (off)" for name in chain))
