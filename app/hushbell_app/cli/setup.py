"""Setting up and running a server."""

from pathlib import Path

import click

from hushbell import Processor, Reason
from hushbell._config.config import Config
from hushbell.cli import Client, config_option, echo, json_option, print_json, print_table, speech, with_client
from hushbell_app.settings.advice import advice_on
from hushbell_app.settings.loading import load_config


def load(config_path: Path | None) -> Config:
    config = load_config(config_path)
    for warning in config.registry.warnings:
        echo(Reason("Warning: %(text)s", text=warning), err=True)
    return config


def _advise(config: Config) -> None:
    from hushbell_app.clashes import checked

    checked(config)
    language = speech().language or "en"
    for notice in advice_on(config):
        echo(Reason("Note: %(text)s", text=config.scrub(config.locales.word(notice, language))), err=True)


@click.command()
@config_option
@click.option("--listen", metavar="HOST:PORT", help="Where to listen.  [default: 127.0.0.1:9080]")
@click.option("--data-dir", type=click.Path(path_type=Path), help="For the store.  [default: hushbell-data]")
def serve(config_path: Path | None, listen: str | None, data_dir: Path | None) -> None:
    """Run the router.

    SIGHUP reloads the settings, and keeps the old ones if the new are wrong. SIGTERM stops it cleanly.
    """
    from hushbell_app import server

    server.serve(config_path, listen, data_dir)


@click.command()
@json_option
@with_client
def reload(client: Client, as_json: bool) -> None:
    """Have the server read its settings again, and say what changed. Wrong ones leave the old in force."""
    answer = client.call("POST", "/api/v1/reload")
    if as_json:
        print_json(answer)
    elif answer["changed"]:
        echo(Reason("Reloaded. Changed: %(keys)s", keys=", ".join(answer["changed"])))
    else:
        echo(Reason("Reloaded. Nothing in the file has changed."))
    if answer["restart"]:
        echo(Reason("Ports change only at the next start."), err=True)


@click.command()
@click.argument("file", type=click.Path(path_type=Path), required=False)
@config_option
def check(file: Path | None, config_path: Path | None) -> None:
    """Validate the settings, and contact nothing."""
    config_path = click.get_current_context().params["config_path"] = file or config_path  # it names the language too
    config = load(config_path)
    _advise(config)
    settings = config.settings
    if settings.storage.url:
        from hushbell_app.store.database import Database

        Database(settings.storage.url.get_secret_value())
    if config.path:
        echo(Reason("%(path)s: the settings are valid.", path=config.path))
    else:
        echo(Reason("No settings file; the defaults apply."))
    counts = {"rules": len(settings.rules), "sources": len(settings.sources)}
    echo(
        Reason(
            "Channels: %(channels)s. Rules: %(rules)s. Sources: %(sources)s.",
            channels=", ".join(settings.channels),
            **counts,
        )
    )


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
        (p.name, p.origin, Reason("NOT LOADED: %(cause)s", cause=p.error) if p.error else "; ".join(p.summary()))
        for p in config.registry.plugins
    ]
    print_table((Reason("Plugin"), Reason("Origin"), Reason("Provides")), rows)
    steps = speech().each(*(name if enabled[name] else Reason("%(name)s (off)", name=name) for name in chain))
    click.echo()
    echo(Reason("Chain: %(processors)s", processors=" -> ".join(steps)))
