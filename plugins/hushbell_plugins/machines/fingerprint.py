"""The identity `fingerprint`: events are one alert if their text is the same once its changing parts are masked."""

import sys
from itertools import count
from pathlib import Path
from typing import Any

import click

from hushbell import Alert, Context, Event, Identity, Reason, Refused, Settings, hookimpl
from hushbell.cli import config_option, echo, json_option, load_settings, print_json, print_table
from hushbell_plugins.machines._text import as_state, fingerprint
from hushbell_plugins.machines.settings import FingerprintSettings, MachineSource, identity_of

_KEYS_OUTLAST_ANCHOR = 90 * 86400
_DEFAULTS = FingerprintSettings()


def settings_of(source: str, config: Settings) -> FingerprintSettings:
    table = config.sources.get(source)
    return table.fingerprint if isinstance(table, MachineSource) else _DEFAULTS


class Fingerprint(Identity):
    """Past the anchor, one fingerprint has several alerts: KEY, KEY~2 and so on. The state lists their keys."""

    name = "fingerprint"

    @classmethod
    def claims(cls, source: str, config: Settings) -> bool:
        return identity_of(source, config) == cls.name

    def identify(self, event: Event, ctx: Context[Any]) -> Event:
        if event.resolved and ctx.alerts.by_key(event.source, event.dedup_key):
            return as_state(event, event.dedup_key)
        settings = settings_of(event.source, ctx.config)
        base = f"{event.source}/{fingerprint(event, settings).key}"
        listed = ctx.state.get(base, [base])
        alerts = [alert for key in listed if (alert := ctx.alerts.by_key(event.source, key))]
        if event.resolved:
            return as_state(event, _recover(alerts, ctx) or base)
        keys = [alert.dedup_key for alert in alerts]
        key = next((alert.dedup_key for alert in alerts if ctx.now < alert.opened_at + settings.anchor), None)
        if key is None:
            key = _unused(base, event.source, ctx) if keys else base
            keys.append(key)
        if keys != [base]:
            ctx.state.set(base, keys, ttl=settings.anchor + _KEYS_OUTLAST_ANCHOR)
        elif list(listed) != keys:
            ctx.state.delete(base)
        return as_state(event, key)


def _unused(base: str, source: str, ctx: Context[Any]) -> str:
    return next(key for number in count(2) if not ctx.alerts.by_key(source, key := f"{base}~{number}"))


def _recover(alerts: list[Alert], ctx: Context[Any]) -> str | None:
    """A fault that is over is over for all of its alerts. The event itself closes the newest."""
    for older in alerts[:-1]:
        ctx.close(older, Reason("its source sent a recovery with the same fingerprint"))
    return alerts[-1].dedup_key if alerts else None


@click.command("fingerprint")
@click.argument("texts", nargs=-1, required=True, metavar="TEXT...")
@click.option("--source", help="Use the fingerprint settings of this source.")
@config_option
@json_option
def show(texts: tuple[str, ...], source: str | None, config_path: Path | None, as_json: bool) -> None:
    """Show texts as they are masked, and which of them meet in one alert.

    A text's first line is its title and the rest its body. A lone - reads one text a line from standard input.
    """
    settings = _DEFAULTS
    if source is not None:
        config = load_settings(config_path).settings
        if identity_of(source, config) != "fingerprint":
            raise Refused(
                '--source: the settings have no source "%(source)s" with identity = "fingerprint"', source=source[:100]
            )
        settings = settings_of(source, config)
    elif config_path is not None:
        raise Refused("--config: fingerprint settings belong to a source; name it with --source")
    groups: dict[str, int] = {}
    items: list[dict[str, Any]] = []
    for text in _read_lines() if texts == ("-",) else texts:
        title, _, body = text.strip().partition("\n")
        if not title:
            raise Refused("a text cannot be empty")
        masked = fingerprint(Event.parse({"title": title, "body": body}), settings)
        group = groups.setdefault(masked.key, len(groups) + 1)
        items.append({"text": text, **masked._asdict(), "fingerprint": masked.key, "group": group})
    if as_json:
        print_json({"items": items, "next": None})
        return
    rows = [(each["group"], " | ".join(filter(None, (each["title"], each["body"]))), each["text"]) for each in items]
    print_table((Reason("Group"), Reason("Masked"), Reason("Text")), sorted(rows, key=lambda row: row[0]))
    if len(items) > 1:
        click.echo()
        if len(groups) == 1:
            echo(Reason("These %(texts)s texts are one alert.", texts=len(items)))
        else:
            echo(
                Reason(
                    "These %(texts)s texts are %(alerts)s alerts, one for each group.",
                    texts=len(items),
                    alerts=len(groups),
                )
            )


def _read_lines() -> list[str]:
    return [line for line in sys.stdin.buffer.read().decode("utf-8-sig", "replace").splitlines() if line.strip()]


@hookimpl
def hushbell_identities() -> list[type[Identity]]:
    return [Fingerprint]


@hookimpl
def hushbell_commands() -> list[click.Command]:
    return [show]
